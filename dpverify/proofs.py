"""What the prover hands back, as plain data that needs no Z3 to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dpverify.position import Position


@dataclass(frozen=True)
class LedgerEntry:
    position: Position
    cost: str  # a Python expression over the public parameters

    @property
    def line(self) -> int:
        return self.position.line


@dataclass(frozen=True)
class Proof:
    """A checked bound on the privacy loss, for all inputs and all allowed parameters."""

    cost: str
    measure: str  # "epsilon" or "rho": what `cost` and the ledger count
    ledger: tuple[LedgerEntry, ...]
    trusted: tuple[str, ...]  # what the proof takes on trust, a sentence each
    explanation: tuple[tuple[Position, str], ...]  # the proof in words, by line


@dataclass(frozen=True)
class Repair:
    """Scales with which the claim has been proved."""

    scales: tuple[tuple[Position, str], ...]


@dataclass(frozen=True)
class Lead:
    """Where a failed proof suggests looking. Nothing in it has been checked."""

    parameters: dict[str, Any]  # some or all of the public parameters
    inputs: tuple[dict[str, Any], dict[str, Any]] | None


@dataclass(frozen=True)
class NoProof:
    position: Position
    reason: str
    provable: Proof | None = None  # a cost that can be proved, though it is above the claim
    repair: Repair | None = None
    leads: tuple[Lead, ...] = ()
