"""The privacy profile: the least delta that goes with each epsilon."""

from __future__ import annotations

import math

from dpverify.api.mechanism import Claim

_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)  # of the claimed epsilon
_ROUNDING = 1e-12


def epsilons_for(claim: Claim) -> list[float]:
    return [share * min(claim.epsilon or 1.0, 300.0) for share in _SHARES]


def delta_lower(epsilon: float, likelier: float, rarer: float) -> float:
    """From a lower and an upper bound on the chances of one event."""
    return max(likelier * (1 - _ROUNDING) - math.exp(epsilon) * rarer, 0.0)
