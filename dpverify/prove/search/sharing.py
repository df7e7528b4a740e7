"""Given the shifts, finds which values the two runs share, and invariants for those they do not.

It starts from the hope that all are shared, and gives up one kind at a time: where a number
differs, the flags and counts that read it may still agree once an invariant says by how much.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dpverify.api.distributions import ADDITIVE
from dpverify.prove.certificate.checker import sharing
from dpverify.prove.coupling import Coupling, Invariant, twin
from dpverify.prove.logic.terms import Sort, Term
from dpverify.prove.model.ancestry import ancestors
from dpverify.prove.model.trace import (
    Choice,
    Computed,
    Draw,
    Loop,
    Observation,
    Ranking,
    State,
    Trace,
)
from dpverify.prove.model.values import leaves
from dpverify.prove.search import candidates, relations
from dpverify.prove.search.houdini import strengthened
from dpverify.prove.search.supremum import has_private_product
from dpverify.prove.theory import Theory


def roots(trace: Trace) -> list[Term]:
    """The terms that a proof may have to say something about."""
    found = [term for pair in leaves(trace.outcome) for term in pair]
    found += [x for draw in trace.draws for x in (draw.term, draw.place.reach)]
    found += [x for hazard in trace.hazards for x in (hazard.condition, hazard.place.reach)]
    return found + [x for loop in trace.loops for x in (loop.count, loop.last, loop.entry.reach)]


def _stage(symbol: Computed) -> Loop | int:
    """The outermost loop that it belongs to, or else its place in the run."""
    if isinstance(symbol, Choice) and isinstance(symbol.partner, Ranking):
        symbol = symbol.partner
    if isinstance(symbol, State | Ranking):
        return _outermost(symbol.loop)
    return _outermost(symbol.place.loop) if symbol.place.loop else symbol.place.order


def _outermost(loop: Loop) -> Loop:
    return (*loop.entry.loops, loop)[0]


def one_run_theory(theory: Theory) -> Theory:
    """Adds the invariants that hold whatever the coupling."""
    trace = theory.trace
    needed = set(ancestors(roots(trace)))
    for loops in _by_stage(trace).values():
        guesses = (x for loop in loops for x in candidates.of_one_run(trace, loop))
        theory = strengthened(theory, (x for x in guesses if x.subjects[0] in needed))
    return theory


def _by_stage(trace: Trace) -> dict[Loop | int, list[Loop]]:
    stages: dict[Loop | int, list[Loop]] = {}
    for loop in trace.loops:
        stages.setdefault(_outermost(loop), []).append(loop)
    return stages


def settled(base: Theory, coupling: Coupling, hints: Sequence[Invariant]) -> Theory:
    """The theory of the coupling, with as much shared as we can show to be."""
    trace = base.trace
    viewed = {member for view in coupling.views for member in view.members}
    symbols = [
        symbol
        for symbol in ancestors([*roots(trace), *coupling.shifts.values()])
        if isinstance(symbol, Computed) and not isinstance(symbol, Observation)
        if symbol not in viewed
        and not (isinstance(symbol, Draw) and symbol.distribution in ADDITIVE)
    ]
    stages: dict[Loop | int, list[Computed]] = {}
    for symbol in symbols:
        stages.setdefault(_stage(symbol), []).append(symbol)
    theory = Theory(
        trace, base.solver, replace(coupling, shared=frozenset(symbols)), base.invariants
    )
    loops = _by_stage(trace)
    for stage in sorted(stages, key=lambda x: x if isinstance(x, int) else x.entry.order):
        theory = _settled_stage(theory, stages[stage], loops.get(stage, []), hints)
    return theory


def _settled_stage(
    theory: Theory, symbols: list[Computed], loops: list[Loop], hints: Sequence[Invariant]
) -> Theory:
    while True:
        shared = [symbol for symbol in symbols if symbol in theory.coupling.shared]
        apart = [x for x in symbols if isinstance(x, State) and x not in theory.coupling.shared]
        exact = {x: found for x in apart if (found := relations.exact_distance(theory, x))}
        guesses = [x for state in apart for x in relations.of_both_runs(theory, state)]
        guesses += [x for s in apart if s not in exact for x in relations.plain(theory, s)]
        own_hints = [x for x in hints if x.loop in loops]
        careful = any(has_private_product(theory.following(x.loop, x.formula)) for x in own_hints)
        hoped = strengthened(theory, [*guesses, *exact.values(), *own_hints], careful)
        differing = _first_to_differ(hoped, shared, early=True)
        if not differing:
            hinted = {x for hint in hints if hint in hoped.invariants for x in hint.subjects}
            known = set(hoped.invariants)
            drifting = [
                x
                for x in apart
                if x.sort is not Sort.BOOL and x not in hinted
                if not known & {relations.keeps_distance(x), exact.get(x)}
            ]
            for loop in loops:
                own = [state for state in drifting if state.loop is loop]
                if any(candidates.searches_of(state) for state in own):
                    continue  # the runs' keys differ, so what they keep does not line up
                hoped = strengthened(
                    hoped, [x for s in own for x in relations.distance_bounds(hoped, s)]
                )
            differing = _first_to_differ(hoped, shared, early=False)
        if not differing:
            return hoped
        partners = {x.partner for x in differing if isinstance(x, Choice) and x.partner}
        coupling = replace(theory.coupling, shared=theory.coupling.shared - differing - partners)
        theory = Theory(theory.trace, theory.solver, coupling, theory.invariants)


def _first_to_differ(theory: Theory, shared: list[Computed], early: bool) -> set[Computed]:
    """Early ones start apart, or plainly take in a value that differs."""
    if early:
        states = [symbol for symbol in shared if isinstance(symbol, State)]
        plain = [x for x in states if x.sort is Sort.REAL and _reads_a_difference(theory, x)]
        return _failing(theory, states, 1) or _innermost(_failing(theory, plain))
    failing = _failing(theory, shared)
    states = [symbol for symbol in failing if isinstance(symbol, State)]
    numbers = {state for state in states if state.sort is not Sort.BOOL}
    first = min(failing, key=_settling, default=None)
    if first is not None and not isinstance(first, State):
        return {first}
    return _innermost(numbers or set(states))


def _settling(symbol: Computed) -> int:
    """Orders symbols by when their last input is made."""
    return max((x.data.bit for term in symbol.inputs() for x in term.applications), default=0)


def _innermost(states: set[Computed] | set[State]) -> set[Computed]:
    """Those of the loop that ends first."""
    first = min(states, key=_settling, default=None)
    return {
        x
        for x in states
        if isinstance(x, State) and isinstance(first, State) and x.loop is first.loop
    }


def _reads_a_difference(theory: Theory, state: State) -> bool:
    return theory.resolve(twin(state.next)) is not state.next


def _failing(
    theory: Theory, symbols: Iterable[Computed], duties: int | None = None
) -> set[Computed]:
    return {
        symbol
        for symbol in symbols
        if not all(theory.proves(duty.formula) for duty in list(sharing(symbol))[:duties])
    }
