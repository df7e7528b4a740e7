"""Does the search's sampling, here or in a pool, and keeps its accounts: seeds, runs and time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.random import Generator

from dpverify.api.mechanism import Mechanism
from dpverify.events.nodes import Event
from dpverify.lang.ir import Program
from dpverify.running.blame import failure_from
from dpverify.sample.jobs import Done, Job, done
from dpverify.sample.limits import NoOutcome, OutOfTime
from dpverify.sample.runner import Case, Runner
from dpverify.search.trials import tally
from dpverify.settings import Settings
from dpverify.witness import Progress

if TYPE_CHECKING:
    from dpverify.sample.pool import Pool

T = TypeVar("T")

# Starting processes takes half a second, and most searches are over by then.
POOL_AFTER, POOL_NEEDS = 0.4, 1.5  # seconds gone, and seconds left
LATE = 0.1  # seconds that an answer may take after its job's deadline
QUEUED = 2  # jobs a process, so that none waits for its next
PIECES = 4  # of a tally, a process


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
        self.last_tally = 0.0  # the seconds that it took
        self.width = 1  # how many jobs run at once
        self.notes: list[str] = []
        self._program, self._settings, self._progress = program, settings, progress
        self._seeds = np.random.SeedSequence(settings.seed)
        self._wants_pool = settings.jobs > 1 or settings.cluster is not None
        self._pool: Pool | None = None
        self._is_ready = False

    @property
    def runs(self) -> int:
        return self.runner.runs

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    def rng(self) -> Generator:
        """A generator that shares no stream with any other."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def stream(
        self, more: Callable[[], Job[T] | None], reserve: float = 0.0
    ) -> Iterator[tuple[Job[T], Done[T]]]:
        """Does jobs until there are no `more`. None runs into the last `reserve` seconds."""
        deadline = self.deadline - reserve
        pending: dict[Future[Any], Job[T]] = {}
        while True:
            if len(pending) < QUEUED * self.width and (job := more()):
                if future := self._submitted(job, deadline):
                    pending[future] = job
                else:
                    yield job, done(job, self.runner, self.rng(), deadline)
            elif pending:
                patience = max(deadline + LATE - time.monotonic(), 0) if self._pool else 0
                for future in wait(pending, patience, FIRST_COMPLETED).done or [*pending]:
                    job = pending.pop(future)
                    yield job, self._collected(job, future, deadline)
            else:
                return

    def do(self, jobs: Sequence[Job[T]]) -> list[Done[T]]:
        waiting = iter(jobs)
        results = dict(self.stream(lambda: next(waiting, None)))
        return [results[job] for job in jobs]

    def tally(self, case: Case, event: Event, runs: int) -> tuple[int, int]:
        """A `certify.Tally`. Raises NoOutcome."""
        pieces = (
            min(self.width * (1 if self.runner.on_lanes else PIECES), runs) if self.width > 1 else 1
        )
        sizes = [(runs + piece) // pieces for piece in range(pieces)]
        first, second, started = 0, 0, time.monotonic()
        for result in self.do([Job(tally, case, (event, size)) for size in sizes]):
            if isinstance(result.value, NoOutcome):
                raise result.value
            first, second = first + result.value[0], second + result.value[1]
        self.last_tally = time.monotonic() - started
        return first, second

    def runs_within(self, case: Case, event: Event, seconds: float) -> int:
        """The runs a side that fit in so many seconds, the time to find out included."""
        stop, runs, before = (
            time.monotonic() + seconds,
            256 if self.runner.on_lanes else 4,
            math.inf,
        )
        while True:
            self.tally(case, event, runs)
            fitting = runs * (stop - time.monotonic()) / self.last_tally
            # A tally has a fixed cost too, in messages or in the steps of the lanes.
            is_timed = self.last_tally > max(seconds / 100, 2 * before)
            if is_timed or fitting < 6 * runs:
                return max(int(fitting), 1)
            runs, before = 4 * runs, self.last_tally

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def close(self) -> None:
        """Ends the pool. Any further job is done here."""
        if self._pool:
            self._pool.close()
        self._pool, self._wants_pool, self.width = None, False, 1

    def _submitted(self, job: Job[T], deadline: float) -> Future[Any] | None:
        is_cluster = self._settings.cluster is not None
        is_worth_it = self.seconds - self.left > POOL_AFTER and self.left > POOL_NEEDS
        with self._pool_may_fail():
            if self._wants_pool and not self._pool and (is_cluster or is_worth_it):
                from dpverify.sample.pool import Pool

                program = self._program if self.runner.on_lanes else None
                self._pool = Pool(self.runner, program, self._settings, job.case)
            if self._pool and not self._is_ready:
                self._is_ready = self._pool.is_ready(self.left / 2 if is_cluster else 0)
            if self._pool and self._is_ready:
                self.width = self._pool.width
                return self._pool.submit(job, self.rng(), deadline)
        return None

    def _collected(self, job: Job[T], future: Future[Any], deadline: float) -> Done[T]:
        if self._pool and not future.done():
            return Done(OutOfTime(), 0.0)
        with self._pool_may_fail():
            if self._pool:
                result = self._pool.result(future)
                self._report()
                return result
        return done(job, self.runner, self.rng(), deadline)

    @contextmanager
    def _pool_may_fail(self) -> Iterator[None]:
        """A fault of the mechanism's own then shows again here, where it can be told properly."""
        try:
            yield
        except Exception as error:
            self.note(f"sampling went on in one process: {failure_from(error).message}")
            self.close()

    def _report(self) -> None:
        if self._progress is not None:
            self._progress(self.runs, self.pairs)
