"""Brackets a mechanism's true loss at its default parameters, from below and from above."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from dpverify.api.mechanism import Claim, Mechanism
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.position import Position
from dpverify.results import Remark, Violation, plain
from dpverify.running.blame import Failure, failure_from
from dpverify.running.tasks import Ending, Reporter, run_function
from dpverify.running.workers import Link
from dpverify.settings import Settings
from dpverify.stages.opening import lowered, prover_at_work
from dpverify.witness import Witness

if TYPE_CHECKING:
    from dpverify.search.candidates.cases import Candidates

ENGINES = ("dpverify.lang.lower", "dpverify.prove.prover", "dpverify.search.computed.audit")
PROVER_SHARE = 0.25  # of the budget
COMPUTED_SHARE = 0.75  # of what the prover leaves
LEAST_SAMPLING = 0.5  # seconds
PASS_ALPHA = 0.1  # of alpha, for floating point and timing
TIGHT = 0.99  # a lower bound this share of the upper one is not worth more time


@dataclass(frozen=True, repr=False)
class Audit:
    """The true epsilon, at the claim's delta, lies between the two bounds. `print` it."""

    name: str
    position: Position
    parameters: dict[str, Any] | None = None
    claim: Claim | None = None
    epsilon_lower: float = 0.0
    epsilon_upper: float | None = None
    rho_lower: float | None = None  # for a claim of rho alone
    witness: Violation | None = None
    growth: tuple[tuple[int, float], ...] = ()  # input lengths, and the loss certified at each
    profile: tuple[tuple[float, float], ...] = ()  # epsilons, and the least delta for each
    error: Remark | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def file(self) -> str:
        return self.position.file

    @property
    def line(self) -> int:
        return self.position.line

    def noted(self, note: str) -> Audit:
        return replace(self, notes=(*self.notes, note))

    def __repr__(self) -> str:
        from dpverify.report.audit_report import plain_text

        return plain_text(self)


def audit(
    function: object,
    *,
    seconds: float = Settings.seconds,
    alpha: float = Settings.alpha,
    seed: int = Settings.seed,
    jobs: int = Settings.jobs,
    cluster: str | None = None,
    memory: float = Settings.memory,
    pinned: dict[str, Any] | None = None,
) -> Audit:
    """The bounds for a function marked with `dp.mechanism`. It runs in a forked process."""
    settings = Settings(
        seconds=seconds,
        alpha=alpha,
        seed=seed,
        jobs=jobs,
        cluster=cluster,
        pinned=pinned or {},
        memory=memory,
    )
    mechanism, ending = run_function(function, measure, settings)
    return conclude(mechanism.name, mechanism.position, ending)


def measure(mechanism: Mechanism, settings: Settings, reporter: Reporter) -> Audit:
    """Finds the bounds, in a worker. Each stage leaves a draft, in case it is the last."""
    deadline = time.monotonic() + settings.seconds
    from dpverify.search.candidates.cases import Candidates

    found = Audit(mechanism.name, mechanism.position)
    reporter.stage("reading", found)
    program, found = _lowered(mechanism, found)
    parameters = Candidates(mechanism, program, settings.pinned).parameters.base
    settings = replace(settings, pinned=parameters)
    found = replace(found, parameters=plain(parameters), claim=mechanism.claim_at(parameters))

    reporter.stage("proving", found)
    found = _from_above(mechanism, program, settings, reporter, found)

    unsure = True
    if program is not None:
        reporter.stage("computing", found)
        seconds = (deadline - time.monotonic()) * COMPUTED_SHARE
        candidates = Candidates(mechanism, program, parameters)
        unsure, found = _computed(candidates, program, replace(settings, seconds=seconds), found)

    if mechanism.floating_point or mechanism.timing:
        reporter.stage("testing floating point", found)
        seconds = max(deadline - time.monotonic(), LEAST_SAMPLING)
        share = replace(settings, seconds=seconds, alpha=PASS_ALPHA * settings.alpha)
        settings = replace(settings, alpha=settings.alpha - share.alpha)
        found = _on_the_machine(mechanism, program, share, reporter, found)

    left = deadline - time.monotonic()
    ceiling = float("inf") if found.epsilon_upper is None else TIGHT * found.epsilon_upper
    if unsure and found.epsilon_lower < ceiling and (left > LEAST_SAMPLING or not found.witness):
        reporter.stage("sampling", found)
        settings = replace(settings, seconds=max(left, 0.1))
        found = _sampled(mechanism, program, settings, reporter, found)
    return found


def conclude(name: str, position: Position, ending: Ending[Audit]) -> Audit:
    """The audit of a worker, however it ended. Bounds found before a time-out still hold."""
    found, status = ending.value, ending.status
    if isinstance(found, Failure):
        failure, found = found, status.draft or Audit(name, position)
        if failure.timed_out and status.draft and not (failure.position and ending.stuck):
            found = found.noted(f"ran out of time while {status.stage}; --seconds gives it more")
        else:
            error = Remark(failure.position or position, failure.message)
            found = Audit(name, position, error=error)
    return replace(found, seconds=ending.seconds)


def _lowered(mechanism: Mechanism, found: Audit) -> tuple[Program | None, Audit]:
    program = lowered(mechanism)
    if isinstance(program, OutsideSubset):
        where = f"line {program.position.line} is outside the subset"
        return None, found.noted(f"nothing is proved or computed: {where}: {program.reason}")
    if isinstance(program, Failure):
        return None, found.noted(f"the front end failed: {program.message}")
    return program, found


def _from_above(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    reporter: Reporter,
    found: Audit,
) -> Audit:
    seconds, work = settings.seconds * PROVER_SHARE, None
    if program is not None and not mechanism.timing:
        work = partial(_prove, mechanism, program, dict(settings.pinned), seconds)
    with prover_at_work(work, seconds, mechanism, settings, reporter) as prover:
        answer = prover.result() if prover else None
    if isinstance(answer, Failure):
        return found.noted(f"no upper bound: the prover stopped: {answer.message}")
    return replace(found, epsilon_upper=answer)


def _prove(
    mechanism: Mechanism, program: Program, parameters: dict[str, Any], seconds: float, _: Link
) -> float | None:
    from dpverify.prove.prover import upper_bound

    return upper_bound(mechanism, program, parameters, seconds)


def _computed(
    candidates: Candidates, program: Program, settings: Settings, found: Audit
) -> tuple[bool, Audit]:
    """Also whether sampling may do better."""
    from dpverify.search.computed.audit import computed_audit
    from dpverify.search.computed.witness import Disagreement

    try:
        result = computed_audit(
            candidates, program, settings.seconds, settings.seed, found.epsilon_upper
        )
    except Disagreement as error:
        return True, found.noted(error.note)
    except Exception as error:
        return True, found.noted(f"the computed search failed: {failure_from(error).message}")
    found = replace(found, growth=result.growth, profile=result.profile)
    return result.partial, _raised_by(result.witness, found)


def _on_the_machine(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    reporter: Reporter,
    found: Audit,
) -> Audit:
    """What floating point or running time adds. That takes little time unless one of them leaks."""
    from dpverify.floats import run

    claimed, upper = found.claim.epsilon if found.claim else None, found.epsilon_upper
    is_proved = claimed is not None and upper is not None and upper <= claimed * (1 + 1e-9)
    result = run.audit(mechanism, program, settings, reporter.progress, is_proved)
    return _raised_by(result.highest, replace(found, notes=(*found.notes, *result.notes)))


def _sampled(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    reporter: Reporter,
    found: Audit,
) -> Audit:
    from dpverify.sample.runner import Case
    from dpverify.search import run
    from dpverify.search.certify import probability_lower, probability_upper
    from dpverify.search.computed.profile import delta_lower, epsilons_for

    starts = [Case(found.witness.inputs, dict(settings.pinned))] if found.witness else []
    result = run.audit(mechanism, program, settings, starts, reporter.progress)
    found = replace(found, notes=(*found.notes, *result.notes))
    witness = result.highest
    if witness and witness.claim.delta and witness.counts and witness.runs:
        # These are the two bounds behind the witness itself, so they spend no more alpha.
        likelier = probability_lower(witness.counts[0], witness.runs[0], settings.alpha / 2)
        rarer = probability_upper(witness.counts[1], witness.runs[1], settings.alpha / 2)
        known = dict(found.profile)
        profile = [
            (epsilon, max(known.get(epsilon, 0.0), delta_lower(epsilon, likelier, rarer)))
            for epsilon in epsilons_for(witness.claim)
        ]
        found = replace(found, profile=tuple(profile))
    return _raised_by(witness, found)


def _raised_by(witness: Witness | None, found: Audit) -> Audit:
    """The audit with this witness, if it certifies more than the one before."""
    if witness is None:
        return found
    if witness.claim.epsilon is None:
        if (witness.rho_lower or 0.0) <= (found.rho_lower or 0.0):
            return found
        return replace(found, rho_lower=witness.rho_lower, witness=Violation.of(witness))
    if witness.rho_lower is not None:  # the claim of epsilon held, and that of rho did not
        return replace(found, rho_lower=witness.rho_lower, witness=Violation.of(witness))
    lower = witness.epsilon_lower or 0.0
    if lower <= found.epsilon_lower:
        return found
    upper = found.epsilon_upper
    if upper is not None and lower > upper and witness.kind != "algorithm":
        upper = None  # the proof is about the real numbers
    return replace(found, epsilon_lower=lower, epsilon_upper=upper, witness=Violation.of(witness))
