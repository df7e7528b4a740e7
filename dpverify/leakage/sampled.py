"""Runs a function on its secrets, where its matrix cannot be worked out."""

from __future__ import annotations

import time
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from dpverify.errors import MechanismError
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.leakage.computed import ensure_returns
from dpverify.leakage.observations import from_blocks
from dpverify.leakage.samples import Samples
from dpverify.leakage.shannon import Floats
from dpverify.leakage.subject import Subject
from dpverify.outcomes import Block
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.lanes import Lanes
from dpverify.sample.limits import NoOutcome, OutOfTime, time_limit

_LEAST_RUNS, _RUNS_A_SECRET, _MOST_RUNS = 200_000, 200, 1_000_000
_MOST_NUMBERS = 4_000_000  # in all the outcomes
_LEAST_TURNS, _MOST_TURNS = 256, 20_000  # secrets that a round runs
_LEAST_ON_LANES = 64  # runs a secret; fewer are quicker as calls


def draw_samples(
    subject: Subject, program: Program | None, prior: Floats, rng: Generator, deadline: float
) -> Samples:
    """Runs in rounds that double, until there are enough or the next would pass the deadline."""
    wanted = min(max(_LEAST_RUNS, _RUNS_A_SECRET * len(prior)), _MOST_RUNS)
    turns = min(len(prior) if np.ptp(prior) == 0 else max(len(prior), _LEAST_TURNS), _MOST_TURNS)
    secrets: list[int] = []
    blocks: list[Block] = []
    runs, each, started, is_short = 0, 1, time.monotonic(), False
    while runs < wanted:
        # One secret from each of so many equal slices of the prior.
        points = (np.arange(turns) + rng.random(turns)) / turns
        chosen = np.searchsorted(np.cumsum(prior)[:-1], points, side="right").tolist()
        try:
            found = _round(subject, program, chosen, each, rng, deadline)
        except NoOutcome as failure:
            if is_short := bool(runs and isinstance(failure, OutOfTime)):
                break
            advice = "; --seconds gives it more" * isinstance(failure, OutOfTime)
            position = failure.position or subject.declared.position
            raise MechanismError(f"it {failure}{advice}", position) from None
        secrets += [secret for secret, some in zip(chosen, found, strict=True) for _ in some]
        blocks += [block for some in found for block in some]
        runs += turns * each
        width = max(len(block.columns) for some in found for block in some)
        wanted = min(wanted, _MOST_NUMBERS // max(width, 1))
        each = max(1, min(2 * each, wanted // (8 * turns), (wanted - runs) // turns))
        now = time.monotonic()
        if is_short := runs < wanted and now + (now - started) * turns * each / runs > deadline:
            break
    ensure_returns(subject, [block.template for block in blocks])
    codes = np.repeat(secrets, [block.count for block in blocks])
    notes = ("The runs were cut short; --seconds allows more.",) * is_short
    return Samples(tuple(subject.secrets), codes, *from_blocks(blocks), notes=notes)


def _round(
    subject: Subject,
    program: Program | None,
    secrets: list[int],
    each: int,
    rng: Generator,
    deadline: float,
) -> list[list[Block]]:
    sides = [subject.arguments(secret) for secret in secrets]
    with time_limit(deadline, subject.declared.position.file):
        if program is not None and each >= _LEAST_ON_LANES:
            with suppress(OutsideSubset):
                lanes = Lanes(program)
                return [lanes.sample(arguments, each, rng) for arguments in sides]
        return BlackBox(subject.declared).sample_each(sides, each, rng, deadline)
