"""Does the search's sampling, and keeps its accounts: seeds, runs and time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.random import Generator

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case, Runner
from dpverify.search.events import Event
from dpverify.search.trials import tally
from dpverify.settings import Settings
from dpverify.witness import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Job(Generic[T]):
    work: Callable[..., T]  # takes a runner, a generator, a deadline and then `arguments`
    arguments: tuple[Any, ...]
    seconds: float = math.inf


@dataclass(frozen=True)
class Done(Generic[T]):
    value: T | NoOutcome
    seconds: float


class Bench:
    def __init__(
        self,
        mechanism: Mechanism,
        program: Program | None,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        self.mechanism = mechanism
        self.seconds = settings.seconds
        self.deadline = time.monotonic() + settings.seconds
        self.runner = Runner(mechanism, program, self._report)
        self.pairs = 0
        self.notes: list[str] = []
        self._progress = progress
        self._seeds = np.random.SeedSequence(settings.seed)

    @property
    def runs(self) -> int:
        return self.runner.runs

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def width(self) -> int:
        """How many jobs are worth handing over at once."""
        return 1

    def rng(self) -> Generator:
        """A generator that shares no stream with any other."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def do(self, jobs: Sequence[Job[T]]) -> list[Done[T]]:
        return [self.do_here(job) for job in jobs]

    def do_here(self, job: Job[T]) -> Done[T]:
        started = time.monotonic()
        deadline = min(self.deadline, started + job.seconds)
        value: T | NoOutcome
        try:
            value = job.work(self.runner, self.rng(), deadline, *job.arguments)
        except NoOutcome as failure:
            value = failure
        return Done(value, time.monotonic() - started)

    def tally(self, case: Case, event: Event, runs: int) -> tuple[int, int]:
        """A `certify.Tally`. Raises NoOutcome."""
        return tally(self.runner, self.rng(), self.deadline, case, event, runs)

    def runs_within(self, case: Case, event: Event, seconds: float) -> int:
        """The runs a side that fit in so many seconds, the time to find out included."""
        stop, runs = time.monotonic() + seconds, 4
        while True:
            started = time.monotonic()
            self.tally(case, event, runs)
            now = time.monotonic()
            if now - started > seconds / 40:
                return max(int(runs * (stop - now) / (now - started)), 1)
            runs *= 2

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _report(self) -> None:
        if self._progress is not None:
            self._progress(self.runs, self.pairs)
