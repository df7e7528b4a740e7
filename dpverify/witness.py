"""What the search hands back, as plain data that needs no SciPy or Hypothesis to read."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from dpverify.api.mechanism import Claim
from dpverify.position import Position

if TYPE_CHECKING:
    from dpverify.events.nodes import Event


@dataclass(frozen=True)
class Witness:
    """Two neighbouring inputs and an event that is too much likelier on the first."""

    kind: Literal["algorithm", "floating-point", "timing"]
    inputs: tuple[dict[str, Any], dict[str, Any]]  # plain lists, even for arrays and frames
    parameters: dict[str, Any]
    claim: Claim
    event: str  # Python-like text over `out`
    method: Literal["sampled", "computed"]
    probabilities: tuple[float, float]  # of the event on each input: observed, or computed
    counts: tuple[int, int] | None = None  # runs that fell in the event, if sampled
    runs: tuple[int, int] | None = None  # out of these
    epsilon_lower: float | None = None  # certified, at the claim's delta
    rho_lower: float | None = None  # set instead when it is the claim of rho that is broken
    order: float | None = None  # of the Renyi divergence behind `rho_lower`
    hint: str | None = None  # advice to the author, such as to annotate a parameter
    definition: Event | None = None  # the event as data

    @property
    def loss(self) -> float:
        """The certified epsilon or rho, whichever this witness is about."""
        return self.epsilon_lower or self.rho_lower or 0.0


@dataclass(frozen=True)
class LedgerLine:
    """What one noise call saw, in one run on each input of a pair."""

    position: Position
    moved: float | None = None  # the value that gets the noise, over all the draws of the line
    covers: float | None = None  # the move at which its scale would use up the whole claim
    share: float = math.inf  # of the claim
    fault: str | None = None  # why no cost can be given, as words that follow "line 14"


@dataclass(frozen=True)
class BlindSpot:
    """The largest loss that so many runs a side could miss, in an event of chance one half."""

    runs: int
    loss: float  # epsilon; rho for a claim of rho alone


@dataclass(frozen=True)
class SearchResult:
    witness: Witness | None  # a certified violation
    # The highest loss certified, whether or not it breaks the claim; None if none is above 0.
    highest: Witness | None = None
    runs: int = 0
    pairs: int = 0
    notes: tuple[str, ...] = ()  # a sentence each
    blind: tuple[BlindSpot, ...] = ()  # on the likeliest pair, and on any that was sampled


# Told the runs and the pairs tried so far, many times a second.
Progress: TypeAlias = Callable[[int, int], None]
