"""Splits the constraints of a path into independent parts that can each be integrated.

The splitting is exact. Numbers are rounded to the nearest float only as they enter a part.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from dpverify.api.distributions import Distribution
from dpverify.compute.chance import CannotCompute
from dpverify.compute.laws import Law
from dpverify.compute.state import Bounds, Floor, Number, Run, Terms

# A `Step` is only as tight as the range before it is narrow, here in scales of its own noise.
_WIDEST_STEP = 0.02
_MOST_COPIES = 64


class Variable(NamedTuple):
    """Noise within its own range. The ends for integers lie halfway between them."""

    law: Law
    low: float
    high: float


class Window(NamedTuple):
    """A variable lies in [low + slope * t, high + slope * t], where t is another variable."""

    low: float
    high: float
    slope: float


class Hub(NamedTuple):
    """A variable of a tree, with the windows that it sets for its neighbours."""

    variable: Variable
    leaves: tuple[tuple[Variable, Window, int], ...]  # and how many are alike
    links: tuple[tuple[int, Window], ...]  # to other hubs, by position


class Tree(NamedTuple):
    """Variables tied in pairs, with no cycle."""

    hubs: tuple[Hub, ...]


class Step(NamedTuple):
    """Fresh noise on top of a sum that other constraints hold between `first` and `last`."""

    variable: Variable
    window: Window
    first: float
    last: float


Part: TypeAlias = Variable | Tree | Step


def variable_of(law: Law, low: Number, high: Number) -> Variable:
    margin = 0.5 if law.discrete else 0
    return Variable(law, _float(low) - margin, _float(high) + margin)


def parts_of(bounds: Bounds, run: Run) -> list[Part]:
    """Parts whose probabilities multiply to that of all the bounds."""
    return list(_Splitter(bounds, run).parts())


def _float(value: Number) -> float:
    size = max(value, -value)
    if 1e150 < size < math.inf or 0 < size < 1e-150:
        raise CannotCompute("a number is too large or too small to integrate with")
    return float(value)


class _Splitter:
    def __init__(self, bounds: Bounds, run: Run) -> None:
        self._run = run
        # The range of a floor is already a range of the sum under it.
        self._bounds = {
            terms: ends
            for terms, ends in bounds.items()
            if not isinstance(run.variables[terms[0][0]], Floor)
        }
        self._sums: dict[int, Law] = {}

    def parts(self) -> Iterator[Part]:
        if any(len(terms) > 2 for terms in self._bounds):
            self._join_sums()
            yield from self._steps()
        neighbours: dict[int, dict[int, Terms]] = defaultdict(dict)
        for terms in self._bounds:
            if len(terms) == 1:
                continue
            if len(terms) > 2 or terms[1][0] in neighbours[terms[0][0]]:
                raise CannotCompute("too many draws are tied together")
            (first, _), (second, _) = terms
            neighbours[first][second] = neighbours[second][first] = terms
        for terms in self._bounds:
            if len(terms) == 1 and terms[0][0] not in neighbours:
                yield self._variable(terms[0][0])
        while neighbours:
            yield self._tree(neighbours)

    def _law(self, name: int) -> Law:
        law = self._sums.get(name) or self._run.variables[name]
        assert isinstance(law, Law)
        return law

    def _variable(self, name: int) -> Variable:
        law = self._law(name)
        return variable_of(law, *self._bounds.get(((name, 1),), law.support))

    def _window(self, terms: Terms, name: int, factor: Number) -> Window:
        """For `name`, where the rest of the sum is `factor` times t."""
        own = dict(terms)[name]
        margin = Fraction(1, 2) if self._run.discrete(terms) else 0
        low, high = self._bounds[terms]
        ends = (low - margin, high + margin) if margin else (low, high)
        low, high = sorted([self._divided(end, own) for end in ends])
        return Window(_float(low), _float(high), _float(self._run.ratio(-factor, own)))

    def _divided(self, end: Number, factor: Number) -> Number:
        if end in (math.inf, -math.inf):
            return end if factor > 0 else -end
        return self._run.ratio(end, factor)

    def _join_sums(self) -> None:
        """Makes one variable of draws that only ever appear as one sum with a known law."""
        columns: dict[int, list[tuple[Terms, Number]]] = defaultdict(list)
        for terms in self._bounds:
            for name, coefficient in terms:
                columns[name].append((terms, coefficient))
        alike: dict[object, list[tuple[int, float]]] = defaultdict(list)
        for name, column in columns.items():
            law, first = self._law(name), column[0][1]
            places = tuple([(terms, self._run.ratio(c, first)) for terms, c in column])
            size = max(first, -first) * self._run.number(law.scale)
            if law.family is Distribution.GAUSSIAN:
                alike[places, None].append((name, _float(size)))
            elif law.family is Distribution.LAPLACE:
                alike[places, size].append((name, _float(size)))
        dropped: set[int] = set()
        for (kept, size), *others in alike.values():
            law = self._law(kept)
            if others and law.family is Distribution.GAUSSIAN:
                spread = math.hypot(size, *(other for _, other in others))
                self._sums[kept] = law._replace(scale=law.scale * spread / size)
            elif others and len(others) < _MOST_COPIES:
                self._sums[kept] = law._replace(copies=1 + len(others))
            else:
                continue
            dropped.update(name for name, _ in others)
        before, self._bounds = self._bounds, {}
        for terms, ends in before.items():
            rest, factor = self._run.normalise(tuple([t for t in terms if t[0] not in dropped]))
            low, high = sorted([self._divided(end, factor) for end in ends])
            self._bounds[rest] = low, high

    def _steps(self) -> Iterator[Step]:
        """A change of variables, from the last draw back: each running sum becomes a variable."""
        uses = Counter(name for terms in self._bounds if len(terms) > 1 for name, _ in terms)
        for terms in sorted(self._bounds, key=len, reverse=True):
            if len(terms) <= 2:
                return
            for name, _ in reversed(terms):
                rest, factor = self._run.normalise(tuple([t for t in terms if t[0] != name]))
                if uses[name] > 1 or rest not in self._bounds:
                    continue
                variable, window = self._variable(name), self._window(terms, name, factor)
                first, last = map(_float, self._bounds[rest])
                if abs(window.slope) * (last - first) <= _WIDEST_STEP * variable.law.scale:
                    yield Step(variable, window, first, last)
                    del self._bounds[terms]
                    self._bounds.pop(((name, 1),), None)
                    uses.subtract(other for other, _ in terms)
                    break

    def _tree(self, neighbours: dict[int, dict[int, Terms]]) -> Tree:
        """Takes one connected component out of `neighbours`."""
        component: dict[int, dict[int, Terms]] = {}
        waiting = [next(iter(neighbours))]
        while waiting:
            name = waiting.pop()
            if name not in component:
                component[name] = neighbours.pop(name)
                waiting += component[name]
        if sum(map(len, component.values())) != 2 * (len(component) - 1):
            raise CannotCompute("draws are compared in a cycle")
        variables = {name: self._variable(name) for name in component}
        hubs = [name for name, tied in component.items() if len(tied) > 1]
        hubs = hubs or [min(component, key=lambda name: _breadth(variables[name]))]
        made = []
        for hub in hubs:
            tied = component[hub].items()
            windows = {name: self._window(terms, name, dict(terms)[hub]) for name, terms in tied}
            leaves = Counter((variables[n], w) for n, w in windows.items() if n not in hubs)
            links = [(hubs.index(name), w) for name, w in windows.items() if name in hubs]
            alike = tuple([(*leaf, count) for leaf, count in leaves.items()])
            made.append(Hub(variables[hub], alike, tuple(links)))
        return Tree(tuple(made))


def _breadth(variable: Variable) -> tuple[bool, float]:
    """The least is the easiest to cut into cells."""
    return not variable.law.discrete, min(variable.high - variable.low, 8 * variable.law.scale)
