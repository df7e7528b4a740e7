"""Looks for a proof of a mechanism's claim."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.proofs import NoProof, Proof


def prove(
    mechanism: Mechanism, program: Program, pinned: Mapping[str, Any], seconds: float
) -> Proof | NoProof:
    return NoProof(mechanism.position, "no proof rule applies")


def upper_bound(
    mechanism: Mechanism, program: Program, parameters: Mapping[str, Any], seconds: float
) -> float | None:
    return None
