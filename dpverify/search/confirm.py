"""Holds a model of the function, such as the lanes, against the function itself."""

from __future__ import annotations

import time
from collections.abc import Sequence

from numpy.random import Generator

from dpverify.api.mechanism import Mechanism
from dpverify.events.nodes import Event
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case, Runner
from dpverify.search.certify import probability_lower, probability_upper
from dpverify.search.trials import tally

DOUBT = 1e-7  # the chance that one bound wrongs a true model, which only costs time
ENOUGH_HITS = 60
MAX_RUNS = 4096
SECONDS = 0.15


def function_agrees(
    mechanism: Mechanism,
    case: Case,
    event: Event,
    chances: Sequence[tuple[float, float]],
    rng: Generator,
) -> bool:
    """Whether a short run of the real function fits these ranges for the event on each input."""
    runner, started = Runner(mechanism), time.monotonic()
    counts, runs, more = [0, 0], 0, 16
    while runs < MAX_RUNS and runs * chances[0][0] < ENOUGH_HITS:
        try:
            hits = tally(runner, rng, started + 20 * SECONDS, case, event, more)
        except NoOutcome:
            return False
        counts, runs = [counts[0] + hits[0], counts[1] + hits[1]], runs + more
        more = runs
        if time.monotonic() - started > SECONDS / 2:
            break
    return all(
        low <= most and least <= high
        for count, (low, high) in zip(counts, chances, strict=True)
        for least, most in [chance_range(count, runs)]
    )


def chance_range(count: int, runs: int) -> tuple[float, float]:
    return probability_lower(count, runs, DOUBT), probability_upper(count, runs, DOUBT)
