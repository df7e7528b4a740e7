"""Adds what an engine has found to the result."""

from __future__ import annotations

from dataclasses import replace

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.results import Result, Violation
from dpverify.running.blame import Failure
from dpverify.running.tasks import Reporter
from dpverify.witness import Witness


def with_witness(
    mechanism: Mechanism,
    program: Program | None,
    witness: Witness | None,
    reporter: Reporter,
    found: Result,
) -> Result:
    """Adds a certified violation. It stands even if there is no time left to illustrate it."""
    if witness is None:
        return found
    from dpverify.evidence.illustration import illustrated

    if witness.kind == "floating-point":
        found = replace(found, floating_point="violated")
    bare = replace(found, violations=(*found.violations, Violation.of(witness)))
    reporter.stage("illustrating", bare)
    return replace(found, violations=(*found.violations, illustrated(mechanism, program, witness)))


def engine_failed(found: Result, engine: str, failure: Failure) -> Result:
    text = failure.message if failure.timed_out else f"failed: {failure.message}"
    return replace(found, cut_short=True).noted(f"{engine} {text}")
