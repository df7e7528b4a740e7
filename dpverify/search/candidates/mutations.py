"""Cases one random step from a promising one, for the search to climb by."""

from __future__ import annotations

import random
from typing import Any

from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Replace, Within
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.pairs import values_of
from dpverify.search.candidates.records import with_field
from dpverify.search.candidates.values import wants_integers

MAX_LENGTH = 256


def mutated(case: Case, candidates: Candidates, chance: random.Random) -> Case | None:
    """A case that the claim covers, or None if this step led to none."""
    mechanism, parameters = candidates.mechanism, dict(case.parameters)
    first, second = (dict(side) for side in case.inputs)
    free = [name for name, values in candidates.parameters.options.items() if len(values) > 1]
    if free and chance.random() < 0.3:
        name = chance.choice(free)
        parameters[name] = _early(candidates.parameters.options[name], chance)
        if not candidates.parameters.is_testable(parameters):
            return None
    else:
        name = chance.choice(list(mechanism.private))
        relation, kind = mechanism.private[name], mechanism.parameters[name].kind
        a, b = first[name], second[name]
        if isinstance(relation, Pairs):
            return None
        if chance.random() < 0.1:
            a, b = b, a
        elif isinstance(relation, Within | Moves):
            space = Space.of(relation, parameters, wants_integers(kind))
            if isinstance(relation, Within):
                (a,), (b,) = _moved([a], [b], space, chance)
            else:
                a, b = _moved(a, b, space, chance)
        else:
            values = values_of(relation, kind, parameters, candidates.constants(parameters))
            if isinstance(relation, Local):
                a, b = _changed(a, values, chance), b
            else:
                a, b = _edited(a, b, relation, values, chance)
        first[name], second[name] = a, b
    try:
        return next(candidates.covered([Case((first, second), parameters)]), None)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None  # the relation has no meaning at these parameters


def _early(values: list[Any], chance: random.Random) -> Any:
    return values[int(len(values) * chance.random() ** 2)]


def _moved(a: Any, b: Any, space: Space, chance: random.Random) -> tuple[list[Any], list[Any]]:
    reach = max((abs(y - x) for x, y in zip(a, b, strict=True)), default=0)
    if not reach:
        return a, b
    entries = [(x, (y - x) / reach) for x, y in zip(a, b, strict=True)]
    place = chance.randrange(len(entries))
    start, way = entries[place]
    shift = space.distance * chance.choice((1, -1)) * chance.choice((0.5, 1, 2, 4, 8, 16))
    steps = ["shift all", "shift", "turn", "shift alike", "slide"]
    if space.length is None:
        steps += ["drop", "repeat", "stretch", "repeat alike"]
    match chance.choice(steps):
        case "shift all":
            entries = [(x + shift, move) for x, move in entries]
        case "shift alike":
            entries = [(x + shift * (move == way), move) for x, move in entries]
        case "shift":
            entries[place] = start + shift, way
        case "turn":
            entries[place] = start, -way or chance.choice((1, -1))
        case "slide":
            copies = [entries[place]] * chance.randint(1, len(entries) - place)
            entries = (entries[:place] + copies + entries[place:])[: len(entries)]
        case "drop":
            del entries[place]
        case "repeat":
            entries.insert(place, entries[place])
        case "repeat alike":
            entries = [e for e in entries for _ in range(1 + (e == (start, way)))]
        case _:
            entries = [entry for entry in entries for _ in range(2)]
    entries = entries[: space.length or MAX_LENGTH]
    return space.pair([x for x, _ in entries], [move for _, move in entries])


def aligned(a: list[Any], b: list[Any]) -> list[tuple[list[Any], list[Any]]]:
    """The two lists cut into places. Each holds one record of both lists, or of the longer."""
    if len(a) < len(b):
        return [(x, y) for y, x in aligned(b, a)]
    places: list[tuple[list[Any], list[Any]]] = []
    at = 0
    for done, record in enumerate(a):
        matched = at < len(b) and (len(a) - done == len(b) - at or repr(record) == repr(b[at]))
        places.append(([record], [b[at]] if matched else []))
        at += matched
    return places


def sides(places: list[tuple[list[Any], list[Any]]]) -> tuple[list[Any], list[Any]]:
    """The inverse of `aligned`."""
    return [x for xs, _ in places for x in xs], [y for _, ys in places for y in ys]


def _edited(
    a: Any, b: Any, relation: AddRemove | Replace, values: list[Any], chance: random.Random
) -> tuple[list[Any], list[Any]]:
    places = aligned(list(a), list(b))
    shared = [repr(x) == repr(y) for x, y in places]
    differing = [place for place, same in enumerate(shared) if not same]
    if not differing or not values:
        return a, b
    place = chance.choice(differing) if chance.random() < 0.5 else chance.randrange(len(places))
    x, y = places[place]
    match chance.choice(("change", "change", "add", "drop", "move", "stretch", "repeat")):
        case "change":
            new = [_changed((x or y)[0], values, chance)]
            if isinstance(relation, AddRemove) and relation.by is not None:
                new = [with_field(new[0], relation.by, (x or y)[0][relation.by])]
            if shared[place]:
                places = [(new, new) if repr(p) == repr((x, y)) else p for p in places]
            else:
                places[place] = (new, y) if x and (not y or chance.random() < 0.5) else (x, new)
        case "add":
            new = [_early(values, chance)] * chance.choice((1, 1, 4))
            places.insert(chance.randint(0, len(places)), (new, new))
        case "drop":
            del places[place]
        case "move":
            places.insert(chance.randrange(len(places)), places.pop(place))
        case "stretch" if len(places) < MAX_LENGTH:
            places = [p for p, same in zip(places, shared, strict=True) for _ in range(1 + same)]
        case _:
            places.insert(place, places[place])
    return sides(places)


def _changed(record: Any, values: list[Any], chance: random.Random) -> Any:
    other = _early(values, chance)
    if type(record) is type(other) and isinstance(other, dict | tuple) and chance.random() < 0.7:
        field = chance.choice(list(other) if isinstance(other, dict) else range(len(other)))
        return with_field(record, field, other[field])
    return other
