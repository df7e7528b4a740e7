"""Decides whether counts refute a claim. All the rest of the search only makes proposals.

A look fixes its case, event, number of runs and share of alpha before it draws a sample. Each of
its two Clopper-Pearson bounds fails with at most half that share, and the shares sum to alpha.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from dpverify.api.mechanism import Claim, Mechanism
from dpverify.events.nodes import Event
from dpverify.sample.runner import Case
from dpverify.witness import Witness

SLACK = 1e-9
FLOATING_POINT_SLACK = 1e-3
ORDERS = 1 + np.geomspace(1e-3, 1e3, 121)

Kind: TypeAlias = Literal["algorithm", "floating-point", "timing"]
# Does so many fresh runs on each input of a case, and says how many fell in the event.
Tally: TypeAlias = Callable[[Case, Event, int], tuple[int, int]]


class Certifier:
    """The chance that any bound from one certifier is above the truth is at most `alpha`."""

    def __init__(self, mechanism: Mechanism, alpha: float, tally: Tally) -> None:
        self._mechanism = mechanism
        self._tally = tally
        self._left = alpha
        self._looks = 0

    def next_alpha(self) -> float:
        """What the next look spends by default. Look k gets 3 / ((k + 2) (k + 3)) of the whole."""
        return self._left / (self._looks + 4)

    def look(
        self, case: Case, event: Event, runs: int, kind: Kind = "algorithm", last: bool = False
    ) -> Witness:
        """The loss certified on `runs` fresh runs a side. Ask `refutes` if it breaks the claim.

        The `last` look spends all that is left. A look that raises has spent its share too.
        """
        return next(self.looks(case, event, [runs], kind, last))

    def looks(
        self, case: Case, event: Event, sizes: Sequence[int], kind: Kind, last: bool = False
    ) -> Iterator[Witness]:
        """One look, at a sample that grows to each of the sizes. They split its alpha evenly."""
        if not case.is_covered_by(self._mechanism):
            raise ValueError("the claim does not cover this case")
        alpha = self._left if last else self.next_alpha()
        self._left -= alpha
        self._looks += 1
        claim = self._mechanism.claim_at(case.parameters)
        counts = (0, 0)
        for before, runs in itertools.pairwise([0, *sizes]):
            more = self._tally(case, event, runs - before)
            counts = counts[0] + more[0], counts[1] + more[1]
            likelier = probability_lower(counts[0], runs, alpha / len(sizes) / 2)
            rarer = probability_upper(counts[1], runs, alpha / len(sizes) / 2)
            yield Witness(
                *(kind, case.inputs, case.parameters, claim, event.text(), "sampled"),
                *((counts[0] / runs, counts[1] / runs), counts, (runs, runs)),
                *losses(claim, likelier, rarer, kind),
                definition=event,
            )


def refutes(witness: Witness) -> bool:
    claim, kind = witness.claim, witness.kind
    return _exceeds(witness.epsilon_lower, claim.epsilon, kind) or _exceeds(
        witness.rho_lower, claim.rho, kind
    )


def losses(
    claim: Claim, likelier: float, rarer: float, kind: Kind = "algorithm"
) -> tuple[float | None, float | None, float | None]:
    """A witness's `epsilon_lower`, `rho_lower` and `order`, from bounds on the two chances."""
    excess = likelier - claim.delta * (1 + SLACK)
    epsilon = 0.0 if excess <= rarer else math.log(excess / rarer) if rarer else math.inf
    if claim.rho is None or _exceeds(epsilon, claim.epsilon, kind):
        return epsilon, None, None
    rho, order = rho_lower(likelier, rarer)
    if claim.epsilon is None or _exceeds(rho, claim.rho, kind):
        return None, rho, order
    return epsilon, None, None


def rho_lower(likelier: float, rarer: float) -> tuple[float, float]:
    """The least rho that allows these chances of one event, and the order that shows it.

    Whether the event happened is post-processing, so its Renyi divergence of order a is at most
    rho * a. That divergence only grows as the chances move apart, so bounds on them will do.
    """
    if likelier <= rarer or rarer == 0:
        return (0.0 if likelier <= rarer else math.inf), 2.0
    with np.errstate(divide="ignore"):
        inside = ORDERS * math.log(likelier) + (1 - ORDERS) * math.log(rarer)
        outside = ORDERS * np.log1p(-likelier) + (1 - ORDERS) * math.log1p(-rarer)
    rhos = np.logaddexp(inside, outside) / (ORDERS - 1) / ORDERS
    best = int(np.argmax(rhos))
    return max(float(rhos[best]), 0.0), float(ORDERS[best])


def probability_lower(count: int, runs: int, alpha: float) -> float:
    from scipy.special import betaincinv

    return float(betaincinv(count, runs - count + 1, alpha)) if count else 0.0


def probability_upper(count: int, runs: int, alpha: float) -> float:
    from scipy.special import betainccinv

    return float(betainccinv(count + 1, runs - count, alpha)) if count < runs else 1.0


def _exceeds(loss: float | None, claimed: float | None, kind: Kind) -> bool:
    if loss is None or claimed is None:
        return False
    slack = FLOATING_POINT_SLACK if kind == "floating-point" else SLACK
    return loss > max(claimed, 0.0) * (1 + slack) + SLACK
