"""Pairs for the relations over records: a background that stays, and the records that differ."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.ranked import distinct, interleaved, ranked_product
from dpverify.search.candidates.values import notable

Lists: TypeAlias = tuple[list[Any], list[Any]]

SIZES = (1, 3, 10, 2, 40, 200, 3000)  # weights such as exp(-n) underflow only in the thousands
USER_ROWS = (4, 1, 12, 2, 40, 150)
TIED = 120  # records, in two groups that each pass a usual threshold
MAX_RECORDS = 10_000


def value_pairs(values: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Every two of the values, those of early ones first."""
    places = range(len(values))
    return ((values[i], values[j]) for i, j in ranked_product(places, places) if i < j)


def added(values: Sequence[Any], records: int, constants: Constants) -> Iterator[Lists]:
    if records < 1:
        return
    extras = [[value] * records for value in values]
    if records > 1:
        extras.insert(2, cycled(values, records))
    for background, extra, place in ranked_product(_backgrounds(values, constants), extras, (0, 1)):
        rest = cycled(*background)
        yield _joined(extra, rest, place), rest
        if records > 1 and len(values) > 1:  # one removal and one insertion make a replacement
            half = records // 2
            yield _joined(extra[:half], rest, place), _joined([values[1]] * half, rest, place)


def replaced(
    values: Sequence[Any], records: int, length: int | None, constants: Constants
) -> Iterator[Lists]:
    records = records if length is None else min(records, length)
    changes = list(itertools.islice(value_pairs(values), 200))
    backgrounds = _backgrounds(values, constants)
    if length is not None:
        backgrounds = [*distinct((fill or values, length - records) for fill, _ in backgrounds)]
    for (old, new), background, place in ranked_product(changes, backgrounds, (0, 1)):
        rest = cycled(*background)
        yield _joined([old] * records, rest, place), _joined([new] * records, rest, place)


def by_user(domain: Any, field: str | int, users: int, constants: Constants) -> Iterator[Lists]:
    """One list lacks all the rows of some users, who may have many."""
    names = user_names(domain[field], 200, constants)
    leaving, staying = names[:users], names[users:]
    if not leaving:
        return
    rows = notable(with_field(domain, field, leaving[:1]), constants)
    fields = [f for f in (domain if isinstance(domain, dict) else range(len(domain))) if f != field]
    # A user's rows may be all alike, or differ in one field only, as when each is in its own group.
    spreads = [[with_field(rows[0], f, v) for v in notable(domain[f], constants)] for f in fields]
    fills = [*interleaved(([row] for row in rows), [*spreads, rows])]
    counts = [*distinct([*USER_ROWS[:3], *interleaved(constants.sizes(500), USER_ROWS[3:])])]
    backgrounds = _backgrounds(rows, constants) if staying else [([], 0)]
    for fill, count, background, place in ranked_product(fills, counts, backgrounds, (0, 1)):
        extra = [with_field(row, field, name) for name in leaving for row in cycled(fill, count)]
        others = zip(cycled(*background), itertools.cycle(staying))
        rest = [with_field(row, field, name) for row, name in others]
        yield _joined(extra, rest, place), rest


def user_names(domain: Any, count: int, constants: Constants) -> list[Any]:
    """About so many, if the domain has them."""
    if domain is int:
        return [*range(count)]
    if isinstance(domain, range):
        return [*domain[:count]]
    more = [f"user {number}" for number in range(count)] if domain is str else []
    return notable(domain, constants) + more


def _backgrounds(values: Sequence[Any], constants: Constants) -> list[tuple[Sequence[Any], int]]:
    """Each is some values, and the length to which they are repeated."""
    sizes = [*distinct([*SIZES[:3], *interleaved(SIZES[3:], _around(constants))])]
    fills: list[Sequence[Any]] = [[value] for value in values[:12]]
    fills[1:1] = [fills.pop(1), values[:2]] if len(values) > 1 else []
    fills.insert(4, [*values])
    fills.insert(6, [value for value in values[:2] for _ in range(2)])
    backgrounds = [([], 0), *ranked_product(fills, sizes)]
    backgrounds.insert(6, (values[1::-1], TIED))  # the first value then changes their order
    return backgrounds if values else []


def _around(constants: Constants) -> list[int]:
    return [size + step for size in constants.sizes(MAX_RECORDS) for step in (-2, -1, 0)]


def cycled(values: Sequence[Any], size: int) -> list[Any]:
    return list(itertools.islice(itertools.cycle(values), min(size, MAX_RECORDS)))


def _joined(extra: list[Any], rest: list[Any], place: int) -> list[Any]:
    return rest + extra if place else extra + rest


def with_field(row: Any, field: Any, value: Any) -> Any:
    if isinstance(row, dict):
        return {**row, field: value}
    return (*row[:field], value, *row[field:][1:])
