"""Tries the witnesses that earlier checks saved."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.evidence.files import Saved
from dpverify.lang.ir import Program
from dpverify.results import Result, Searched, Violation
from dpverify.running.tasks import Reporter
from dpverify.settings import Settings
from dpverify.stages.findings import with_witness


def retried(
    mechanism: Mechanism,
    program: Program | None,
    saved: Sequence[Saved],
    settings: Settings,
    reporter: Reporter,
    found: Result,
) -> Result:
    """Tries witnesses of earlier runs. One that fails, however it does, leaves no trace."""
    share = replace(
        settings, alpha=settings.alpha / len(saved), seconds=settings.seconds / (4 * len(saved))
    )
    for witness in saved:
        if found.proof is None or witness.kind != "algorithm":
            with suppress(MechanismError):
                tried = replayed(mechanism, program, witness, share, reporter, found)
                if tried.violations:
                    return tried.noted(f"this is the witness saved in {witness.path}")
    return found


def replayed(
    mechanism: Mechanism,
    program: Program | None,
    saved: Saved,
    settings: Settings,
    reporter: Reporter,
    found: Result,
) -> Result:
    from dpverify.evidence.replay import certify_again
    from dpverify.search.certify import refutes

    witness = certify_again(mechanism, program, saved, settings)
    if witness is None:
        return found.noted("today's claim does not cover the witness's inputs and parameters")
    if refutes(witness):
        return with_witness(mechanism, program, witness, reporter, found)
    return replace(found, searched=Searched(sum(witness.runs or ()), 1, Violation.of(witness)))
