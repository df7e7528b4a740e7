"""The probabilities of a program's outcomes on given arguments."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

from dpverify.compute.chance import NEVER, CannotCompute, Chance, log_sum, total
from dpverify.compute.estimate import part_estimate
from dpverify.compute.integrate import part_chance
from dpverify.compute.paths import Interpreter
from dpverify.compute.regions import Tree, parts_of
from dpverify.compute.state import Run, State
from dpverify.compute.symbols import rounded, settled
from dpverify.compute.targets import target_of
from dpverify.lang.ir import Program
from dpverify.outcomes import Box, Raised, Template, split

# As `outcomes.split` gives it. An exception has the template `Raised` and no numbers.
Outcome: TypeAlias = tuple[Template, tuple[Any, ...]]

EFFORT = 200_000  # steps of one path through one statement, a few microseconds each
_TREE_EFFORT = 100  # the cost of integrating over one hub, in steps


class Model:
    """A program over the real numbers. Each method may raise `CannotCompute`.

    `arguments` holds a plain value for every parameter of the program.
    """

    def __init__(self, program: Program) -> None:
        self.interpreter = Interpreter(program)

    def chance(
        self,
        arguments: Mapping[str, Any],
        boxes: Sequence[Box],
        tolerance: float = 1e-3,
        effort: int = EFFORT,
    ) -> Chance:
        """Bounds on the chance of an outcome in any of the boxes, which must be disjoint.

        Integrals are refined until their log bounds are about `tolerance` apart.
        """
        if not disjoint(boxes):
            raise ValueError("the boxes of an event must be disjoint")
        chances = []
        for box in boxes:
            run = Run(True, effort)
            paths = self.interpreter.reaching(arguments, target_of(box), run)
            chances += [_path_chance(state, run, tolerance) for state in paths]
            chances.append(Chance(-math.inf, run.lost.high))
        low, high = total(chances)
        return Chance(low, min(high, 0.0))

    def estimate(self, arguments: Mapping[str, Any], box: Box, run: Run) -> float:
        """The log chance of the box, quickly and with no guarantee. `run` counts the effort."""
        logs = []
        for state in self.interpreter.reaching(arguments, target_of(box), run):
            parts = parts_of(state.bounds, run)
            run.spend(len(parts) + _tree_effort(parts))
            logs.append(state.weight.high + sum(map(part_estimate, parts)))
        return log_sum(logs)

    def distribution(
        self, arguments: Mapping[str, Any], effort: int = EFFORT, tolerance: float = 1e-4
    ) -> dict[Outcome, Chance]:
        """Every outcome with its chance, if there are finitely many.

        With finite draws alone, the bounds agree to about ten digits. Zeros of either sign count
        as one outcome. Paths that stay in a `while` loop with a chance below 1e-19 are left out.
        """
        run = Run(True, effort)
        found: dict[Outcome, list[Chance]] = defaultdict(list)
        for plain, chance in self.ends(arguments, run, tolerance):
            outcome = (plain, ()) if type(plain) is Raised else split(plain)
            if any(number != number for number in outcome[1]):
                raise CannotCompute("an outcome holds NaN")
            found[outcome].append(chance)
        lost = [Chance(-math.inf, run.lost.high)] if run.lost != NEVER else []
        chances = {outcome: total(parts + lost) for outcome, parts in found.items()}
        return {outcome: chance for outcome, chance in chances.items() if chance != NEVER}

    def ends(
        self, arguments: Mapping[str, Any], run: Run, tolerance: float
    ) -> Iterator[tuple[Any, Chance]]:
        """The plain value or the `Raised` in which each path ends, and the path's chance."""
        for state, value in self.interpreter.outcomes(arguments, run):
            ends: list[tuple[State, Any]] = []
            run.each([state], lambda s, v=value, e=ends: e.append((s, settled(v, run))))  # type: ignore[misc]
            for end, plain in ends:
                yield rounded(plain), _path_chance(end, run, tolerance)


def disjoint(boxes: Sequence[Box]) -> bool:
    return not any(
        box.template == other.template
        and all(a <= d and c <= b for (a, b), (c, d) in zip(box.ranges, other.ranges, strict=True))
        for position, box in enumerate(boxes)
        for other in boxes[:position]
    )


def _tree_effort(parts: Sequence[object]) -> int:
    return _TREE_EFFORT * sum(len(part.hubs) for part in parts if isinstance(part, Tree))


def _path_chance(state: State, run: Run, tolerance: float) -> Chance:
    parts = parts_of(state.bounds, run)
    run.spend(10 * _tree_effort(parts))
    share = tolerance / max(1, sum(isinstance(part, Tree) for part in parts))
    return reduce(Chance.times, (part_chance(part, share) for part in parts), state.weight)
