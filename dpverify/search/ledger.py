"""What a pair of inputs spends at each noise call, as one run and its replay show.

The second run is given the noisy values of the first. If it then returns the same, the cost of
moving each draw bounds the loss along that run. Sparse vector overspends and is private, so a
ledger is only a lead, and an explanation of a witness that samples have certified.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from dpverify.api.mechanism import Claim
from dpverify.sample.recording.calls import Law
from dpverify.sample.recording.tape import Call, Site, are_twins
from dpverify.sample.recording.tracer import Trace, Tracer, gaps
from dpverify.sample.runner import Case
from dpverify.witness import LedgerLine


@dataclass(frozen=True)
class Ledger:
    lines: tuple[LedgerLine, ...]  # those that moved or have a fault
    # How far the outcome moved in spite of the replay; inf if its shape changed.
    unexplained: float
    first: Trace

    @property
    def spent(self) -> float:
        """As a multiple of the claim."""
        return sum(line.share for line in self.lines)


def ledger_of(tracer: Tracer, case: Case, claim: Claim, seconds: float) -> Ledger:
    """Raises NoOutcome."""
    first = tracer.trace(case, 0, seconds)
    second = tracer.trace(case, 1, seconds, replayed=first)
    twins: dict[Site, list[tuple[Call, Call]]] = defaultdict(list)
    matched = 0
    for one, other in zip(first.calls, second.calls, strict=False):
        if not are_twins(one, other):
            break
        twins[one.site].append((one, other))
        matched += 1
    lines = [line for site, calls in twins.items() if (line := _line(site, calls, claim))]
    for call in (*first.calls[matched:], *second.calls[matched:])[:1]:
        lines.append(LedgerLine(call.site.position, fault="draws differently on the two inputs"))
    unexplained = math.inf
    if first.template == second.template:
        unexplained = float(gaps(first.numbers, second.numbers).max(initial=0.0))
    return Ledger(tuple(lines), unexplained, first)


def _line(site: Site, calls: list[tuple[Call, Call]], claim: Claim) -> LedgerLine | None:
    sides = [*zip(*calls, strict=True)]
    scales, others = (np.concatenate([call.scale for call in side], axis=None) for side in sides)
    for place in np.flatnonzero(gaps(scales, others) > 1e-9 * scales)[:1]:
        sizes = f"{scales[place]:.3g} and {others[place]:.3g}"
        return LedgerLine(site.position, fault=f"has the scales {sizes} on the two inputs")
    if site.law is Law.CHANCES:
        moves = np.concatenate([gaps(a.centre, b.centre).max(axis=0) for a, b in calls], axis=None)
        scales = np.ones(len(moves))
    else:
        moves = gaps(*(np.concatenate([c.centre for c in side], axis=None) for side in sides))
    moves, scales = moves[moves > 0], scales[moves > 0]
    if not len(moves):
        return None
    power = 2 if site.law is Law.GAUSSIAN else 1
    with np.errstate(all="ignore"):
        moved = float(np.linalg.norm(moves, power))
        in_scales = np.linalg.norm(moves / scales, power)
        scale = moved / in_scales if moved < math.inf else scales.min()
        allowed = _allowed(claim, site.law)
        share = (in_scales / allowed) ** (2 if power == 2 or claim.epsilon is None else 1)
    return LedgerLine(site.position, moved, float(scale * allowed), float(share))


@cache
def _allowed(claim: Claim, law: Law) -> float:
    """The move, in scales, that would use up the whole claim."""
    limits = [] if claim.rho is None else [math.sqrt(2 * max(claim.rho, 0))]
    if claim.epsilon is not None:
        limits.append(_normal_move(claim) if law is Law.GAUSSIAN else claim.epsilon)
    return min(limits)


def _normal_move(claim: Claim) -> float:
    epsilon, below = min(claim.epsilon or 0.0, 500), NormalDist().cdf
    deltas = (
        (move, below(move / 2 - epsilon / move), below(-move / 2 - epsilon / move))
        for move in np.geomspace(50, 1e-5, 4000).tolist()
    )
    within = (move for move, near, far in deltas if near - math.exp(epsilon) * far < claim.delta)
    return next(within, 0.0) if claim.delta else 0.0
