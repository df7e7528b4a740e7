"""Priors that are not uniform, as disjoint cells."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from typing import Any

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, TooManyPieces, length, overlay, point, volume
from dpverify.beliefs.cells import Cell
from dpverify.beliefs.fields import Field
from dpverify.beliefs.probability import ONE, Chance, meant

Prior = tuple[tuple[Field, ...], tuple[Cell, ...]]


def weight_of(number: Any, name: str) -> Chance:
    if isinstance(number, str) or not 0 <= number < math.inf:
        raise ValueError(f"{name} must be a finite number that is not negative, not {number!r}")
    return meant(number)


def mixed(parts: Sequence[tuple[Chance, Prior]]) -> Prior:
    names = [field.name for field in parts[0][1][0]]
    named = [{field.name: field for field in fields} for _, (fields, _) in parts]
    for own in named:
        if own.keys() != set(names):
            raise ValueError(f"the beliefs have different fields: {names} and {list(own)}")
    common = tuple(_common([own[name] for own in named]) for name in names)
    cells: list[Cell] = []
    for ((low, high), (_, own_cells)), own in zip(parts, named, strict=True):
        if any(cell.answers for cell in own_cells):
            raise ValueError(
                "a belief that is only known by bounds cannot be mixed; mix the priors"
            )
        low /= sum(cell.high * volume(cell.box) for cell in own_cells)
        least = sum(cell.low * volume(cell.box) for cell in own_cells)
        for cell in own_cells:
            sides = dict(zip(own, cell.box, strict=True))
            choices = [_moved(sides[to.name], own[to.name], to) for to in common]
            if len(cells) + math.prod(map(len, choices)) > limits.PIECES:
                raise TooManyPieces
            masses = cell.low * low, cell.high * high / least
            cells += [Cell(box, *masses) for box in product(*choices)]
    return common, _summed(cells)


def _common(fields: list[Field]) -> Field:
    name, listed = fields[0].name, [field.labels for field in fields if field.labels]
    if all(type(label) is int for labels in listed for label in labels) and (
        len(listed) < len(fields) or len(set(listed)) > 1
    ):
        ends = [field.value(field.extent[end]) for field in fields for end in (0, -1)]
        return Field(name, range(min(ends), max(ends) + 1))
    if any(length(field.extent) > limits.PIECES for field in fields):
        raise TooManyPieces
    values = [field.value(place) for field in fields for place in field.extent]
    labels = tuple(dict.fromkeys(values))
    if len({(type(value), value) for value in values}) > len(labels):
        raise ValueError(f"`{name}` has equal values of different types, such as 1 and True")
    return Field(name, range(len(labels)), labels)


def _moved(side: range, source: Field, target: Field) -> list[range]:
    """The same values as sides along `target`."""
    if source.labels == target.labels:
        return [side]
    places = [target.coordinate(source.value(place)) for place in side]
    return [point(place) for place in places if place is not None]


def _summed(cells: list[Cell]) -> tuple[Cell, ...]:
    pieces = list(islice(overlay([cell.box for cell in cells]), limits.PIECES + 1))
    if len(pieces) > limits.PIECES:
        raise TooManyPieces
    return tuple(
        Cell(box, sum(cells[n].low for n in holding), sum(cells[n].high for n in holding))
        for box, holding in pieces
    )


def counted(fields: tuple[Field, ...], rows: Iterable[Any], pseudocount: Chance) -> Prior:
    counts: Counter[tuple[int, ...]] = Counter()
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"row {number} is not a dict of field names to values")
        counts[tuple([_coordinate(field, row, number) for field in fields])] += 1
    whole: Box = tuple(field.extent for field in fields)
    cells = [Cell(tuple(map(point, state)), n * ONE, n * ONE) for state, n in counts.items()]
    return fields, _summed([Cell(whole, *pseudocount), *cells])


def _coordinate(field: Field, row: Mapping[str, Any], number: int) -> int:
    if field.name not in row:
        raise ValueError(f"row {number} has no column `{field.name}`, only {list(row)}")
    coordinate = field.coordinate(row[field.name])
    if coordinate is None:
        raise ValueError(f"row {number}: {row[field.name]!r} is not a value of `{field.name}`")
    return coordinate
