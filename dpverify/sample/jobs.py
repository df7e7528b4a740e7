"""A piece of sampling that any process can do."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from numpy.random import Generator

from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case, Runner

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    work: Callable[..., T]  # takes a runner, a generator, a deadline, the case and `arguments`
    case: Case
    arguments: tuple[Any, ...]
    seconds: float = math.inf


@dataclass(frozen=True)
class Done(Generic[T]):
    value: T | NoOutcome
    seconds: float


def done(job: Job[T], runner: Runner, rng: Generator, deadline: float) -> Done[T]:
    started = time.monotonic()
    value: T | NoOutcome
    try:
        value = job.work(
            runner, rng, min(deadline, started + job.seconds), job.case, *job.arguments
        )
    except NoOutcome as failure:
        value = failure
    return Done(value, time.monotonic() - started)
