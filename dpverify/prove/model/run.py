"""The point that a symbolic run has got to, and the ways to go on from it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, product

from dpverify.position import Position
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitute
from dpverify.prove.logic.solver import Solver
from dpverify.prove.logic.terms import FALSE, TRUE, ZERO, Sign, Sort, Term, variable
from dpverify.prove.model.trace import (
    Choice,
    Computed,
    Given,
    Hazard,
    Loop,
    Norm,
    Observation,
    Place,
    Trace,
)
from dpverify.prove.model.values import Layout, Node, Value, Variant, just, select, special
from dpverify.prove.theory import Theory

Environment = dict[str, Value]
OUT = -1  # the label of a return or a raise
RESULT = "#result"


@dataclass(frozen=True)
class Exit:
    label: int
    path: tuple[Term, ...]
    variables: Environment
    position: Position


@dataclass(frozen=True)
class Raised:
    """The key of an exception. Those of two lines count as different, which is the safe side."""

    exception: type
    origin: Hashable


def join(options: list[tuple[Term, Environment]]) -> Environment | None:
    """The variables of the first option whose guard holds, given that one does."""
    if not options:
        return None
    return {
        name: select([(guard, variables[name]) for guard, variables in options])
        for name in options[0][1]
        if all(name in variables for _, variables in options)
    }


class Run:
    def __init__(self, solver: Solver, position: Position, unroll: int) -> None:
        self.trace = Trace()
        self.position = position
        self.unroll = unroll  # loops and lists up to this long are written out
        self.loop: Loop | None = None
        self.path: tuple[Term, ...] = ()
        self.exits: list[Exit] = []
        self.walks: dict[Loop, Layout] = {}
        self.codes: dict[str | bytes, int] = {}
        self.searches: dict[Hashable, tuple[Place, Term]] = {}
        self.cursor = variable("j")  # one variable for all searches, so that equal ones are seen
        self._theory = Theory(self.trace, solver)
        self._case = TRUE
        self._order = count(1)
        self._functions: dict[Hashable, Given] = {}

    def place(self) -> Place:
        path = self.path if self._case is TRUE else (*self.path, self._case)
        return Place(self.loop, path, next(self._order), self.position)

    def premises(self) -> Term:
        """What is known here without looking ahead to the end of any loop."""
        place = self.place()
        parts = [place.local_reach]
        for loop in place.loops:
            parts += [a.le(ZERO, loop.index), loop.entry.local_reach]
        return a.and_(*parts)

    def possible(self, condition: Term) -> bool:
        if condition is FALSE:
            return False
        return not self._theory.proves(a.not_(a.and_(self.premises(), condition)))

    def simplify(self, condition: Term) -> Term:
        """The condition, or a constant if the path plainly settles it."""
        if condition is TRUE or condition is FALSE:
            return condition
        known = self.premises()
        if a.and_(known, condition) is FALSE:
            return FALSE
        return TRUE if a.and_(known, a.not_(condition)) is FALSE else condition

    def settle(self, condition: Term) -> Term:
        """The condition, or a constant if the solver can settle it here."""
        condition = self.simplify(condition)
        if condition is not TRUE and not self.possible(condition):
            return FALSE
        return condition if self.possible(a.not_(condition)) else TRUE

    def learn_sign(self, term: Term) -> None:
        self._theory.learn_sign(term)

    def assume(self, condition: Term) -> None:
        self.trace.assumptions.append(condition)

    def fail(self, condition: Term, exception: type, *shown: Value) -> None:
        """Raise where the condition holds. `shown` is all that the message can depend on."""
        if self.possible(condition):
            condition = a.and_(self._case, condition)
            raised = just(Node(Raised(exception, next(self._order)), (), shown))
            self.exits.append(Exit(OUT, (*self.path, condition), {RESULT: raised}, self.position))
            self.path = (*self.path, a.not_(condition))

    def leave(self, label: int, variables: Environment) -> None:
        self.exits.append(Exit(label, self.path, variables, self.position))

    def conditions(self, depth: int, start: int) -> list[tuple[Term, Exit]]:
        """The exits from `start` on, and when each is taken if no earlier one was."""
        found: list[tuple[Term, Exit]] = []
        missed: set[Term] = set()
        for exit in self.exits[start:]:
            guard = a.and_(*(literal for literal in exit.path[depth:] if literal not in missed))
            missed.add(a.not_(guard))
            found.append((guard, exit))
        return found

    def rejoin(self, path: tuple[Term, ...], start: int) -> None:
        """Go on from `path`, having taken none of the exits from `start` on."""
        self.path = (*path, *(a.not_(guard) for guard, _ in self.conditions(len(path), start)))

    def exclude(self, condition: Term, reason: str) -> Value:
        """Leave it to the proof to show that the condition never holds here."""
        if self.possible(condition):
            self.trace.hazards.append(Hazard(self.place(), condition, reason))
        return ()

    def unsupported(self, what: str) -> Value:
        return self.exclude(TRUE, f"the prover has no rule for {what}")

    @contextmanager
    def case(self, guard: Term) -> Iterator[None]:
        outer, self._case = self._case, a.and_(self._case, guard)
        try:
            yield
        finally:
            self._case = outer

    @contextmanager
    def inside(self, loop: Loop, *path: Term) -> Iterator[None]:
        outer = self.loop, self.path, self.exits, self._case
        self.loop, self.path, self.exits, self._case = loop, path, [], TRUE
        try:
            yield
        finally:
            self.loop, self.path, self.exits, self._case = outer

    def cases(self, *values: Value) -> Iterator[tuple[Term, tuple[Variant, ...]]]:
        """Each combination of variants, to be dealt with while its guard is in force."""
        for combination in product(*values):
            guard = self.simplify(a.and_(*(guard for guard, _ in combination)))
            is_special = any(special(variant) is not None for _, variant in combination)
            if guard is not FALSE and (guard is TRUE or not is_special or self.possible(guard)):
                with self.case(guard):
                    yield guard, tuple(variant for _, variant in combination)

    def lift(self, function: Callable[..., Value], *values: Value) -> Value:
        return select([(guard, function(self, *each)) for guard, each in self.cases(*values)])

    def test(self, function: Callable[..., Term], *values: Value) -> Term:
        options = [(guard, function(self, *each)) for guard, each in self.cases(*values)]
        result = options.pop()[1] if options else FALSE
        for guard, option in reversed(options):
            result = a.ite(guard, option, result)
        return result

    def choice(self, name: str, *extra: Term) -> Choice:
        return Choice(name, Sort.INT, self.place(), extra, Sign.NONNEGATIVE)

    def tally(self, holds: Term, position: Term, limit: Term, why: Computed) -> None:
        """Records that by the clauses of `why`, `holds` is true at most at `limit` positions."""
        size, total = self.choice("counts", position), self.choice("count so far", position)
        size.state(a.eq(size.term, a.indicator(holds)))
        later = substitute(total.term, position, a.plus(position, 1))
        size.state(a.eq(later, a.add(total.term, size.term)))
        total.state(a.le(total.term, a.maximum(limit, ZERO)))
        size.rests_on = total.rests_on = why
        self.trace.norms.append(Norm(size, total, 1))

    def observe(self, name: str, value: Term, *extra: Term) -> Observation:
        observation = Observation(name, value.sort, self.place(), extra)
        observation.value = value
        self.trace.observations.append(observation)
        return observation

    def function(
        self, name: str, sort: Sort, args: tuple[Term, ...], facts: Callable[..., Term]
    ) -> Term:
        """A pure function at `args`. `facts` takes its value and then its arguments."""
        whole = all(arg.sort is Sort.INT for arg in args)
        key = name, sort, len(args), whole
        if key not in self._functions:
            variables = tuple(variable("x", Sort.INT if whole else Sort.REAL) for _ in args)
            symbol = self._functions[key] = Given(name, sort, variables, real_arguments=not whole)
            symbol.public = True
            symbol.state(facts(symbol.term, *variables))
        return self._functions[key](*args)
