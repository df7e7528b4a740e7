"""Splits outcomes by their discrete part: the template, and every number that is not continuous."""

from __future__ import annotations

import dataclasses
import math
import zlib
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from dpverify.events.nodes import AnyOf, Matches, number_in
from dpverify.events.table import Mask, Numbers, Table, negative_zeros
from dpverify.outcomes import Slot
from dpverify.search.learn.contrast import CAUTION, Contrast, Proposal

MAX_UNION = 64
MAX_PATHS = 512
_ANY = 0.3183  # stands for every continuous value; no discrete one equals it


class Cells:
    def __init__(self, contrast: Contrast) -> None:
        self._tables = contrast.tables
        self._discrete: dict[str, bool] = {}  # of a float path, whether any value counts as such
        self._exact = True  # whether the outcomes of a cell are all the same
        keys = self._keys()
        _, self._rows, cell_of = np.unique(keys, return_index=True, return_inverse=True)
        split = len(contrast.tables[0])
        self._cell_of = cell_of[:split], cell_of[split:]
        first, second = (
            np.bincount(cells, table.weights, len(self._rows)).astype(float)
            for cells, table in zip(self._cell_of, self._tables, strict=True)
        )
        self._counts = first, second
        self._contrast = contrast

    def merged(self) -> Contrast:
        """The same samples, with equal outcomes in one row if that loses nothing."""
        if not self._exact:
            return self._contrast
        tables = []
        for table, cells, counts in zip(self._tables, self._cell_of, self._counts, strict=True):
            rows = np.zeros(len(counts), np.intp)
            rows[cells] = np.arange(len(table))
            tables.append(table.take(rows[counts > 0], counts[counts > 0]))
        return dataclasses.replace(self._contrast, tables=(tables[0], tables[1]))

    def singles(self, count: int) -> Iterator[Proposal]:
        """The cells with the best ratings."""
        crowded = np.count_nonzero(self._counts[0] + self._counts[1] > 8)
        caution = max(CAUTION, math.sqrt(1.5 * math.log(crowded + 1)))
        ratings = self._contrast.rate(*self._counts, caution)
        for cell in np.argsort(-ratings, kind="stable")[:count]:
            yield self._contrast.proposal(self._event(cell), caution)

    def open_cells(self) -> list[Matches]:
        """The most promising cells that have continuous numbers in them."""
        if self._exact or len(self._rows) == 1:
            return []
        ratings = self._contrast.rate(*self._counts)
        best = (self._event(cell) for cell in np.argsort(-ratings, kind="stable")[:8])
        return [event for event in best if None in event.numbers][:2]

    def unions(self, rng: Generator) -> Iterator[Proposal]:
        """Cells are ranked on half of the runs, and the other half says how many to take."""
        if len(self._rows) < 3:
            return
        fit = [rng.binomial(counts.astype(int), 0.5) for counts in self._counts]
        judge = [counts - part for counts, part in zip(self._counts, fit, strict=True)]
        half = dataclasses.replace(self._contrast, runs=(self._contrast.runs + 1) // 2)
        for high, low in ((0, 1), (1, 0)):
            a, b = fit[high] + 1.0, fit[low] + 1.0
            order = np.argsort(np.sqrt(1 / a + 1 / b) - np.log(a / b), kind="stable")[:MAX_UNION]
            first, second = judge[high][order].cumsum(), judge[low][order].cumsum()
            ratings = np.where(first > second, half.rate(first, second), -np.inf)
            size = int(ratings.argmax())
            if size:
                event = AnyOf(tuple(self._event(cell) for cell in np.sort(order[: size + 1])))
                counts = int(first[size]), int(second[size])
                yield Proposal(event, bool(high), counts, half.runs, float(ratings[size]))

    def _keys(self) -> Numbers:
        """A hash of each row. A clash only misleads the ranking, since events are counted anew."""
        numbering: dict[object, int] = {}
        parts = []
        for table in self._tables:
            numbers = [numbering.setdefault(t, len(numbering)) for t in table.templates]
            parts.append(np.array(numbers, float)[table.shapes])
        keys = np.concatenate(parts)
        slots: dict[str, bool] = {}
        for layout in (*self._tables[0].layouts, *self._tables[1].layouts):
            for path, (_, slot) in layout.slots.items():
                slots[path] = slots.get(path, False) or slot is Slot.FLOAT
        self._exact = len(slots) <= MAX_PATHS
        for path in list(slots)[:MAX_PATHS]:
            values = np.concatenate([table.column(path) for table in self._tables])
            if slots[path]:
                values = self._discrete_part(path, values)
            factor = 1 + zlib.crc32(path.encode()) / (2**32 + 0.1)
            keys += factor * np.where(np.abs(values) < 1e15, values, _ANY)
        return keys

    def _discrete_part(self, path: str, values: Numbers) -> Numbers:
        short = _is_short(values)
        # If some values miss a short one by rounding alone, equality would be a test of low bits.
        self._discrete[path] = bool(short.any()) and not np.any(
            ~short & (np.abs(values - np.rint(values * 16) / 16) < 1e-10) & (np.abs(values) < 2**20)
        )
        short &= self._discrete[path]
        if self._exact:
            present = [t.where_layout(lambda layout: path in layout.slots) for t in self._tables]
            plain = short & ~negative_zeros(values)  # a cell holds zeros of both signs
            self._exact = bool((plain | ~np.concatenate(present)).all())
        return np.where(short, values, _ANY)

    def _event(self, cell: int) -> Matches:
        row, table = int(self._rows[cell]), self._tables[0]
        if row >= len(table):
            row, table = row - len(table), self._tables[1]
        return Matches(table.templates[table.shapes[row]], tuple(self._numbers(table, row)))

    def _numbers(self, table: Table, row: int) -> Iterator[float | None]:
        for path, (_, slot) in table.layouts[table.shapes[row]].slots.items():
            value = table.column(path)[row]
            fixed = slot is not Slot.FLOAT or (self._discrete.get(path) and _is_short(value))
            yield number_in(slot, value) if fixed else None


def _is_short(values: Numbers) -> Mask:
    """Whether a float is one that continuous noise all but never gives, such as 0.0 or 2.5."""
    short: Mask = (np.rint(values * 16) == values * 16) & (np.abs(values) < 2**20)
    return short
