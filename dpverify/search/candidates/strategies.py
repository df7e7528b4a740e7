"""Hypothesis strategies for every domain and relation. Importing this takes a while."""

from __future__ import annotations

import math
import tempfile
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, assert_never

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st

from dpverify.api.domains import Reals
from dpverify.api.formulas import resolve
from dpverify.api.kinds import Kind
from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Relation, Replace, Within
from dpverify.sample.runner import Case
from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.records import with_field
from dpverify.search.candidates.values import notable, wants_integers

T = TypeVar("T")

MAX_SIZE = 12
GRID = 1024  # drawn floats are multiples of a range's width over this, so sums of them are exact


def explore(
    strategy: st.SearchStrategy[T], count: int, seed: int, visit: Callable[[T], float | None]
) -> None:
    """Visits up to `count` examples. Hypothesis steers towards those that `visit` scores high."""

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.target),
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def run(example: T) -> None:
        if (score := visit(example)) is not None:
            hypothesis.target(score)

    # Hypothesis keeps caches, which do not belong in the user's working folder.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        configuration.set_hypothesis_home_dir(folder)
        try:
            run()
        except hypothesis.errors.Unsatisfiable:
            pass
        finally:
            configuration.set_hypothesis_home_dir(None)


def examples_of(strategy: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    found: list[T] = []
    explore(strategy, count, seed, found.append)
    return found


def case_strategy(
    mechanism: Mechanism, parameters: dict[str, Any], constants: Constants
) -> st.SearchStrategy[Case]:
    def case(pairs: dict[str, tuple[Any, Any]]) -> Case:
        first, second = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
        return Case((first, second), parameters)

    return st.fixed_dictionaries(
        {
            name: pair_strategy(relation, mechanism.parameters[name].kind, parameters, constants)
            for name, relation in mechanism.private.items()
        }
    ).map(case)


def pair_strategy(
    relation: Relation, kind: Kind, parameters: Mapping[str, Any], constants: Constants
) -> st.SearchStrategy[tuple[Any, Any]]:
    integers = wants_integers(kind)
    if isinstance(relation, Pairs):
        source = relation.source
        return source if isinstance(source, st.SearchStrategy) else st.sampled_from(source)
    if isinstance(relation, Within | Moves):
        lists = _moved(Space.of(relation, parameters, integers), constants)
        return lists.map(lambda p: (p[0][0], p[1][0])) if isinstance(relation, Within) else lists
    domain = resolve(relation.domain, parameters)
    values = value_strategy(domain, constants, integers)
    match relation:
        case Local():
            return st.tuples(values, values)
        case AddRemove(by=str() | int() as field):
            return _by_user(values, field)
        case AddRemove():
            return _added(values, int(min(resolve(relation.records, parameters), 1000)))
        case Replace():
            length, records = resolve((relation.length, relation.records), parameters)
            return _replaced(values, int(min(records, 1000)), length)
        case _:
            assert_never(relation)


def value_strategy(
    domain: Any, constants: Constants, integers: bool = False
) -> st.SearchStrategy[Any]:
    """Half of the values are notable ones, so that ends, NaN and duplicates come early."""
    if isinstance(domain, dict):
        return st.fixed_dictionaries({f: value_strategy(d, constants) for f, d in domain.items()})
    if isinstance(domain, tuple):
        return st.tuples(*(value_strategy(part, constants, integers) for part in domain))
    values = notable(domain, constants, integers)
    if not values:
        return st.nothing()
    others: st.SearchStrategy[Any]
    if isinstance(domain, range):
        others = st.integers(0, (domain[-1] - domain[0]) // domain.step).map(domain.__getitem__)
    elif isinstance(domain, list):
        others = st.sampled_from(domain)
    elif domain is bool:
        others = st.booleans()
    elif domain is str:
        others = st.text("abcAB 01,é", max_size=6)
    else:
        others = _numbers(
            domain if isinstance(domain, Reals) else Reals(), integers or domain is int
        )
    return st.sampled_from(values) | others


def _numbers(domain: Reals, integers: bool) -> st.SearchStrategy[float]:
    def within(reach: float) -> st.SearchStrategy[float]:
        lo = min(0, domain.hi or 0) - reach if domain.lo in (None, -math.inf) else domain.lo
        hi = max(0, lo) + reach if domain.hi in (None, math.inf) else domain.hi
        if integers:
            return st.integers(math.ceil(lo), math.floor(hi))
        return st.integers(0, GRID).map(lambda k: float(min(lo + (hi / GRID - lo / GRID) * k, hi)))

    return st.one_of(within(8), within(512), within(2.0**20))


def _moved(space: Space, constants: Constants) -> st.SearchStrategy[tuple[Any, Any]]:
    near = st.integers(-16, 16).map(lambda step: step * space.distance / 2)
    anywhere = value_strategy(Reals(space.low, space.high), constants, space.integers)
    entries = st.tuples(near | anywhere, st.sampled_from((1, -1, 0, 0.5)))
    least, most = (1, MAX_SIZE) if space.length is None else (space.length, space.length)
    return st.lists(entries, min_size=least, max_size=most).map(
        lambda drawn: space.pair([start for start, _ in drawn], [way for _, way in drawn])
    )


def _records(values: st.SearchStrategy[Any], least: int = 0) -> st.SearchStrategy[list[Any]]:
    """Lists in which a record often comes several times in a row."""
    runs = st.lists(st.tuples(values, st.sampled_from((1, 1, 2, 5))), min_size=least, max_size=6)
    return runs.map(lambda drawn: [value for value, times in drawn for _ in range(times)])


@st.composite
def _added(draw: st.DrawFn, values: st.SearchStrategy[Any], records: int) -> tuple[Any, Any]:
    rest = draw(_records(values))
    longer, extra = list(rest), draw(_records(values, 1))
    for count in range(records):
        longer.insert(
            draw(st.integers(0, len(rest))) if count < 8 else 0, extra[count % len(extra)]
        )
    return longer, rest


@st.composite
def _replaced(
    draw: st.DrawFn, values: st.SearchStrategy[Any], records: int, length: int | None
) -> tuple[Any, Any]:
    first = draw(_records(values, 1))
    if length is not None:
        first = [first[place % len(first)] for place in range(int(length))]
    second = list(first)
    for _ in range(min(records, len(first), MAX_SIZE)):
        second[draw(st.integers(0, len(first) - 1))] = draw(values)
    return first, second


@st.composite
def _by_user(draw: st.DrawFn, rows: st.SearchStrategy[Any], field: str | int) -> tuple[Any, Any]:
    own = draw(_records(rows, 1))
    user = own[0][field]
    rest = [row for row in draw(_records(rows)) if row[field] != user]
    longer = list(rest)
    for row in own:
        longer.insert(draw(st.integers(0, len(longer))), with_field(row, field, user))
    return longer, rest
