"""The cases that the passes try at one set of public parameters."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from dpverify.api.kinds import Scalar
from dpverify.api.mechanism import Mechanism
from dpverify.floats.inputs import REACH, Inputs, Pair, Walk, inputs_for
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.constants import leaves
from dpverify.search.candidates.parameters import LEAST_EPSILON, MAX_EPSILON
from dpverify.search.candidates.ranked import distinct, interleaved

ORDINARY = 16  # structured cases
EXAMPLES = 8  # of the cases that start from `examples=`
OTHER_PARAMETERS = 8  # sets
LARGE = 2.0**20  # from here, single precision has few bits left for a fraction


@dataclass(frozen=True)
class Route:
    """A `Walk` of one private parameter, while the others stay."""

    case: Callable[[int], Case]
    steps: int


class Cases:
    def __init__(self, candidates: Candidates, parameters: dict[str, Any]) -> None:
        self.parameters = parameters
        self.covered = candidates.covered
        self.ordinary = [*itertools.islice(candidates.at(parameters), ORDINARY)]
        mechanism = candidates.mechanism
        seeded = any(
            name in example for example in mechanism.examples for name in mechanism.private
        )
        first = itertools.islice(candidates.cases(), 3 * EXAMPLES * seeded)
        self.examples = [case for case in first if repr(case.parameters) == repr(parameters)]

        numbers = [*_numbers(mechanism, parameters), *candidates.constants({}).numbers]
        self.named = [*distinct(numbers)]
        self._inputs: dict[str, Inputs] = {}
        for name, relation in mechanism.private.items() if self.ordinary else ():
            kind = mechanism.parameters[name].kind
            if inputs := inputs_for(relation, kind, parameters, self.named):
                self._inputs[name] = inputs

    def for_bits(self) -> Iterator[Case]:
        """Those likeliest to differ in the low bits of an outcome come first."""
        ragged = self.covered(self._each(lambda inputs: inputs.ragged()))
        return distinct(interleaved(self.ordinary, ragged, self.special(), self.examples))

    def special(self) -> Iterator[Case]:
        return self.covered(self._each(lambda inputs: inputs.special()))

    def narrow(self, long: bool) -> Iterator[Case]:
        return distinct(self.covered(self._each(lambda inputs: inputs.narrow(long))))

    def routes(self) -> Iterator[Route]:
        """Their cases are yet to be checked for being neighbours."""
        for name, inputs in self._inputs.items():
            for walk in inputs.walks():
                yield Route(partial(self._on_walk, name, walk), walk.steps)

    def factors(self, case: Case) -> list[float]:
        """Numbers by which the code may scale a noisy value last of all, and their inverses."""
        sides = [value for side in case.inputs for value in side.values()]
        lengths = [float(len(value)) for value in sides if isinstance(value, list)]
        numbers = [abs(x) for x in (*lengths, *self.named) if 1e-100 < abs(x) < 1e100]
        uneven = [*distinct(x for x in numbers if math.frexp(x)[0] != 0.5)][:4]
        return [factor for x in uneven for factor in (x, 1 / x)]

    def _each(self, pairs: Callable[[Inputs], Iterator[Pair]]) -> Iterator[Case]:
        return interleaved(
            *(map(partial(self._case, name), pairs(each)) for name, each in self._inputs.items())
        )

    def _on_walk(self, name: str, walk: Walk, step: int) -> Case:
        return self._case(name, walk.pair(step))

    def _case(self, name: str, pair: Pair) -> Case:
        rest = self.ordinary[0].inputs[0]
        return Case(({**rest, name: pair[0]}, {**rest, name: pair[1]}), self.parameters)


def named_parameters(candidates: Candidates) -> list[dict[str, Any]]:
    """The defaults, and those of each example."""
    mechanism, parameters = candidates.mechanism, candidates.parameters
    examples = filter(mechanism.allows, map(parameters.completed, mechanism.examples))
    return [*distinct([parameters.base, *examples])]


def other_parameters(candidates: Candidates) -> list[dict[str, Any]]:
    """Ordinary departures from the defaults, then epsilon at each end of its range."""
    name, parameters = candidates.mechanism.epsilon, candidates.parameters
    figures = (MAX_EPSILON, LEAST_EPSILON) if isinstance(name, str) else ()
    ends = [parameters.completed({str(name): figure}) for figure in figures]
    others = distinct([*parameters.first(OTHER_PARAMETERS), *ends])
    named = named_parameters(candidates)
    reach = max([REACH, *(abs(x) for each in named for x in _numbers(candidates.mechanism, each))])
    return [
        each
        for each in others
        if repr(each) not in map(repr, named)
        and parameters.is_testable(each)
        and all(abs(x) <= reach for x in _numbers(candidates.mechanism, each))
    ]


def _numbers(mechanism: Mechanism, parameters: dict[str, Any]) -> Iterator[float]:
    """Those that may be a level of the data: not the claim's figures, nor a seed or a modulus."""
    figures = {limit.parameter for limit in mechanism.limits}
    for name in (name for name in parameters if name not in figures):
        limit = REACH if mechanism.parameters[name].kind is Scalar.INT else 1e308
        numbers = (x for x in leaves(parameters[name]) if type(x) in (int, float))
        yield from (float(x) for x in numbers if abs(x) <= limit)


def is_strained(inputs: Iterable[dict[str, Any]]) -> bool:
    """Whether the inputs hold numbers that are large in all, or not finite."""
    numbers = (x for x in leaves([*inputs], depth=6) if type(x) in (int, float))
    return not sum(map(abs, numbers)) < LARGE
