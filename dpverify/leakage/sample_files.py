"""Reads samples: on each row a secret, and then the columns of its observation."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.figures import LeakageError
from dpverify.leakage.labels import coded
from dpverify.leakage.samples import Samples
from dpverify.leakage.shannon import Floats
from dpverify.leakage.spelling import Unclear, is_missing, is_number, read_numbers
from dpverify.leakage.tables import Row, Table

MAX_CELLS = 30_000_000
_CHUNK = 30_000  # cells
_NOT_PLAIN = re.compile(r"\0 *0\d|_")  # `float` takes "007" and "1_2", which may be labels
_EXACT = 2.0**53
_SUMMARIES = {"total", "sum", "mean", "average", "grand total"}


def read_samples(*paths: str | Path, header: bool | None = None) -> Samples:
    """The rows of all the files together. `header` says if they have one; None finds out."""
    sheet = _Sheet()
    for path in paths:
        sheet.add(Table(path), header)
    labels, secrets = sheet.secrets()
    numbers = np.zeros((len(secrets), len(sheet.columns) - 1))
    words = np.zeros(numbers.shape, np.int32)
    for part in range(numbers.shape[1]):
        numbers[:, part], words[:, part] = sheet.observations(part + 1)
    notes = tuple(note for table in sheet.tables for note in table.notes)
    return Samples(labels, secrets, numbers, words, sheet.names[1:], notes)


class _Sheet:
    """The cells of some files by column. A chunk of a column is one string, to save memory."""

    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.names: tuple[str, ...] = ()
        self.columns: list[list[str]] = []
        self._lines: list[tuple[Table, Integers]] = []

    def add(self, table: Table, header: bool | None) -> None:
        body = table.body()
        head = list(islice(body, max(20, _CHUNK // table.width)))
        line, first = table.first
        skip = 0
        if _is_header(first, [cells for _, cells in head]) if header is None else header:
            skip = int(not first[0] and len({cells[0] for _, cells in head}) == len(head))
            table.note(f"line {line} is the header" + ", and column 1 numbers the rows" * skip)
            self._name(table, tuple(first[skip:]))
        else:
            table.ensure_first_is_whole()
            head.insert(0, table.first)
        if table.width - skip < 2:
            raise table.error(line, "a row needs a secret, and then an observation")
        if not head:
            raise table.error(line, "no rows follow the header")
        self.columns = self.columns or [[] for _ in range(table.width - skip)]
        if table.width - skip != len(self.columns):
            problem = f"{table.width} cells, where {self.tables[0].name} has {len(self.columns)}"
            raise table.error(line, problem)
        self.tables.append(table)
        self._store(table, chain(head, body), skip)

    def secrets(self) -> tuple[tuple[Any, ...], Integers]:
        texts, codes = self._texts(0)
        if "" in texts:
            raise self._error(codes, texts.index(""), "column 1 is empty")
        if self.names and self.names[0] in texts and not is_number(self.names[0]):
            row = int(np.argmax(codes == texts.index(self.names[0])))
            if next(islice(self._cells(1), row, None)).strip() == self.names[1]:
                raise self._error(codes, codes[row], "the header is repeated")
        if texts[codes[-1]].lower() in _SUMMARIES and np.count_nonzero(codes == codes[-1]) == 1:
            raise self._error(codes, codes[-1], "this row sums up the others; remove it")
        numbers = self._numbers(0, texts, codes)
        labels, merged = coded(
            text if number is None else int(number) if number.is_integer() else number
            for text, number in zip(texts, numbers, strict=True)
        )
        return labels, merged[codes]

    def observations(self, column: int) -> tuple[Floats, Integers | int]:
        plain = self._plain(column)
        if plain is not None:
            return plain, 0
        texts, codes = self._texts(column)
        if "" in texts:
            raise self._error(codes, texts.index(""), f"column {column + 1} is empty")
        numbers = self._numbers(column, texts, codes)
        is_word = np.array([number is None for number in numbers])
        if is_word.any() and not is_word.all():
            word = int(is_word.argmax())
            table, line = self._place(codes, word)
            table.note(
                f"column {column + 1} holds text among its numbers, first {texts[word][:40]!r} on "
                f"line {line}; each text is an observation with no distance to others"
            )
        values = np.array([number or 0.0 for number in numbers])
        return values[codes], (np.cumsum(is_word) * is_word)[codes]

    def _name(self, table: Table, names: tuple[str, ...]) -> None:
        if self.names and names != self.names:
            raise table.error(table.first[0], f"the header is not that of {self.tables[0].name}")
        self.names = names

    def _store(self, table: Table, rows: Iterator[Row], skip: int) -> None:
        stored = sum(len(lines) for _, lines in self._lines)
        while chunk := list(islice(rows, max(20, _CHUNK // table.width))):
            lines, cells = zip(*chunk, strict=True)
            stored += len(lines)
            if stored * len(self.columns) > MAX_CELLS:
                raise table.error(lines[-1], f"there are more than {MAX_CELLS:,} cells")
            self._lines.append((table, np.array(lines, np.int32)))
            parts = islice(zip(*cells, strict=True), skip, None)
            for column, part in zip(self.columns, parts, strict=True):
                column.append("\0".join(part))

    def _cells(self, column: int) -> Iterator[str]:
        return chain.from_iterable(chunk.split("\0") for chunk in self.columns[column])

    def _plain(self, column: int) -> Floats | None:
        """The column, if every cell is a number that needs no second look."""
        if any(_NOT_PLAIN.search(f"\0{chunk}") for chunk in self.columns[column]):
            return None
        try:
            numbers = np.fromiter(map(float, self._cells(column)), float)
        except ValueError:
            return None
        return numbers if (np.abs(numbers) < _EXACT).all() else None

    def _texts(self, column: int) -> tuple[tuple[str, ...], Integers]:
        return coded(map(str.strip, self._cells(column)))

    def _numbers(self, column: int, texts: Sequence[str], codes: Integers) -> list[float | None]:
        """The number that each text stands for. Labels that only look like numbers have none."""
        try:
            numbers = read_numbers(texts, self._place(codes, 0)[0].separator)
        except Unclear as unclear:
            raise self._error(codes, unclear.place, str(unclear)) from None
        numbers = [n if n is not None and math.isfinite(n) else None for n in numbers]
        words = [text for text, number in zip(texts, numbers, strict=True) if number is None]
        if len(words) < len(texts) and (gaps := [word for word in words if is_missing(word)]):
            raise self._error(
                codes,
                texts.index(gaps[0]),
                f"column {column + 1} has {gaps[0]!r} for a number; if that is a value in its own "
                "right, give it another name",
            )
        # As numbers, the bit strings 01 and 001 would be one, and so would two long identifiers.
        whole = [n for text, n in zip(texts, numbers, strict=True) if text.lstrip("-").isdigit()]
        is_lossy = len(set(whole)) < len(whole) - ("-0" in texts)
        is_inexact = column == 0 and any(abs(n or 0) >= _EXACT for n in whole)
        has_slash = any("/" in text for text in texts)  # among samples, 1/2 is a label or a date
        return [None] * len(texts) if is_lossy or is_inexact or has_slash else numbers

    def _place(self, codes: Integers, code: int) -> tuple[Table, int]:
        """The file and line of the first row with this code."""
        row = int(np.argmax(codes == code))
        for table, lines in self._lines:
            if row < len(lines):
                return table, int(lines[row])
            row -= len(lines)
        raise AssertionError

    def _error(self, codes: Integers, code: int, problem: str) -> LeakageError:
        table, line = self._place(codes, code)
        return table.error(line, problem)


def _is_header(first: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row is unlike the others: it has text that recurs nowhere below."""
    if is_number(first[0]):
        return False
    below = [{cell.strip() for cell in column} for column in zip(*rows, strict=True)]
    texts = [place for place, cell in enumerate(first) if not is_number(cell)]
    if not rows:
        return len(texts) > 1
    if any(is_missing(first[place]) for place in texts if place):
        return False
    if any(first[place] in below[place] for place in texts):
        # Files that were joined repeat their header, with nothing but numbers in between.
        others = [cells for cells in rows if cells != first]
        is_numeric = all(is_number(cell) for cells in others for cell in cells)
        return is_numeric and len(texts) == len(first) and len(others) > 0.9 * len(rows)
    heads_numbers = any(2 * sum(map(is_number, below[n])) > len(below[n]) for n in texts)
    return heads_numbers or (len(texts) > 1 and len(below[0]) < len(rows))
