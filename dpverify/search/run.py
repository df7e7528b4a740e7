"""The search for a witness, from start to end."""

from __future__ import annotations

from collections.abc import Sequence

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.proofs import Lead
from dpverify.settings import Settings
from dpverify.witness import Progress, SearchResult


def search(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    leads: Sequence[Lead] = (),
    progress: Progress | None = None,
) -> SearchResult:
    """Looks for a certified violation for at most `settings.seconds`. Raises MechanismError."""
    raise NotImplementedError


def ensure_returns(mechanism: Mechanism, settings: Settings) -> None:
    """Raises MechanismError if the mechanism raises on every input tried. Takes a few calls."""
    raise NotImplementedError
