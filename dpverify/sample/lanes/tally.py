"""Gathers the outcomes of finished lanes into a few blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dpverify.outcomes import SLOTS, Block, Container, Template, split
from dpverify.sample.lanes.blending import chain, without_gaps
from dpverify.sample.lanes.distinct import distinct
from dpverify.sample.lanes.limits import MAX_CELLS, Unsupported
from dpverify.sample.lanes.values import (
    Array,
    Entries,
    Items,
    Mixed,
    Numbers,
    Table,
    Value,
    Varying,
    is_ragged,
    items_of,
    mapping,
    plain_values,
    sequence,
    take,
)

_FEW_LANES = 8  # fewer than this with one template are cheaper as Python values than as arrays
_FEW_OUTCOMES = 8  # up to this many repeated outcomes of a template get a block each


@dataclass(slots=True)
class _Part:
    count: int
    columns: Sequence[Any]


@dataclass(slots=True)
class _Outcomes:
    """Those of one template."""

    plain: dict[str, _Part] = field(default_factory=dict)  # by `repr`, which tells 0.0 from -0.0
    varying: list[_Part] = field(default_factory=list)
    cells: int = 0  # added to `varying` since equal outcomes were last counted up

    def add_plain(self, numbers: Sequence[Any], count: int) -> None:
        self.plain.setdefault(repr(numbers), _Part(0, numbers)).count += count

    def add_varying(self, columns: Sequence[Any], count: int) -> None:
        self.varying.append(_Part(count, columns))
        self.cells += count * len(columns)
        if self.cells > MAX_CELLS:
            self.cells = 0
            self._count_up()

    def _count_up(self) -> None:
        """Where outcomes repeat often, keep each once: memory then does not grow with the count."""
        while self.varying:
            part = self.varying[-1]
            arrays = [column for column in part.columns if type(column) is np.ndarray]
            if any(array.dtype == float for array in arrays):
                return
            examples, codes = distinct(arrays, part.count)
            if len(examples) * _FEW_LANES > part.count:
                return
            for lane, count in zip(examples.tolist(), np.bincount(codes).tolist(), strict=True):
                numbers = [c.item(lane) if type(c) is np.ndarray else c for c in part.columns]
                self.add_plain(tuple(numbers), count)
            self.varying.pop()

    def blocks(self, template: Template) -> Iterator[Block]:
        parts, self.varying = self.varying, []
        alone = len(self.plain) <= _FEW_OUTCOMES
        for part in self.plain.values():
            if alone or part.count * len(part.columns) > MAX_CELLS // 256:
                yield Block(template, part.count, tuple(part.columns))
            else:
                parts.append(part)
        # Parts are let go as they are joined, so that the outcomes are never held twice.
        while parts:
            joined, cells = [], 0
            while parts and cells < MAX_CELLS:
                joined.append(parts.pop())
                cells += joined[-1].count * len(joined[-1].columns)
            yield _join(template, joined)


def _join(template: Template, parts: list[_Part]) -> Block:
    if len(parts) == 1:
        return Block(template, parts[0].count, tuple(parts[0].columns))
    counts = [part.count for part in parts]
    columns = zip(*[part.columns for part in parts], strict=True)
    return Block(template, sum(counts), tuple([_join_column(column, counts) for column in columns]))


def _join_column(sources: Sequence[Any], counts: list[int]) -> Any:
    if np.ndarray in map(type, sources):
        return chain(sources, counts, np.result_type(sources[0]))
    if type(sources[0]) is not float and sources.count(sources[0]) == len(sources):
        return sources[0]
    return np.repeat(sources, counts)


class Tally:
    def __init__(self) -> None:
        self._outcomes: defaultdict[Template, _Outcomes] = defaultdict(_Outcomes)

    def add(self, value: Value, count: int) -> None:
        """Record what each of `count` lanes returns. None of them is idle."""
        if not isinstance(value, Varying):
            self.add_plain(*_split(value), count)
            return
        value = _without_gaps(value, count)
        shapes = list(_shapes(value))
        if not shapes:
            columns: list[Any] = []
            self._outcomes[_template(value, columns)].add_varying(columns, count)
            return
        codes = distinct(shapes, count)[1]
        sizes = np.bincount(codes)
        order = codes.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
        common = sizes >= _FEW_LANES
        for end, size in zip(sizes.cumsum()[common].tolist(), sizes[common].tolist(), strict=True):
            self.add(take(value, order[end - size : end]), size)
        if not common.all():
            for outcome in plain_values(value, (~common)[codes].nonzero()[0]):
                self.add_plain(*_split(outcome), 1)

    def add_plain(self, template: Template, numbers: Sequence[Any], count: int) -> None:
        self._outcomes[template].add_plain(numbers, count)

    def blocks(self) -> list[Block]:
        return [block for key, held in self._outcomes.items() for block in held.blocks(key)]


def _split(outcome: object) -> tuple[Template, tuple[Any, ...]]:
    template, numbers = split(outcome)
    if any(abs(number) >= 2**63 for number in numbers if type(number) is int):
        raise Unsupported("it returns an integer of more than 64 bits")
    return template, numbers


def _without_gaps(value: Value, width: int) -> Value:
    """The value with no gap in its outermost ragged lists."""
    if is_ragged(value):
        return without_gaps(value, width)
    if type(value) is Items:
        return sequence(value.kind, [_without_gaps(item, width) for item in value.items])
    if type(value) is Entries:
        return mapping(_without_gaps(value.keys, width), _without_gaps(value.values, width))
    return value


def _shapes(value: Value) -> Iterator[Array]:
    """The outermost arrays on which a lane's template depends."""
    match value:
        case Table(codes):
            yield codes
        case Mixed(cases):
            yield from (mask for mask, _ in cases[1:])
        case Items(items=items, present=None):
            for item in items:
                if isinstance(item, Varying) and type(item) is not Numbers:
                    yield from _shapes(item)
        case Items(length=length):
            yield length.array
        case Entries(keys, values):
            yield from _shapes(keys)
            yield from _shapes(values)


def _template(value: Value, columns: list[Any]) -> Template:
    """As `split`, for a value with one template in all lanes."""
    if type(value) is Numbers:
        columns.append(value.array)
        return SLOTS[value.kind]
    if type(value) is Items:
        name, items = value.kind.__name__, value.items
    elif type(value) is Entries:
        pairs = zip(items_of(value.keys), items_of(value.values), strict=True)
        name, items = "dict", [part for pair in pairs for part in pair]
    else:
        template, numbers = _split(value)
        columns += numbers
        return template
    return Container(name, tuple([_template(item, columns) for item in items]))
