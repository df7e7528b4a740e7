"""Proposals that spend delta: a value with little behind it is seldom lifted over a high bar."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dpverify.prove.certificate.tails import SHARES
from dpverify.prove.coupling import Tail, alike, move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import Term
from dpverify.prove.model.trace import Draw
from dpverify.prove.search.potentials import pivots_of
from dpverify.prove.search.shifts import Proposal, noises_in
from dpverify.prove.theory import Theory


def threshold_proposals(theory: Theory, plain: Proposal, delta: Term) -> Iterator[Proposal]:
    """The theory is that of `plain`. Delta is split evenly among the draws that the inputs move."""
    tests = [seen.excess for seen in theory.trace.observations if seen.excess is not None]
    tested = dict.fromkeys(noise.data for test in tests for noise, _ in noises_in(test))
    draws = [draw for draw in tested if draw.distribution in SHARES]
    moved = [(draw, at) for draw in draws for at in _moved(theory, draw, plain.shifts[draw])]
    shifts = dict(plain.shifts)
    for draw in draws:
        in_both = a.and_(*draw.place.path, *map(twin, draw.place.path))
        shifts[draw] = a.ite(in_both, shifts[draw], move(draw.centre))

    def distance(draw: Draw) -> Term:
        odds = a.times(a.inverse(delta), len(moved) * SHARES[draw.distribution])
        return a.mul(draw.scale, a.log(odds))

    for side in (1, -1) if moved else ():
        tails = tuple(Tail(draw, at, side, distance(draw)) for draw, at in moved)
        yield replace(plain, shifts=shifts, tails=tails)


def _moved(theory: Theory, draw: Draw, shift: Term) -> list[tuple[Term, ...]]:
    if draw.place.loop is None:
        return [()]
    differs = a.not_(a.and_(a.eq(shift, move(draw.centre)), *map(alike, draw.place.path)))
    pivots = pivots_of(theory, draw.place.loop, differs) if len(draw.place.loops) == 1 else None
    return [(pivot,) for pivot in pivots or ()]
