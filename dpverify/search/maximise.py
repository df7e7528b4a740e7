"""Spends a budget on finding the case and the event on which a last look will certify most."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence

from dpverify.sample.jobs import Job
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates
from dpverify.search.guide import Guide
from dpverify.search.learn.contrast import Proposal
from dpverify.search.race import Contender, Race, first_runs
from dpverify.search.trials import study
from dpverify.search.widen import FACTOR, narrowed, widened

# The share of the budget that is left when each stage ends.
AFTER_SCOUTING = 0.9
AFTER_RACE = 0.52
AFTER_FINAL = 0.4
FAINT = 0.6  # a loss below this is worth widening
FINALISTS = 3  # from each race


def strongest(
    bench: Bench,
    candidates: Candidates,
    starts: Sequence[Case],
    keep: Callable[[Case], bool] | None,
) -> Contender | None:
    # The best event may be rare. With few runs a case, the race drops it for a common one.
    guide = Guide(bench, candidates, candidates.cases())
    runs = first_runs(bench, guide) * int(min(max(bench.seconds / 2, 2), 16))
    cases = itertools.chain(candidates.covered(starts), candidates.cases())
    race = Race(bench, candidates, cases, runs, keep=keep, guide=guide)
    race.run(AFTER_SCOUTING * bench.left)
    finalists: list[Contender] = []
    wide = widened(bench.mechanism, candidates.parameters.base)
    if wide is not None and all(map(_is_faint, race.leaders()[:1])):
        far = Candidates(wide, None, candidates.parameters.base)
        far_race = Race(bench, far, far.cases(), runs, keep=keep)
        far_race.run(AFTER_RACE * bench.seconds)
        for leader in far_race.leaders()[:FINALISTS]:
            for case in candidates.covered([narrowed(leader.case, bench.mechanism)]):
                expected = dataclasses.replace(leader.best, rating=leader.best.rating / FACTOR)
                finalists.append(dataclasses.replace(leader, case=case, best=expected))
    race.run(AFTER_RACE * bench.seconds)
    others = race.leaders()[: 1 if finalists else FINALISTS]
    return next(iter(_final(bench, finalists + others) or others), None)


def _better(expected: Proposal, seen: Proposal) -> Proposal:
    """A heat may be too short to see what the widened race saw, unless that was far from faint."""
    smooth = _loss(expected) < FACTOR * FAINT
    return expected if smooth and expected.rating > seen.rating else seen


def _loss(proposal: Proposal) -> float:
    return math.log((proposal.counts[0] + 1) / (proposal.counts[1] + 1))


def _is_faint(contender: Contender) -> bool:
    return _loss(contender.best) < FAINT or contender.best.rating <= 0


def _final(bench: Bench, finalists: list[Contender]) -> list[Contender]:
    """Gives each the same time, then the best two more of it. The best comes first."""
    results: list[Contender] = []
    for share in (0.5, 1.0):
        seconds = share * (bench.left - AFTER_FINAL * bench.seconds)
        each = seconds / math.ceil(max(len(finalists), 1) / bench.width)
        jobs = [
            Job(
                study,
                c.case,
                (max(int(c.runs * each / c.seconds), c.runs // 4, 4), c.best),
                2 * each,
            )
            for c in finalists
        ]
        heat = [
            Contender(
                c.case,
                c.claim,
                _better(c.best, done.value.best),
                c.rung,
                job.arguments[0],
                done.seconds,
            )
            for c, job, done in zip(finalists, jobs, bench.do(jobs), strict=True)
            if not isinstance(done.value, NoOutcome)
        ]
        results = sorted(heat, key=lambda contender: -contender.best.rating) or results
        finalists = results[:2]
    return results
