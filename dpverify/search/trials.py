"""The units of work. Each takes plain data and a seed, so any process can do it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.random import Generator

from dpverify.api.mechanism import Claim
from dpverify.events.nodes import Event
from dpverify.events.table import Table
from dpverify.outcomes import Block, Raised
from dpverify.sample.runner import Case, Runner, Samples
from dpverify.search.learn.contrast import CAUTION, Proposal
from dpverify.search.learn.propose import propose
from dpverify.search.rating import rating

HELD_NUMBERS = 1 << 21  # a side: learning keeps a few copies, and memory must not grow with runs
HELD_TEMPLATES = 4096
SHORTLIST = 16
LEAST_TO_SPLIT = 90  # runs a side: fewer are all needed for learning


@dataclasses.dataclass(frozen=True)
class Study:
    best: Proposal
    errors: frozenset[str]  # the types of the exceptions that were raised


def study(
    runner: Runner,
    rng: Generator,
    deadline: float,
    case: Case,
    runs: int,
    known: Proposal | None = None,
    enough: float = math.inf,
) -> Study:
    """The best event for a case. It is learned on some of the runs, and rated on the others."""
    claim = runner.mechanism.claim_at(case.parameters)
    held: Samples = [], []
    for chunk in runner.chunks(case, runs if runs < LEAST_TO_SPLIT else runs // 2, rng, deadline):
        for side, blocks in zip(held, chunk, strict=True):
            side += blocks
        if max(map(_numbers, held)) > HELD_NUMBERS or len(held[0]) > HELD_TEMPLATES:
            break
    templates = [block.template for block in (*held[0], *held[1])]
    errors = frozenset(template.type for template in templates if isinstance(template, Raised))
    learned = sum(block.count for block in held[0])
    left = runs - learned
    cautions = (
        [CAUTION, 0.8 * CAUTION * (learned / left) ** 0.5] if left > 2 * learned else [CAUTION]
    )
    proposals = propose(held, claim, rng, cautions, fitted=left > 0)
    events = [known.event] if known else []
    if left:
        del held
        proposals.sort(key=lambda proposal: -_rated(proposal, claim, 1.0))
        events = [*dict.fromkeys([*events, *(p.event for p in proposals)])][:SHORTLIST]
        proposals = _counted(events, runner.chunks(case, left, rng, deadline), left, claim)
    else:
        proposals += _counted(events, [held], learned, claim)
    return Study(_most_readable(proposals, enough), errors)


def tally(
    runner: Runner, rng: Generator, deadline: float, case: Case, event: Event, runs: int
) -> tuple[int, int]:
    """How many of `runs` fresh runs on each input fall in the event."""
    first = second = 0
    for chunk in runner.chunks(case, runs, rng, deadline):
        first += event.count(chunk[0])
        second += event.count(chunk[1])
    return first, second


def _numbers(blocks: list[Block]) -> int:
    """The size of the table that these blocks make."""
    if not any(isinstance(column, np.ndarray) for block in blocks for column in block.columns):
        return 0
    return sum(block.count for block in blocks) * (max(len(b.columns) for b in blocks) + 3)


def _counted(
    events: Sequence[Event], chunks: Iterable[Samples], runs: int, claim: Claim
) -> list[Proposal]:
    totals = np.zeros((2, len(events)), int)
    for chunk in chunks:
        for total, table in zip(totals, map(Table.of, chunk), strict=True):
            with np.errstate(all="ignore"):
                total += np.array([table.count(event.holds(table)) for event in events], int)
    ratings = rating(claim, totals.max(axis=0), totals.min(axis=0), runs, CAUTION).tolist()
    return [
        Proposal(event, second > first, (max(first, second), min(first, second)), runs, rated)
        for event, (first, second), rated in zip(events, totals.T.tolist(), ratings, strict=True)
    ]


def _rated(proposal: Proposal, claim: Claim, caution: float) -> float:
    return float(rating(claim, *proposal.counts, proposal.runs, caution))


def _most_readable(proposals: list[Proposal], enough: float) -> Proposal:
    """The best, unless a shorter one is all but as good, or has a rating of `enough`."""
    best = max(proposal.rating for proposal in proposals)
    enough = min(enough, best - 0.002 * abs(best))
    return min((p for p in proposals if p.rating >= enough), key=lambda p: len(p.event.text()))
