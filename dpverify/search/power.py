"""How large a violation a search that found none could have missed. These are estimates."""

from __future__ import annotations

import math

from dpverify.api.mechanism import Claim
from dpverify.search.certify import losses, probability_lower, probability_upper
from dpverify.search.rating import rating
from dpverify.witness import BlindSpot

CHANCE = 0.5  # of the event on its likelier input, as of the best event for Laplace noise
NOTICED = 0.07  # counts this unlikely under the claim get a pair more runs
LUCK = 1.0  # standard deviations by which each count may fall against us
LARGEST = 40.0


def blind_spot(claim: Claim, runs: int, budget: int, alpha: float) -> BlindSpot:
    """For a pair that had `runs` a side. A loss must stand out on those, and then be certified
    on the `budget` of runs a side that was there to spend on it."""
    rarer = min(_rarer(claim, runs, NOTICED), _rarer(claim, budget, alpha))
    epsilon, rho, _ = losses(claim, CHANCE, rarer)
    return BlindSpot(runs, (epsilon or rho or 0.0) if rarer else math.inf)


def _rarer(claim: Claim, runs: int, alpha: float) -> float:
    """The highest chance on the other input at which the counts break the claim; 0 if none."""
    likelier = probability_lower(int(runs * CHANCE - LUCK * runs**0.5 / 2), runs, alpha)

    def shows(log_ratio: float) -> bool:
        expected = runs * CHANCE * math.exp(-log_ratio)
        rarer = probability_upper(round(expected + LUCK * expected**0.5), runs, alpha)
        return bool(rating(claim, likelier, rarer, 1, 0.0) > 1)

    low, high = 0.0, LARGEST
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if shows(middle) else (middle, high)
    return CHANCE * math.exp(-high) if high < LARGEST else 0.0
