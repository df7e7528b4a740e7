"""Gathers the facts that bear on a question about the two runs, and puts it to the solver.

Every fact is an instance of a clause of the trace, of the coupling, or of an invariant. Which
instances are chosen decides how much can be proved, and never what is true.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dpverify.prove.coupling import Coupling, Invariant, View, alike, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import Rewriter, solutions, substitution
from dpverify.prove.logic.solver import Answer, Solver
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Op, Sign, Symbol, Term, mask_of
from dpverify.prove.model.ancestry import is_parametric, original
from dpverify.prove.model.trace import (
    Choice,
    Clause,
    Computed,
    Draw,
    Given,
    Loop,
    Observation,
    Quantity,
    State,
    Time,
    Trace,
    Twin,
    before,
)

ROUNDS = 2  # of instances of the clauses that hold for all positions
MAX_FACTS = 1500
FACTS_EACH = 20  # more, for each unknown in the question
# A fact, and the time from which a proof may use it, if it rests on an induction over time.
Dated = tuple[Term, Time | None]


@dataclass(frozen=True, eq=False)
class _Universal:
    """A clause for all values of one variable, at given arguments of its symbol."""

    formula: Term
    variable: Term
    arguments: dict[Term, Term]
    patterns: tuple[tuple[Symbol, int, Term], ...]  # an argument is the variable plus this
    rivals: tuple[Symbol, ...]  # whose values are worth trying as well
    named: tuple[Term, ...]  # what either run compares the variable with


class Theory:
    def __init__(
        self,
        trace: Trace,
        solver: Solver,
        coupling: Coupling | None = None,
        invariants: Iterable[Invariant] = (),
    ) -> None:
        self.trace = trace
        self.solver = solver
        self.coupling = coupling or Coupling()
        self.invariants = tuple(invariants)
        self.resolve = Rewriter(-1, self._resolved)
        self._about: dict[Symbol, list[Invariant]] = {}
        for invariant in self.invariants:
            for subject in invariant.subjects:
                self._about.setdefault(subject, []).append(invariant)
        self._views = {m.twin: view for view in self.coupling.views for m in view.members}
        self._defined: dict[Term, tuple[list[Dated], list[_Universal]]] = {}
        self._instances: dict[tuple[_Universal, Term], Dated] = {}
        self._invoked: dict[tuple[Invariant, Term], list[Dated]] = {}

    def given(self, invariants: Iterable[Invariant]) -> Theory:
        """The same theory with other invariants."""
        other = Theory(self.trace, self.solver, self.coupling, invariants)
        other.resolve, other._defined = self.resolve, self._defined
        other._instances, other._invoked = self._instances, self._invoked
        return other

    def about(self, symbol: Symbol) -> list[Invariant]:
        return self._about.get(symbol, [])

    def _resolved(self, application: Term) -> Term:
        """Writes out what the coupling says of a twin, and what an observation is."""
        symbol, source = application.data, original(application.data)
        if isinstance(source, Observation):
            definition = source.definition if symbol is source else twin(source.definition)
            return source.at(application)(self.resolve(definition))
        if symbol is not source and source in self.coupling.shared:
            return source(*application.args)
        if symbol is not source and isinstance(source, Draw) and source in self.coupling.shifts:
            shifted = a.add(source.term, self.resolve(self.coupling.shifts[source]))
            return source.at(application)(shifted)
        return application

    def _of_run(self, symbol: Symbol, term: Term) -> Term:
        return self.resolve(twin(term) if isinstance(symbol, Twin) else term)

    def following(self, loop: Loop, term: Term) -> Term:
        """The term one iteration later, in terms of this one. The index must not be negative."""
        later, depth = a.plus(loop.index, 1), len(loop.entry.loops)

        def unfold(application: Term) -> Term:
            state = original(application.data)
            if isinstance(state, State) and state.loop is loop and application.args[depth] is later:
                return self._stepped(application, state, depth)
            return application

        return Rewriter(-1, unfold)(loop.at(later)(self.resolve(term)))

    def _stepped(self, application: Term, state: State, depth: int) -> Term:
        args = list(application.args)
        args[depth] = a.plus(args[depth], -1)
        return state.at(state(*args))(self._of_run(application.data, state.next))

    def proves(self, goal: Term, now: Time | None = None) -> bool:
        return self.ask(a.not_(goal), now).impossible

    def learn_sign(self, term: Term) -> None:
        """Let the normal form use the sign of a term over the parameters."""
        if (
            a.sign_of(term) is not Sign.POSITIVE
            and term.op is not Op.NUMBER
            and is_parametric(term)
        ):
            assumed = Theory(self.trace, self.solver)  # free of what a search has only proposed
            if assumed.proves(a.lt(ZERO, term)):
                a.declare_sign(term, Sign.POSITIVE)
            elif assumed.proves(a.le(ZERO, term)):
                a.declare_sign(term, Sign.NONNEGATIVE)

    def ask(self, formula: Term, now: Time | None = None, quick: bool = False) -> Answer:
        """Whether the formula is impossible. With `now`, inductions only reach up to that time."""
        formula = self.resolve(formula)
        if formula is FALSE:
            return Answer(True)
        return self.solver.ask([formula, *self.facts([formula], now)], quick)

    def facts(self, terms: Sequence[Term], now: Time | None = None) -> list[Term]:
        avoided = (self.resolve(tail.is_avoided) for tail in self.coupling.tails)
        facts = dict.fromkeys([*self.trace.assumptions, *avoided])
        pending = [*facts, *map(self.resolve, terms)]
        seen: dict[Symbol, dict[Term, None]] = {}
        universals: list[_Universal] = []
        room = MAX_FACTS + FACTS_EACH * sum(len(term.applications) for term in pending)

        def add(dated: Iterable[Dated]) -> None:
            for fact, time in dated:
                if time is not None and now is not None:
                    fact = a.implies(before(time, now), fact)
                if fact is not TRUE and fact not in facts and len(facts) < room:
                    facts[fact] = None
                    pending.append(fact)

        for rounds_left in range(ROUNDS, -1, -1):
            for term in pending:  # which grows
                for application in term.applications:
                    if application not in (met := seen.setdefault(application.data, {})):
                        met[application] = None
                        ground, general = self._definition(application)
                        universals += general
                        add(ground)
                        add(self._invariants_at(application))
            pending.clear()
            for universal in universals if rounds_left else ():
                add(self._instance(universal, x) for x in _matches(universal, seen))
        return list(facts)

    def _instance(self, universal: _Universal, value: Term) -> Dated:
        if (universal, value) not in self._instances:
            at = substitution({**universal.arguments, universal.variable: value})
            self._instances[universal, value] = at(universal.formula), None
        return self._instances[universal, value]

    def _definition(self, application: Term) -> tuple[list[Dated], list[_Universal]]:
        if isinstance(state := original(application.data), State) and not state.is_defined:
            return [], []
        if application not in self._defined:
            ground: list[Dated] = []
            general: list[_Universal] = []
            symbol, source = application.data, original(application.data)
            # That a shared twin meets its clauses is to be proved, so nothing may rest on it.
            is_unfounded = (
                symbol is not source
                and isinstance(source, Choice)
                and source.rests_on in self.coupling.shared
            )
            if isinstance(source, Quantity) and not is_unfounded and not _nests(application):
                at = source.at(application)
                for clause in source.clauses:
                    formula = self._of_run(symbol, clause.formula)
                    if clause.for_all:
                        general.append(_universal(application, clause, formula))
                    else:
                        ground.append((at(formula), None))
                if isinstance(source, State):
                    ground += [(fact, None) for fact in self._history(application, source)]
                if symbol in self._views:
                    ground.append(self._viewed(self._views[symbol], at))
            self._defined[application] = ground, general
        return self._defined[application]

    def _history(self, application: Term, state: State) -> Iterator[Term]:
        depth = len(state.loop.entry.loops)
        step = application.args[depth]
        first = state.at(application)(self._of_run(application.data, state.first))
        yield a.implies(a.eq(step, ZERO), a.eq(application, first))
        if 1 <= a.monomials(step).get(ONE, 0) <= 2:
            stepped = self._stepped(application, state, depth)
            yield a.implies(a.le(ONE, step), a.eq(application, stepped))

    def _viewed(self, view: View, at: Rewriter) -> Dated:
        fact = a.implies(view.applies, a.and_(*map(alike, view.terms)))
        return at(self.resolve(fact)), tuple(map(at, view.place.time))

    def _invariants_at(self, application: Term) -> Iterator[Dated]:
        subject = original(application.data)
        if not isinstance(subject, Computed) or _nests(application):
            return
        for invariant in self.about(subject):
            if (key := (invariant, application)) not in self._invoked:
                self._invoked[key] = list(self._instances_of(invariant, subject, application))
            yield from self._invoked[key]

    def _instances_of(
        self, invariant: Invariant, subject: Computed, application: Term
    ) -> Iterator[Dated]:
        loop, values = invariant.loop, dict(zip(subject.variables, application.args, strict=True))
        if invariant.at_inputs:
            position, is_after = application.args[-1], values.get(loop.index) is loop.last
            is_input = isinstance(position.data, Given) or position.op is Op.ITE
            if position is not loop.index and not (is_after and is_input):
                return
        if invariant.looks_ahead:
            outer = loop.entry.indices[-1]
            if a.monomials(values[outer]).get(ONE, 0) < 1:
                return  # or each instance would call for the one before it
            values[outer] = a.plus(values[outer], -1)
        there = loop.in_range if invariant.anywhere else loop.at_head
        fact = a.implies(there, self.resolve(invariant.formula))
        last = substitution(values)(loop.last)
        for step in [values[loop.index]] if loop.index in values else [loop.index, last]:
            at = substitution({**values, loop.index: step})
            yield at(fact), tuple(map(at, loop.head))


def _nests(application: Term) -> bool:
    """A choice of its own choice, as the rank of the ranked one leads to without end."""
    symbol = application.data
    return isinstance(original(symbol), Computed) and bool(mask_of(application.args) & symbol.bit)


def _universal(application: Term, clause: Clause, formula: Term) -> _Universal:
    [variable], symbol = clause.for_all, application.data
    source, patterns = original(symbol), []
    assert isinstance(source, Computed)
    arguments = dict(zip(source.variables, application.args, strict=True))
    for inner in formula.applications:
        for position, arg in enumerate(inner.args):
            if arg.mask & variable.mask and not (rest := a.sub(arg, variable)).mask & variable.mask:
                patterns.append((inner.data, position, substitution(arguments)(rest)))
    is_position = source.variables == source.place.indices
    rivals = (variable.data, source, source.twin) if is_position else (variable.data,)
    compared = solutions([clause.formula, twin(clause.formula)], variable)
    named = tuple(substitution(arguments)(x) for x in compared if isinstance(x.data, Given))
    return _Universal(formula, variable, arguments, tuple(dict.fromkeys(patterns)), rivals, named)


def _matches(universal: _Universal, seen: dict[Symbol, dict[Term, None]]) -> list[Term]:
    values = {x: None for symbol in universal.rivals for x in seen.get(symbol, ())}
    values |= dict.fromkeys(universal.named)
    for symbol, position, offset in universal.patterns:
        for application in seen.get(symbol, ()):
            values[a.sub(application.args[position], offset)] = None
    return [value for value in values if value.sort is universal.variable.sort]
