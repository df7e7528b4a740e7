"""Proposes shifts for the additive draws, from how the program uses each.

Holding every noisy value fixed is plain composition. Two other moves pay less. Where many values
are compared with one noisy bar, move the bar so that misses stay misses, and pay for the hits.
Where only a winner is kept, raise the winner as far as any other can rise, and pay for it alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from dpverify.api.distributions import ADDITIVE
from dpverify.prove.coupling import Invariant, Tail, move
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.terms import ZERO, Op, Term, subterms
from dpverify.prove.model.ancestry import is_public, unsettled
from dpverify.prove.model.trace import Draw, Observation, Trace
from dpverify.prove.search.sharing import roots


@dataclass(frozen=True)
class Proposal:
    shifts: dict[Draw, Term]
    hints: tuple[Invariant, ...] = ()
    words: dict[Draw, tuple[str, Term]] = field(default_factory=dict)  # a kind of move, and how far
    tails: tuple[Tail, ...] = ()

    def __or__(self, other: Proposal) -> Proposal:
        shifts, words = self.shifts | other.shifts, self.words | other.words
        return Proposal(shifts, self.hints + other.hints, words, self.tails + other.tails)

    @property
    def is_causal(self) -> bool:
        ahead = (x for draw, k in self.shifts.items() for x in unsettled(k, draw.place))
        return all(isinstance(x.data, Observation) for x in ahead)


def is_noise(term: Term) -> bool:
    return (
        term.op is Op.APPLY and isinstance(term.data, Draw) and term.data.distribution in ADDITIVE
    )


def slope(term: Term, x: Term) -> Term | None:
    """The public factor of `x` in the term, if the term is linear in it."""
    if (factor := _factor(term, x)) is ZERO or not is_public(factor):
        return None
    return None if x in a.sub(term, a.mul(factor, x)).applications else factor


def _factor(term: Term, x: Term) -> Term:
    parts = []
    for monomial, size in a.monomials(term).items() if term.mask & x.mask else ():
        if (atoms := a.factors(monomial)).get(x) == 1:
            parts.append((a.product({**atoms, x: 0}), size))
        elif monomial.op is Op.ITE and is_public(condition := monomial.args[0]):
            parts.append((a.ite(condition, *(_factor(y, x) for y in monomial.args[1:])), size))
    return a.combine(parts)


def noises_in(term: Term) -> Iterator[tuple[Term, Term]]:
    """The draws that the term is linear in, each with its factor; the latest first."""
    noises = sorted(filter(is_noise, term.applications), key=lambda x: -x.data.place.order)
    yield from ((x, factor) for x in noises if (factor := slope(term, x)) is not None)


def moving(term: Term, noise: Term, factor: Term, distance: Term) -> Term:
    """The shift of `noise` that moves the term by `distance`."""
    return quotient(a.sub(distance, move(a.sub(term, a.mul(factor, noise)))), factor)


def holding(trace: Trace) -> Proposal:
    """Every noisy value is the same in both runs, also where the noise is added by hand."""
    shifts = {draw: ZERO for draw in trace.draws if draw.distribution in ADDITIVE}
    by_hand = sum(draw.bit for draw in shifts if move(draw.centre) is ZERO)
    inputs = [x for loop in trace.loops for state in loop.states for x in state.inputs()]
    inputs += [x for draw in trace.draws for x in draw.inputs()]
    inputs += [seen.excess for seen in trace.observations if seen.excess is not None]
    for term in subterms([*inputs, *roots(trace), *(loop.continues for loop in trace.loops)]):
        if term.op is Op.SUM and term.mask & by_hand and (found := next(noises_in(term), None)):
            (noise, factor), draw = found, found[0].data
            if noise is draw.term and shifts[draw] is ZERO:
                parts = a.monomials(term).items()
                beside = a.combine((x, f) for x, f in parts if not unsettled(x, draw.place))
                if move(draw.centre) is ZERO:
                    shifts[draw] = a.neg(quotient(move(beside), factor))
    return Proposal(shifts)
