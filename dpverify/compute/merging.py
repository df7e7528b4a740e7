"""Joins states that the rest of the program cannot tell apart, or need not yet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

from dpverify.compute.chance import Chance, total
from dpverify.compute.integrate import own_chance
from dpverify.compute.regions import variable_of
from dpverify.compute.state import Floor, Run, State
from dpverify.compute.symbols import Mixture, Noisy, Rows, mapped

_SCALARS = frozenset({bool, int, float, Fraction, str, type(None)})


def merge(states: list[State], names: Iterable[str], run: Run) -> list[State]:
    """Equivalent states, given that of all that differs between them only `names` is read again.

    States that differ only in plain entries of lists become one, with mixtures for those entries.
    """
    names = sorted(names)
    groups: dict[Hashable, dict[Hashable, list[State]]] = defaultdict(lambda: defaultdict(list))
    for state in _read_alike(states, names, run):
        if state.settled:
            _apply_settled(state, names)
        seen: set[int] = set()
        entries: list[Hashable] = []
        shape = [_shape(state.values.get(name), seen, entries) for name in names]
        run.spend(1 + len(entries) // 8)
        if state.bounds:
            _integrate_unseen(state, seen, run)
        groups[(*shape, frozenset(state.bounds.items()))][tuple(entries)].append(state)
    return [_fold(list(group.values()), names, run) for group in groups.values()]


def _read_alike(states: list[State], names: list[str], run: Run) -> list[State]:
    """Reads in every state the mixtures that one has read, or the two kinds would never merge."""
    opened = {rows for state in states for rows in state.settled}
    if all(len(state.settled) == len(opened) for state in states):
        return states
    alike: list[State] = []

    def step(state: State) -> None:
        for name in names:
            items = state.values.get(name)
            for item in items if type(items) is list else ():
                if type(item) is Mixture and item.chances in opened:
                    item.read(run)
        alike.append(state)

    run.each(states, step)
    return alike


def _apply_settled(state: State, names: list[str]) -> None:
    def known(leaf: Any) -> Any:
        if type(leaf) is Mixture and leaf.chances in state.settled:
            return leaf.options[state.settled[leaf.chances]]
        return leaf

    state.values.update({n: mapped(state.values[n], known) for n in names if n in state.values})
    state.settled = {}


def _shape(value: Any, seen: set[int], entries: list[Hashable]) -> Hashable:
    """The key of a variable's value, but for a list's plain entries, which go to `entries`."""
    if type(value) is not list:
        return key_of(value, seen)
    entries += [key_of(item, seen) for item in value if type(item) in _SCALARS]
    return list, *[None if type(item) in _SCALARS else key_of(item, seen) for item in value]


def key_of(value: Any, seen: set[int]) -> Hashable:
    """Equal only for values that behave alike. Adds the noise variables met to `seen`."""
    kind: object = type(value)
    if kind is float:
        return kind, value.hex()
    if kind in _SCALARS or kind is bytes:
        return kind, value
    if kind is Noisy:
        seen.update([name for name, _ in value.terms])
        return kind, value.terms, value.constant, value.whole
    if (kind is list or kind is tuple) and {*map(type, value)} <= {int}:
        return kind, *value
    if kind is list or kind is tuple or kind is dict:
        return kind, *[key_of(item, seen) for item in (value.items() if kind is dict else value)]
    return (kind, value.start, value.stop, value.step) if kind is range else (kind, id(value))


def _integrate_unseen(state: State, seen: set[int], run: Run) -> None:
    """Turns the range of each variable that nothing else mentions into a part of the weight."""
    for name in list(seen):
        if isinstance(floor := run.variables[name], Floor):
            seen.update(_under(floor, run))
    seen.update([name for terms in state.bounds if len(terms) > 1 for name, _ in terms])
    kept = {}
    for terms, (low, high) in state.bounds.items():
        law = run.variables[terms[0][0]]
        if terms[0][0] in seen:
            kept[terms] = low, high
        elif not isinstance(law, Floor):
            state.weight = state.weight.times(own_chance(variable_of(law, low, high)))
    state.bounds = kept


def _under(floor: Floor, run: Run) -> set[int]:
    names = {name for name, _ in floor.terms}
    inner = [run.variables[name] for name in names]
    return names.union(*(_under(each, run) for each in inner if isinstance(each, Floor)))


def _fold(rows: list[list[State]], names: list[str], run: Run) -> State:
    """One state for several sets of equal states."""
    weights: list[Chance] = [total(state.weight for state in row) for row in rows]
    merged = rows[0][0]
    merged.weight = total(weights)
    if len(rows) == 1:
        return merged
    run.mixtures = True
    chances = Rows([weight.over(merged.weight) for weight in weights])
    for name in names:
        if type(merged.values.get(name)) is list:
            columns = zip(*(row[0].values[name] for row in rows), strict=True)
            merged.values[name] = [
                Mixture(chances, column)
                if type(column[0]) in _SCALARS and len({key_of(v, set()) for v in column}) > 1
                else column[0]
                for column in columns
            ]
    return merged
