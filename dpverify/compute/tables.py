"""Many paths as the rows of a table, which holds a code for each value."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpverify.compute.merging import key_of
from dpverify.grouping import Integers, groups
from dpverify.outcomes import Raised

# A code for each row, or one code for them all.
Column: TypeAlias = Integers | int

_UNSET = 0


class Pool:
    """Gives values that behave alike the same code."""

    def __init__(self) -> None:
        self.values: list[Any] = [None]
        self.size = 0  # roughly, the words of memory that they take
        self._codes: dict[Hashable, int] = {key_of(None, set()): _UNSET}

    def code(self, value: Any) -> int:
        key = value if type(value) in (int, Raised) else key_of(value, set())
        code = self._codes.setdefault(key, len(self.values))
        if code == len(self.values):
            self.values.append(value)
            self.size += 20 + (2 * len(value) if isinstance(value, list | tuple | dict) else 0)
        return code

    def codes(self, values: Iterable[Any]) -> Integers:
        return np.fromiter(map(self.code, values), np.int32)

    def combinations(self, columns: Sequence[Column]) -> tuple[list[tuple[Any, ...]], Column]:
        """The distinct rows of the columns, as values, and the place of each row among them."""
        varying = [column for column in columns if not isinstance(column, int)]
        if not varying:
            return [tuple([self.values[column] for column in columns])], 0
        places, examples = groups(*varying)
        parts = (
            [self.values[column]] * len(examples)
            if isinstance(column, int)
            else map(self.values.__getitem__, column[examples].tolist())
            for column in columns
        )
        return list(zip(*parts, strict=True)), places


@dataclass(frozen=True)
class Table:
    starts: Integers  # the input that each row came from
    chances: NDArray[np.float64]
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.starts)

    def rows(self, chosen: NDArray[Any]) -> Table:
        columns = {name: _rows(column, chosen) for name, column in self.columns.items()}
        return Table(self.starts[chosen], self.chances[chosen], columns)

    def parted(self, holds: NDArray[np.bool_] | np.bool_) -> tuple[list[Table], list[Table]]:
        """The rows where it holds, and the others. No table is ever empty."""
        if holds.all() or not holds.any():
            return ([self], []) if holds.all() else ([], [self])
        return [self.rows(np.flatnonzero(holds))], [self.rows(np.flatnonzero(~holds))]

    def keeping(self, names: Collection[str]) -> Table:
        columns = {name: column for name, column in self.columns.items() if name in names}
        return Table(self.starts, self.chances, columns)

    def assigned(self, name: str, column: Column) -> Table:
        return Table(self.starts, self.chances, {**self.columns, name: column})

    def merged(self) -> Table:
        """With equal rows as one."""
        varying = [column for column in self.columns.values() if not isinstance(column, int)]
        places, examples = groups(self.starts, *varying)
        distinct = self.rows(examples)
        return Table(distinct.starts, np.bincount(places, self.chances), distinct.columns)  # type: ignore[arg-type]


def stacked(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    columns: dict[str, Column] = {}
    for name in {name: None for table in tables for name in table.columns}:
        parts = [table.columns.get(name, _UNSET) for table in tables]
        if all(isinstance(part, int) for part in parts) and len(set(parts)) == 1:
            columns[name] = parts[0]
        else:
            whole = map(np.broadcast_to, parts, map(len, tables))
            columns[name] = np.concatenate([*whole], dtype=np.int32)
    starts = np.concatenate([table.starts for table in tables])
    return Table(starts, np.concatenate([table.chances for table in tables]), columns)


def _rows(column: Column, chosen: NDArray[Any]) -> Column:
    return column if isinstance(column, int) else column[chosen]
