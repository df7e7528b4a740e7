"""Grows an intersection of simple tests, one at a time, for as long as its rating improves."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dpverify.events.nodes import Event, Not
from dpverify.search.learn.contrast import CAUTION, Contrast, Proposal
from dpverify.search.learn.cuts import Ranges
from dpverify.search.learn.features import Feature

MAX_STEPS = 8
KEPT_FEATURES = 8  # after the first step


def boxes(
    contrast: Contrast,
    features: Sequence[Feature],
    tests: Sequence[Event],
    caution: float = CAUTION,
) -> Iterator[Proposal]:
    """Each box is the one before it and one more test."""
    # What the best of so many tests would show by chance alone, in standard deviations.
    luck = math.sqrt(2 * math.log(60 * (len(features) + len(tests) + 1)))
    wary = caution * (1 + 0.08 * math.log(len(features) + len(tests) + 1))
    for step in range(MAX_STEPS):
        event, features = best_test(contrast, features, tests, wary)
        if event is None:
            return
        proposal = contrast.proposal(event, wary)
        if step:
            before = contrast.proposal(caution=wary)
            if proposal.rating <= before.rating or _surprise(proposal, before) < luck:
                return
        yield proposal
        contrast = contrast.restricted(event)


def _surprise(part: Proposal, whole: Proposal) -> float:
    """By how many standard deviations a part leans further to one input than the rest does."""
    inside, total = sum(part.counts), sum(whole.counts)
    share = whole.counts[part.swapped != whole.swapped] / max(total, 1)
    variance = share * (1 - share) * inside * (total - inside) / max(total - 1, 1)
    return (part.counts[0] - share * inside) / math.sqrt(variance) if variance else 0.0


def best_test(
    contrast: Contrast, features: Sequence[Feature], tests: Sequence[Event], caution: float
) -> tuple[Event | None, list[Feature]]:
    """The test with the best rating, and the features that came closest."""
    ranges = [Ranges(feature, contrast) for feature in features]
    counts = []
    for side, table in enumerate(contrast.tables):
        passed = np.array([table.count(test.holds(table)) for test in tests])
        counts.append(
            np.concatenate([passed, table.runs - passed, *(r.counts[side] for r in ranges)])
        )
    if not len(counts[0]):
        return None, []
    ratings = contrast.rate(counts[0], counts[1], caution)
    of_tests, *of_ranges = np.split(
        ratings, np.cumsum([2 * len(tests), *(len(r.counts[0]) for r in ranges)])[:-1]
    )
    tops = [part.max(initial=-np.inf) for part in of_ranges]
    order = sorted(range(len(ranges)), key=lambda place: -tops[place])
    closest = [features[place] for place in sorted(order[:KEPT_FEATURES])]
    for place in order[:2]:
        if tops[place] > of_tests.max(initial=-np.inf):
            event = ranges[place].event(int(of_ranges[place].argmax()), caution)
            if event is not None:
                return event, closest
    if not tests:
        return None, closest
    negated, best = divmod(int(of_tests.argmax()), len(tests))
    return Not(tests[best]) if negated else tests[best], closest
