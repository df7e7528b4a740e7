"""Runs the engines in order. This is the only place that decides a verdict."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from dpverify.api.mechanism import Mechanism
from dpverify.evidence.files import Saved
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.position import Position
from dpverify.results import Remark, Result, Searched, Verdict
from dpverify.running.blame import Failure
from dpverify.running.tasks import Ending, Reporter, run_function
from dpverify.settings import Settings
from dpverify.sources import claim_text
from dpverify.stages.findings import engine_failed
from dpverify.stages.hunting import Hunt
from dpverify.stages.opening import lowered
from dpverify.stages.proving import proved
from dpverify.stages.replaying import replayed, retried

ENGINES = (
    *("dpverify.lang.lower", "dpverify.prove.prover", "dpverify.search.run"),
    *("dpverify.floats.rounding", "scipy.special"),
)
GROWTH_SECONDS = 2.0


def check(
    function: object,
    *,
    seconds: float = Settings.seconds,
    alpha: float = Settings.alpha,
    seed: int = Settings.seed,
    jobs: int = Settings.jobs,
    cluster: str | None = None,
    memory: float = Settings.memory,
    only: Literal["prove", "search"] | None = None,
    pinned: dict[str, Any] | None = None,
) -> Result:
    """The verdict on a function marked with `dp.mechanism`. It runs in a forked process."""
    settings = Settings(
        seconds=seconds,
        alpha=alpha,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        pinned=pinned or {},
        memory=memory,
        only=only,
    )
    mechanism, ending = run_function(function, examine, settings)
    return conclude(mechanism.name, mechanism.position, ending)


def examine(
    mechanism: Mechanism, settings: Settings, reporter: Reporter, saved: Sequence[Saved] = ()
) -> Result:
    """Gathers the evidence, in a worker. Each stage leaves a draft, in case it is the last."""
    deadline = time.monotonic() + settings.seconds
    program, found = _lowered(mechanism, reporter)

    reporter.stage("proving", found)
    leads, found = proved(mechanism, program, settings, reporter, found)

    if saved and not found.violations and settings.only != "prove":
        reporter.stage("replaying", found)
        settings = replace(settings, alpha=settings.alpha / 2)  # the other half is spent here
        found = retried(mechanism, program, saved, settings, reporter, found)

    if not found.violations and settings.only != "prove":
        found = Hunt(mechanism, program, settings, reporter, deadline).run(leads, found)

    if settings.growth and program and found.violations:
        from dpverify.evidence.illustration import growth_of

        reporter.stage("illustrating", found)
        seconds = min(GROWTH_SECONDS, deadline - time.monotonic())
        growth = growth_of(mechanism, program, found.violations[0], seconds, settings.seed)
        found = replace(found, growth=growth)

    return replace(found, verdict=_verdict(mechanism, settings, found))


def examine_saved(
    saved: Saved, mechanism: Mechanism, settings: Settings, reporter: Reporter
) -> Result:
    """Tries one saved witness and nothing else, in a worker."""
    program, found = _lowered(mechanism, reporter)
    reporter.stage("replaying", found)
    from dpverify.search.run import ensure_returns

    ensure_returns(mechanism, settings)
    found = replace(found, left_subset=None)
    found = replayed(mechanism, program, saved, settings, reporter, found)
    return replace(found, verdict=_verdict(mechanism, settings, found))


def _verdict(mechanism: Mechanism, settings: Settings, found: Result) -> Verdict:
    if found.violations:
        return "violated"
    owes_pass = mechanism.floating_point and settings.only != "prove"
    if found.proof is None or mechanism.timing or (owes_pass and found.floating_point != "clean"):
        return "unproved"
    return "proved"


def conclude(name: str, position: Position, ending: Ending[Result]) -> Result:
    """The result of a worker, however it ended. One that did not finish has proved nothing."""
    if isinstance(ending.value, Failure):
        result = _unfinished(ending.status.draft or Result(name, position), ending.value, ending)
    else:
        result = ending.value
    if printed := ending.printed.strip():
        first = printed.splitlines()[0][:60]
        result = result.noted(f"it prints ({first!r}); what is printed is hidden, and not checked")
    return replace(result, seconds=ending.seconds)


def _unfinished(draft: Result, failure: Failure, ending: Ending[Result]) -> Result:
    status = ending.status
    draft = replace(draft, cut_short=True)
    if draft.violations:
        return replace(draft, verdict="violated").noted(f"{status.stage}: {failure.message}")
    if failure.timed_out and not (failure.position and ending.stuck) and status.draft:
        searched = Searched(status.runs, status.pairs) if status.runs else draft.searched
        draft = replace(draft, verdict="unproved", searched=searched)
        return draft.noted(f"ran out of time while {status.stage}; --seconds gives it more")
    message = failure.message
    if failure.timed_out and status.draft:
        message = "did not return in time (the budget is --seconds)"
    elif status.draft and not failure.position and not failure.is_users:
        message = f"the check failed while {status.stage}: {message}"
    error = Remark(failure.position or draft.position, message)
    return replace(draft, verdict="error", error=error, proof=None, no_proof=None)


def _lowered(mechanism: Mechanism, reporter: Reporter) -> tuple[Program | None, Result]:
    found = Result(
        mechanism.name, mechanism.position, claim=claim_text(mechanism), needs_proof=mechanism.proof
    )
    reporter.stage("reading", found)
    program = lowered(mechanism)
    if isinstance(program, OutsideSubset):
        return None, replace(found, left_subset=Remark(program.position, program.reason))
    if isinstance(program, Failure):
        return None, engine_failed(found, "the front end", program)
    return program, found
