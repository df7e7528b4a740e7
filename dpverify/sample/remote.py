"""Does a job in a process of a pool or a cluster."""

from __future__ import annotations

import gc
import hashlib
import pickle
import random
import sys
import threading
import time
import uuid
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dpverify.running.parcels import unpacked
from dpverify.sample.jobs import Done, done
from dpverify.sample.runner import Case, Runner

PROBE_RUNS = 8  # a side

_PROCESS = uuid.uuid4().hex
# A job seeds the global generators, so threads take turns.
_TURN = threading.Lock()


@dataclass(frozen=True)
class Answer:
    done: Done[Any] | None
    runs: int
    process: str
    # Of the first outcomes, if they come from randomness that we cannot seed.
    stream: str | None


def serve(cargo: bytes, job: bytes | None = None) -> Answer:
    """Both come pickled: they may hold the user's classes, which must first be imported."""
    with _TURN:
        host = _host(cargo)
        hidden = {name: sys.modules[name] for name in host.modules if name in sys.modules}
        sys.modules.update(host.modules)
        try:
            return host.answer(job)
        finally:
            for name in host.modules:
                del sys.modules[name]
            sys.modules.update(hidden)


class _Host:
    def __init__(self, cargo: bytes) -> None:
        parcel, self._pickled = pickle.loads(cargo)
        others = _generators()  # a cluster may be doing other work
        self._mechanism, self.modules = unpacked(parcel)
        self._runners: dict[bool, Runner] = {}
        self._stream: str | None = None
        # One that a module seeds as it loads, or that was pickled, is the same in every process.
        for key, generator in _generators().items():
            if key not in others:
                _reseed(generator)

    def answer(self, job: bytes | None) -> Answer:
        if not self._runners:
            program, case, seconds = pickle.loads(self._pickled)
            self._runners = {False: Runner(self._mechanism), True: Runner(self._mechanism, program)}
            self._stream = None if program else self._probe(case, time.monotonic() + seconds)
        if job is None:
            return Answer(None, 0, _PROCESS, self._stream)
        work, rng, on_lanes, stop = pickle.loads(job)
        runner = self._runners[on_lanes]
        runner.runs = 0
        result = done(work, runner, rng, time.monotonic() + stop - time.time())
        return Answer(result, runner.runs, _PROCESS, self._stream)

    def _probe(self, case: Case, deadline: float) -> str | None:
        runner = self._runners[False]
        first, again = (
            pickle.dumps(next(runner.chunks(case, PROBE_RUNS, np.random.default_rng(0), deadline)))
            for _ in range(2)
        )
        return None if first == again else hashlib.sha256(first + again).hexdigest()


_host = lru_cache(maxsize=32)(_Host)


def _generators() -> dict[int, Any]:
    kinds = np.random.BitGenerator, random.Random
    return {id(found): found for found in gc.get_objects() if issubclass(type(found), kinds)}


def _reseed(generator: Any) -> None:
    if isinstance(generator, random.Random):
        random.Random.seed(generator)
    else:
        generator.state = type(generator)().state
