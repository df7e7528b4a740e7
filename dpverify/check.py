"""Runs the engines in order. This is the only place that decides a verdict."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.evidence.files import Saved
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.position import Position
from dpverify.proofs import Lead, NoProof, Proof
from dpverify.results import Remark, Result, Searched, Verdict, Violation
from dpverify.running.blame import Failure, failure_from
from dpverify.running.tasks import GRACE, Ending, Reporter, run_function
from dpverify.running.workers import Link, Worker
from dpverify.settings import Settings
from dpverify.sources import claim_text
from dpverify.witness import Witness

if TYPE_CHECKING:
    from dpverify.floats.rounding import FloatingPointPass

ENGINES = (
    *("dpverify.lang.lower", "dpverify.prove.prover", "dpverify.search.run"),
    *("dpverify.floats.rounding", "scipy.special"),
)
PROVER_SHARE = 0.5  # of the budget
PROVER_GRACE = 0.25  # seconds
LEAST_SEARCH = 0.1  # seconds
SECOND_OPINION = 0.5  # seconds of search, once a pass has found a leak
GROWTH_SECONDS = 2.0
PASS_ALPHA = 0.2  # of alpha, for floating point and again for timing
FLOATS_SHARE = 0.12  # of the budget, beyond the least number of runs
LEAD_SHARE = 0.75  # of what is left, to certify a leak in a slow function
TIMING_SHARE = 0.5  # of what is left, unless there is a proof
# The least runs of the floating-point pass may take this long, however small the budget.
LEAST_AFTER_PROOF, LEAST_WITHOUT_PROOF = 5.0, 1.5  # seconds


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
    leads, found = _proved(mechanism, program, settings, found)

    if saved and settings.only != "prove":
        reporter.stage("replaying", found)
        settings = replace(settings, alpha=settings.alpha / 2)  # the other half is spent here
        found = _retried(mechanism, program, saved, settings, reporter, found)

    if not found.violations and settings.only != "prove":
        found = _Hunt(mechanism, program, settings, reporter, deadline).run(leads, found)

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
    found = _replayed(mechanism, program, saved, settings, reporter, found)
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
    return (), _engine_failed(found, "the prover", Failure("it gave no answer"))


def _prove(
    mechanism: Mechanism, program: Program, settings: Settings, seconds: float, link: Link
) -> Proof | NoProof:
    from dpverify.prove.prover import prove

    started = time.monotonic()
    answer = prove(mechanism, program, settings.pinned, seconds)
    link.publish(time.monotonic() - started)
    return answer


@dataclass(frozen=True)
class _Hunt:
    """Shares the rest of the budget, and alpha, between the search and the two passes."""

    mechanism: Mechanism
    program: Program | None
    settings: Settings
    reporter: Reporter
    deadline: float

    def run(self, leads: tuple[Lead, ...], found: Result) -> Result:
        from dpverify.floats.rounding import FloatingPointPass

        mechanism, is_proved = self.mechanism, found.proof is not None
        floats = None
        if mechanism.floating_point:
            share = self._share(PASS_ALPHA, self._left)
            progress = self.reporter.progress
            floats = FloatingPointPass(mechanism, self.program, share, is_proved, progress)
        # With no proof and no noise added by hand, the likelier fault is the algorithm's.
        is_first = floats is not None and (is_proved or floats.may_join)
        if floats and is_first:
            found = self._least_floats(floats, found)
        if mechanism.timing and not found.violations:
            found = self._timing(found)
        if not is_proved:
            found = self._search(leads, found)
        if floats and not is_first and not found.violations:
            found = self._least_floats(floats, found)
        if floats and found.floating_point == "clean" and not found.violations:
            found = self._further_floats(floats, found)
        return found

    @property
    def _left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def _kept_for_floats(self) -> float:
        return FLOATS_SHARE * self.settings.seconds * self.mechanism.floating_point

    def _share(self, alpha: float, seconds: float) -> Settings:
        seconds = max(seconds, LEAST_SEARCH)
        return replace(self.settings, alpha=alpha * self.settings.alpha, seconds=seconds)

    def _least_floats(self, floats: FloatingPointPass, found: Result) -> Result:
        from dpverify.sample.limits import OutOfTime

        if found.proof is None:
            seconds = max(self._left / 4, LEAST_WITHOUT_PROOF)
        else:
            seconds = max(self._left, LEAST_AFTER_PROOF)
        self.reporter.stage("testing floating point", found)
        self.reporter.allow(max(seconds, self._left) + GRACE)
        try:
            witness = floats.least(seconds, with_a_lead=LEAD_SHARE * self._left)
        except OutOfTime:
            note = "the floating-point pass ran out of time; --seconds gives it more"
            return _noted(replace(found, cut_short=True), note)
        finally:
            self.reporter.allow(max(self._left, SECOND_OPINION) + GRACE)
        return self._with(witness, floats.bench.notes, replace(found, floating_point="clean"))

    def _further_floats(self, floats: FloatingPointPass, found: Result) -> Result:
        if not floats.wants_more:
            return found
        self.reporter.stage("testing floating point", found)
        witness = floats.further(min(self._left, self._kept_for_floats))
        return self._with(witness, floats.bench.notes, found)

    def _timing(self, found: Result) -> Result:
        from dpverify.floats.timing import TimingPass

        self.reporter.stage("timing", found)
        seconds = (self._left - self._kept_for_floats) * (1 if found.proof else TIMING_SHARE)
        share = self._share(PASS_ALPHA, seconds)
        timing = TimingPass(self.mechanism, self.program, share, self.reporter.progress)
        witness = timing.run()
        found = replace(found, searched=Searched(timing.bench.runs, timing.bench.pairs))
        return self._with(witness, timing.bench.notes, found)

    def _search(self, leads: tuple[Lead, ...], found: Result) -> Result:
        from dpverify.floats.cases import is_strained
        from dpverify.search.run import search

        self.reporter.stage("searching", found)
        mechanism, leaks = self.mechanism, found.violations
        # A pass that has run out of time once gets no more.
        kept = 0.0 if found.cut_short and found.left_subset else self._kept_for_floats
        seconds = min(self._left, SECOND_OPINION) if leaks else self._left - kept
        share = self._share(1 - PASS_ALPHA * (mechanism.floating_point + mechanism.timing), seconds)
        result = search(mechanism, self.program, share, leads, self.reporter.progress)
        if not leaks:
            highest = (
                Violation.of(result.highest) if result.highest and not result.witness else None
            )
            found = replace(
                found, searched=Searched(result.runs, result.pairs, highest, result.blind)
            )
            return self._with(result.witness, result.notes, found)

        # A pass cannot tell rounding from an algorithm that fails on ordinary numbers too.
        witness = result.witness
        if witness is None or witness.kind != "algorithm" or is_strained(witness.inputs):
            return found
        if leaks[0].kind == "timing" or leaks[0].example:  # a fault of its own
            found = _noted(found, f"it also has a {leaks[0].kind} leak: {leaks[0].event}")
        else:
            found = replace(found, floating_point="skipped")
        return self._with(witness, result.notes, replace(found, violations=()))

    def _with(self, witness: Witness | None, notes: Sequence[str], found: Result) -> Result:
        found = replace(found, notes=tuple(dict.fromkeys([*found.notes, *notes])))
        return _with_witness(self.mechanism, self.program, witness, self.reporter, found)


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
