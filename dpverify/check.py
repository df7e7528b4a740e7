"""Runs the engines in order. This is the only place that decides a verdict."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.evidence.files import Saved
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.position import Position
from dpverify.proofs import Lead, NoProof, Proof
from dpverify.results import Remark, Result, Searched, Verdict, Violation
from dpverify.running.blame import Failure, failure_from
from dpverify.running.tasks import Ending, Reporter, run_function
from dpverify.running.workers import Link, Worker
from dpverify.settings import Settings
from dpverify.sources import claim_text
from dpverify.witness import Witness

ENGINES = ("dpverify.lang.lower", "dpverify.prove.prover", "dpverify.search.run", "scipy.special")
PROVER_SHARE = 0.5  # of the budget
PROVER_GRACE = 0.25  # seconds
LEAST_SEARCH = 0.1  # seconds


def check(
    function: object,
    *,
    seconds: float = Settings.seconds,
    alpha: float = Settings.alpha,
    seed: int = Settings.seed,
    jobs: int = Settings.jobs,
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
    leads, found = _proved(mechanism, program, settings, found)

    if saved and settings.only != "prove":
        reporter.stage("replaying", found)
        settings = replace(settings, alpha=settings.alpha / 2)  # the other half is spent here
        found = _retried(mechanism, program, saved, settings, reporter, found)

    if found.proof is None and not found.violations and settings.only != "prove":
        reporter.stage("searching", found)
        left = replace(settings, seconds=max(deadline - time.monotonic(), LEAST_SEARCH))
        found = _searched(mechanism, program, left, leads, reporter, found)

    return replace(found, verdict=_verdict(mechanism, found))


def examine_saved(
    saved: Saved, mechanism: Mechanism, settings: Settings, reporter: Reporter
) -> Result:
    """Tries one saved witness and nothing else, in a worker."""
    program, found = _lowered(mechanism, reporter)
    reporter.stage("replaying", found)
    from dpverify.search.run import ensure_returns

    ensure_returns(mechanism, settings)
    found = replace(found, left_subset=None)
    found = _replayed(mechanism, program, saved, settings, reporter, found)
    return replace(found, verdict=_verdict(mechanism, found))


def _verdict(mechanism: Mechanism, found: Result) -> Verdict:
    if found.violations:
        return "violated"
    return "proved" if found.proof is not None and not mechanism.timing else "unproved"


def conclude(name: str, position: Position, ending: Ending[Result]) -> Result:
    """The result of a worker, however it ended. One that did not finish has proved nothing."""
    if isinstance(ending.value, Failure):
        result = _unfinished(ending.status.draft or Result(name, position), ending.value, ending)
    else:
        result = ending.value
    if printed := ending.printed.strip():
        first = printed.splitlines()[0][:60]
        result = _noted(
            result, f"it prints ({first!r}); what is printed is hidden, and not checked"
        )
    return replace(result, seconds=ending.seconds)


def _unfinished(draft: Result, failure: Failure, ending: Ending[Result]) -> Result:
    status = ending.status
    draft = replace(draft, cut_short=True)
    if draft.violations:
        return _noted(replace(draft, verdict="violated"), f"{status.stage}: {failure.message}")
    if failure.timed_out and not (failure.position and ending.stuck) and status.draft:
        searched = Searched(status.runs, status.pairs) if status.runs else draft.searched
        draft = replace(draft, verdict="unproved", searched=searched)
        return _noted(draft, f"ran out of time while {status.stage}; --seconds gives it more")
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
    from dpverify.lang.lower import lower

    try:
        return lower(mechanism.function), found
    except OutsideSubset as outside:
        return None, replace(found, left_subset=Remark(outside.position, outside.reason))
    except Exception as error:
        return None, _engine_failed(found, "the front end", failure_from(error))


def _proved(
    mechanism: Mechanism, program: Program | None, settings: Settings, found: Result
) -> tuple[tuple[Lead, ...], Result]:
    """Z3 gets a worker of its own, so that the search still runs if it hangs or crashes."""
    seconds = settings.seconds * (1 if settings.only == "prove" else PROVER_SHARE)
    prover = None
    if program is not None and settings.only != "search":
        work = partial(_prove, mechanism, program, settings, seconds)
        prover = Worker(work, seconds + PROVER_GRACE)
    with prover or nullcontext():
        from dpverify.search.run import ensure_returns  # loads while the prover works

        # A function that always raises is private, and of no use.
        ensure_returns(mechanism, settings)
        if prover is None:
            return (), found
        answer = prover.result()

    match answer:
        case Proof() if mechanism.timing:
            return (), _noted(replace(found, proof=answer), "no proof covers running time")
        case Proof():
            return (), replace(found, proof=answer)
        case NoProof():
            no_proof, out_of_time = replace(answer, leads=()), prover.state >= 0.9 * seconds
            return answer.leads, replace(found, no_proof=no_proof, cut_short=out_of_time)
        case Failure(is_users=True):
            raise MechanismError(answer.message, answer.position)
        case Failure():
            return (), _engine_failed(found, "the prover", answer)


def _prove(
    mechanism: Mechanism, program: Program, settings: Settings, seconds: float, link: Link
) -> Proof | NoProof:
    from dpverify.prove.prover import prove

    started = time.monotonic()
    answer = prove(mechanism, program, settings.pinned, seconds)
    link.publish(time.monotonic() - started)
    return answer


def _searched(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    leads: tuple[Lead, ...],
    reporter: Reporter,
    found: Result,
) -> Result:
    from dpverify.search.run import search

    result = search(mechanism, program, settings, leads, reporter.progress)
    highest = Violation.of(result.highest) if result.highest and not result.witness else None
    searched = Searched(result.runs, result.pairs, highest)
    found = replace(found, searched=searched, notes=(*found.notes, *result.notes))
    return _with_witness(mechanism, program, result.witness, reporter, found)


def _retried(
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
                tried = _replayed(mechanism, program, witness, share, reporter, found)
                if tried.violations:
                    return _noted(tried, f"this is the witness saved in {witness.path}")
    return found


def _replayed(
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
        return _noted(found, "today's claim does not cover the witness's inputs and parameters")
    if refutes(witness):
        return _with_witness(mechanism, program, witness, reporter, found)
    return replace(found, searched=Searched(sum(witness.runs or ()), 1, Violation.of(witness)))


def _with_witness(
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


def _engine_failed(found: Result, engine: str, failure: Failure) -> Result:
    text = failure.message if failure.timed_out else f"failed: {failure.message}"
    return _noted(replace(found, cut_short=True), f"{engine} {text}")


def _noted(result: Result, note: str) -> Result:
    return replace(result, notes=(*result.notes, note))
