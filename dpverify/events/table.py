"""Outcomes of mixed shapes as one table: a row a run, a column a path."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpverify.events.layout import Layout, layout_of
from dpverify.outcomes import Block, Template

Numbers: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


class Table:
    """Columns are made when first asked for. A row that lacks a path has NaN there."""

    def __init__(
        self,
        templates: Sequence[Template],
        layouts: Sequence[Layout],
        shapes: NDArray[np.intp],
        weights: Numbers | None,
        read: Callable[[str], Numbers],
    ) -> None:
        self.templates = templates
        self.layouts = layouts
        self.shapes = shapes  # of each row, its place in `templates`
        self.weights = weights  # the runs that each row stands for; None if one each
        self._read = read
        self._kept: dict[Hashable, NDArray[Any]] = {}

    @staticmethod
    def of(blocks: Iterable[Block]) -> Table:
        blocks = [block for block in blocks if block.count]
        places: dict[Template, int] = {}
        shape_of = [places.setdefault(block.template, len(places)) for block in blocks]
        layouts = [layout_of(template) for template in places]
        counts = [block.count for block in blocks]
        constant = not any(isinstance(c, np.ndarray) for block in blocks for c in block.columns)
        rows = [1] * len(blocks) if constant else counts

        def read(path: str) -> Numbers:
            column = np.empty(sum(rows))
            start = 0
            for block, shape, size in zip(blocks, shape_of, rows, strict=True):
                layout = layouts[shape]
                slot = layout.slots.get(path)
                value = block.columns[slot[0]] if slot else layout.lengths.get(path)
                if value is None:
                    value = layout.written.get(path, np.nan)
                if type(value) is int and abs(value) >= 2**1023:
                    value = np.inf if value > 0 else -np.inf
                column[start : start + size] = value
                start += size
            return column

        shapes = np.repeat(np.array(shape_of, np.intp), rows)
        return Table([*places], layouts, shapes, np.array(counts, "d") if constant else None, read)

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def runs(self) -> int:
        return len(self) if self.weights is None else int(self.weights.sum())

    def column(self, path: str) -> Numbers:
        return self.kept(path, lambda: self._read(path))

    def kept(self, key: Hashable, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The result of `make`, which is called once a key."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def where_layout(self, holds: Callable[[Layout], bool]) -> Mask:
        return np.array([holds(layout) for layout in self.layouts], bool)[self.shapes]

    def count(self, mask: Mask) -> int:
        """The runs in the rows of `mask`."""
        return int(np.count_nonzero(mask) if self.weights is None else self.weights[mask].sum())

    def take(self, rows: NDArray[np.intp], weights: Numbers | None = None) -> Table:
        """These rows, with their own weights unless others are given."""
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        return Table(
            self.templates,
            self.layouts,
            self.shapes[rows],
            weights,
            lambda path: self.column(path)[rows],
        )

    def where(self, mask: Mask) -> Table:
        return self.take(np.flatnonzero(mask))

    def slice(self, start: int, end: int) -> Table:
        weights = None if self.weights is None else self.weights[start:end]
        return Table(
            self.templates,
            self.layouts,
            self.shapes[start:end],
            weights,
            lambda path: self.column(path)[start:end],
        )


def negative_zeros(values: Numbers) -> Mask:
    found: Mask = (values == 0) & np.signbit(values)
    return found
