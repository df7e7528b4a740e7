"""The structured cases of a mechanism, in the order in which to try them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.proofs import Lead
from dpverify.sample.runner import Case
from dpverify.search.candidates.constants import Constants, constants_of, leaves
from dpverify.search.candidates.pairs import pairs_for, pairs_from
from dpverify.search.candidates.parameters import Parameters
from dpverify.search.candidates.ranked import fingerprint, interleaved, ranked_product

MAX_PARAMETER_SETS = 300
MAX_PAIRS = 3000  # for one set of parameters
# Sums of numbers past this size round visibly, so a leak there may be no fault of the algorithm.
ROUNDS_VISIBLY = 2.0**44


class Candidates:
    """Every case from here is covered by the claim. Raises MechanismError if it has no values."""

    def __init__(
        self, mechanism: Mechanism, program: Program | None, pinned: Mapping[str, Any]
    ) -> None:
        mechanism.raise_fault()
        self.mechanism = mechanism
        self._constants = constants_of(mechanism.function)
        integers: frozenset[str] = frozenset()
        if program is not None:
            from dpverify.lang.integers import integer_parameters

            integers = integer_parameters(program)
        self.parameters = Parameters(mechanism, pinned, self._constants, integers)

    def constants(self, parameters: Mapping[str, Any]) -> Constants:
        """Those of the code, and the values of the parameters that are no part of the claim."""
        figures = {limit.parameter for limit in self.mechanism.limits}
        return self._constants.after(v for name, v in parameters.items() if name not in figures)

    def cases(self, leads: Sequence[Lead] = ()) -> Iterator[Case]:
        """The leads and examples; then half at the default parameters, and half at others."""
        base = self.at(self.parameters.base)
        named = [self._of_lead(lead) for lead in leads]
        named += [self._of_example(example) for example in self.mechanism.examples]
        return interleaved(interleaved(*named), base, self._at_others())

    def at(self, parameters: dict[str, Any]) -> Iterator[Case]:
        """The structured cases at these public parameters."""
        try:
            yield from self._at(parameters)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            # Values of our own choosing may leave a relation with no meaning, as `range(0.5)` has.
            if parameters is self.parameters.base:
                raise

    def _at(self, parameters: dict[str, Any]) -> Iterator[Case]:
        constants = self.constants(parameters)
        sources = [
            pairs_for(relation, self.mechanism.parameters[name].kind, parameters, constants)
            for name, relation in self.mechanism.private.items()
        ]
        return self._combined(sources, parameters)

    def covered(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Those that the claim speaks of, and whose inputs differ."""
        for case in cases:
            if len({*map(fingerprint, case.inputs)}) > 1 and case.is_covered_by(self.mechanism):
                yield case

    def _combined(
        self, sources: Sequence[Iterator[tuple[Any, Any]]], parameters: dict[str, Any]
    ) -> Iterator[Case]:
        combinations: Iterable[tuple[tuple[Any, Any], ...]] = zip(*sources, strict=False)
        if len(sources) > 1:
            # Each parameter may move either way, or stay while the others move.
            options = [
                [turn for a, b in itertools.islice(pairs, 40) for turn in ((a, b), (b, a), (a, a))]
                for pairs in sources
            ]
            in_step = zip(*(turns[::3] for turns in options), strict=False)
            combinations = interleaved(in_step, ranked_product(*options))
        names = self.mechanism.private
        return self.covered(
            Case(
                (
                    {name: pair[0] for name, pair in zip(names, pairs, strict=True)},
                    {name: pair[1] for name, pair in zip(names, pairs, strict=True)},
                ),
                parameters,
            )
            for pairs in itertools.islice(combinations, MAX_PAIRS)
        )

    def _at_others(self) -> Iterator[Case]:
        sources: dict[int, Iterator[Case]] = {}
        for place, _ in ranked_product(range(1, MAX_PARAMETER_SETS), range(60)):
            if place not in sources:
                found = self.parameters.first(place + 1)[place:]
                sources[place] = self.at(found[0]) if found else iter(())
            yield from itertools.islice(sources[place], 2)

    def _of_lead(self, lead: Lead) -> Iterator[Case]:
        parameters = self.parameters.completed(lead.parameters)
        # A solver's values are often extreme, and the fault may show with only some of them.
        figures = {limit.parameter for limit in self.mechanism.limits}
        tamed = self.parameters.completed({n: v for n, v in parameters.items() if n not in figures})
        for values in filter(self.parameters.is_testable, (parameters, tamed)):
            if lead.inputs and all(
                side.keys() == self.mechanism.private.keys() for side in lead.inputs
            ):
                yield from self.covered([Case(lead.inputs, values)])
            yield from itertools.islice(self.at(values), 4)

    def _of_example(self, example: Mapping[str, Any]) -> Iterator[Case]:
        parameters = self.parameters.completed(example)
        if not self.mechanism.allows(parameters):
            return iter(())
        constants = self.constants(parameters)
        sources = []
        for name, relation in self.mechanism.private.items():
            where = relation, self.mechanism.parameters[name].kind, parameters, constants
            pairs = pairs_from(_plain(example[name]), *where) if name in example else iter(())
            sources.append(itertools.chain(pairs, pairs_for(*where)))
        return itertools.islice(self._combined(sources, parameters), 120)


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        return value.to_dict("records")
    return value.tolist() if hasattr(value, "tolist") else value


def key_of(case: Case) -> int:
    """The same for both orders of a pair."""
    return hash((frozenset(map(fingerprint, case.inputs)), repr(case.parameters)))


def rounds_visibly(case: Case) -> bool:
    numbers = (x for x in leaves([*case.inputs], depth=6) if type(x) is float)
    return any(ROUNDS_VISIBLY < abs(x) < math.inf for x in numbers)
