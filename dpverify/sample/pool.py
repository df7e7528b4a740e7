"""Other processes that sample for a search: joblib's on this machine, or a Dask cluster's."""

from __future__ import annotations

import pickle
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any

import cloudpickle
from numpy.random import Generator

from dpverify.lang.ir import Program
from dpverify.running.cluster import connect
from dpverify.running.parcels import packed
from dpverify.sample.jobs import Done, Job
from dpverify.sample.remote import Answer, serve
from dpverify.sample.runner import Case, Runner
from dpverify.settings import Settings

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class EqualStreams(Exception):
    """Two processes drew the same numbers, so their samples cannot be counted together."""


class Pool:
    """Any exception from here means that the search must do without it."""

    def __init__(
        self, runner: Runner, program: Program | None, settings: Settings, probe: Case
    ) -> None:
        self._runner = runner
        self._streams: dict[str, str] = {}  # the process that each was seen in
        parcel = packed(runner.mechanism)
        self._cargo = pickle.dumps((parcel, cloudpickle.dumps((program, probe, settings.seconds))))
        self._client = connect(settings.cluster) if settings.cluster else None
        self._executor: Any
        if self._client is None:
            from joblib.externals.loky import ProcessPoolExecutor

            self.width = settings.jobs
            self._executor = ProcessPoolExecutor(
                self.width, initializer=serve, initargs=[self._cargo], env=_ONE_THREAD
            )
            self._warming = [self._executor.submit(serve, self._cargo)]
        else:
            workers = [*self._client.nthreads()]
            self.width = len(workers)
            self._executor = self._client.get_executor(pure=False)
            self._warming = [
                self._client.get_executor(pure=False, workers=[worker]).submit(serve, self._cargo)
                for worker in workers
            ]

    def is_ready(self, patience: float) -> bool:
        """Whether some process has imported the mechanism, or does within so many seconds."""
        warm = wait(self._warming, patience, FIRST_COMPLETED).done
        return bool([self._checked(future) for future in warm])

    def submit(self, job: Job[Any], rng: Generator, deadline: float) -> Future[Answer]:
        stop = time.time() + deadline - time.monotonic()  # the clock that machines share
        work = cloudpickle.dumps((job, rng, self._runner.on_lanes, stop))
        future: Future[Answer] = self._executor.submit(serve, self._cargo, work)
        return future

    def result(self, future: Future[Answer]) -> Done[Any]:
        answer = self._checked(future)
        assert answer.done is not None
        self._runner.runs += answer.runs
        return answer.done

    def close(self) -> None:
        with suppress(Exception):
            if self._client is None:
                self._executor.shutdown(wait=False, kill_workers=True)
            else:
                self._client.close(timeout=0.2)

    def _checked(self, future: Future[Answer]) -> Answer:
        answer = future.result()
        if (
            answer.stream
            and self._streams.setdefault(answer.stream, answer.process) != answer.process
        ):
            raise EqualStreams("two workers drew the same random numbers")
        return answer
