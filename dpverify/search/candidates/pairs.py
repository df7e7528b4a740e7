"""Pairs of values for one private parameter, whatever its relation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, assert_never

from dpverify.api.formulas import resolve
from dpverify.api.kinds import Kind
from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Relation, Replace, Within
from dpverify.search.candidates import records
from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.moves import Space, moved_pairs, ways
from dpverify.search.candidates.ranked import distinct, ranked_product
from dpverify.search.candidates.values import notable, wants_integers


def pairs_for(
    relation: Relation, kind: Kind, parameters: Mapping[str, Any], constants: Constants
) -> Iterator[tuple[Any, Any]]:
    """Structured pairs, the most promising first. The caller checks that they are neighbours."""
    integers = wants_integers(kind)
    pairs: Iterator[tuple[Any, Any]]
    match relation:
        case Within():
            lists = moved_pairs(Space.of(relation, parameters, integers), constants)
            pairs = ((first[0], second[0]) for first, second in lists)
        case Moves():
            pairs = moved_pairs(Space.of(relation, parameters, integers), constants)
        case AddRemove(by=str() | int() as field):
            domain = resolve(relation.domain, parameters)
            pairs = records.by_user(domain, field, records_of(relation, parameters), constants)
        case AddRemove():
            values = values_of(relation, kind, parameters, constants)
            pairs = records.added(values, records_of(relation, parameters), constants)
        case Replace():
            values = values_of(relation, kind, parameters, constants)
            length = resolve(relation.length, parameters)
            length = None if length is None else int(length)
            pairs = records.replaced(values, records_of(relation, parameters), length, constants)
        case Local():
            pairs = records.value_pairs(values_of(relation, kind, parameters, constants))
        case Pairs(source) if isinstance(source, Sequence):
            pairs = ((first, second) for first, second in source)
        case Pairs(source):
            from dpverify.search.candidates.strategies import examples_of

            pairs = (tuple(pair) for pair in examples_of(source, 200, seed=0))
        case _:
            assert_never(relation)
    return distinct(pairs)


def values_of(
    relation: AddRemove | Replace | Local,
    kind: Kind,
    parameters: Mapping[str, Any],
    constants: Constants,
) -> list[Any]:
    return notable(resolve(relation.domain, parameters), constants, wants_integers(kind))


def records_of(relation: AddRemove | Replace, parameters: Mapping[str, Any]) -> int:
    return int(min(resolve(relation.records, parameters), 1000))


def pairs_from(
    value: Any, relation: Relation, kind: Kind, parameters: Mapping[str, Any], constants: Constants
) -> Iterator[tuple[Any, Any]]:
    """Pairs that start from a given input, such as one in `examples=`."""
    match relation:
        case Within() | Moves():
            space = Space.of(relation, parameters, wants_integers(kind))
            start = [value] if isinstance(relation, Within) else list(value)
            for way, sign in ranked_product(ways(len(start)), (1, -1)):
                first, second = space.pair(start, [sign * step for step in way])
                yield (first[0], second[0]) if isinstance(relation, Within) else (first, second)
        case Local():
            yield from (
                (value, other) for other in values_of(relation, kind, parameters, constants)
            )
        case AddRemove(by=str() | int() as field):
            for row in value[:40]:
                yield value, [other for other in value if other[field] != row[field]]
        case AddRemove() | Replace():
            count, value = records_of(relation, parameters), list(value)
            places = [*distinct([0, max(len(value) - count, 0), *range(min(len(value), 40))])]
            others = [[new] * count for new in values_of(relation, kind, parameters, constants)]
            for place, new in ranked_product(places, others):
                before, after = value[:place], value[place + count :]
                if isinstance(relation, Replace):
                    yield value, (before + new + after)[: len(value)]
                else:
                    yield from ((value, before + after), (value, before + new + value[place:]))
