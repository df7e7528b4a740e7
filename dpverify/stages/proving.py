"""Asks the prover, and does not let a slow failure keep a plain violation waiting."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.lang.ir import Program
from dpverify.proofs import Lead, NoProof, Proof
from dpverify.results import Result
from dpverify.running.blame import Failure
from dpverify.running.tasks import Reporter
from dpverify.running.workers import Link
from dpverify.settings import Settings
from dpverify.stages.findings import engine_failed, with_witness
from dpverify.stages.opening import prover_at_work

PROVER_SHARE = 0.5  # of the budget
SLOW = 1.2  # seconds, after which the search takes a first look beside the prover
FIRST_LOOK = 0.25  # of the budget


def proved(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    reporter: Reporter,
    found: Result,
) -> tuple[tuple[Lead, ...], Result]:
    """Adds the proof, or why there is none. The leads say where a failed proof would search."""
    seconds = settings.seconds * (1 if settings.only == "prove" else PROVER_SHARE)
    work = None
    if program is not None and settings.only != "search":
        work = partial(_prove, mechanism, program, settings, seconds)
    with prover_at_work(work, seconds, mechanism, settings, reporter) as prover:
        if prover is None or program is None:
            return (), found
        if settings.only is None and not prover.ends_within(SLOW):
            from dpverify.search.computed.hunt import computed_search

            brief = replace(settings, seconds=FIRST_LOOK * settings.seconds)
            witness = computed_search(mechanism, program, brief, ()).witness
            found = with_witness(mechanism, program, witness, reporter, found)
            if witness and not (prover.poll() and isinstance(prover.result(), NoProof)):
                return (), found
        answer = prover.result()

    match answer:
        case Proof() if mechanism.timing:
            return (), replace(found, proof=answer).noted("no proof covers running time")
        case Proof():
            return (), replace(found, proof=answer)
        case NoProof():
            no_proof, out_of_time = replace(answer, leads=()), prover.state >= 0.9 * seconds
            return answer.leads, replace(found, no_proof=no_proof, cut_short=out_of_time)
        case Failure(is_users=True):
            raise MechanismError(answer.message, answer.position)
        case Failure():
            return (), engine_failed(found, "the prover", answer)
    return (), engine_failed(found, "the prover", Failure("it gave no answer"))


def _prove(
    mechanism: Mechanism, program: Program, settings: Settings, seconds: float, link: Link
) -> Proof | NoProof:
    from dpverify.prove.prover import prove

    started = time.monotonic()
    answer = prove(mechanism, program, settings.pinned, seconds)
    link.publish(time.monotonic() - started)
    return answer
