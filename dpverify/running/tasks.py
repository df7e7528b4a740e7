"""Runs a task, such as a check or an audit, on each mechanism in a worker of its own."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from dpverify.api.decorator import mechanism_of
from dpverify.api.mechanism import Mechanism
from dpverify.running.blame import Failure, failure_from
from dpverify.running.cluster import ensure_reachable
from dpverify.running.discovery import Entry, import_seconds
from dpverify.running.loading import import_file, mechanism_named
from dpverify.running.pinning import pinned_for
from dpverify.running.workers import TICK, Link, Worker, cap_memory, has_native_threads, run_all
from dpverify.settings import Settings

T = TypeVar("T")
U = TypeVar("U")

GRACE = 0.8  # seconds past the budget, after which a worker is killed
PROGRESS_EVERY = 0.1  # seconds
FIRST_CALL = "calling it"  # a stage
FROZEN_TICKS = 12
STUCK_AFTER = 1.0  # seconds without progress


@dataclass(frozen=True)
class Status:
    stage: str = "importing"
    runs: int = 0
    pairs: int = 0
    draft: Any = None  # what the task has found so far


class Reporter:
    """A task's line to the progress display, and to whoever must speak for it if it dies."""

    def __init__(self, publish: Callable[[Status], None]) -> None:
        self._publish = publish
        self._status = Status()
        self._next = 0.0

    def stage(self, name: str, draft: Any = None) -> None:
        """Without a new `draft`, the last one stands."""
        draft = self._status.draft if draft is None else draft
        self._status = replace(self._status, stage=name, draft=draft)
        self._publish(self._status)

    def progress(self, runs: int, pairs: int) -> None:
        """A `witness.Progress`."""
        if (now := time.monotonic()) >= self._next:
            self._next = now + PROGRESS_EVERY
            self._status = replace(self._status, runs=runs, pairs=pairs)
            self._publish(self._status)


# What a task returns or drafts crosses to another process: it may hold none of the user's objects.
Task: TypeAlias = Callable[[Mechanism, Settings, Reporter], T]
# Shown what each running entry is at, and for how many seconds it has run.
Watch: TypeAlias = Callable[[list[tuple[Entry, Status, float]]], None]


@dataclass(frozen=True)
class Ending(Generic[T]):
    value: T | Failure
    status: Status = Status()  # the last that the task reported
    seconds: float = 0.0
    printed: str = ""  # the start of what the mechanism printed
    stuck: bool = False  # it had long made no progress

    def holding(self, value: U | Failure) -> Ending[U]:
        return Ending(value, self.status, self.seconds, self.printed, self.stuck)


def run_entries(
    entries: Sequence[Entry],
    task: Task[T],
    settings: Settings,
    engines: Sequence[str] = (),
    watch: Watch | None = None,
) -> Generator[tuple[Entry, Ending[T]], None, None]:
    """Yields each entry as it ends. Closing the generator ends the workers.

    `engines` are modules worth importing once, before forking, when there are many entries.
    """
    yield from ((entry, Ending(entry.failure)) for entry in entries if entry.failure)
    entries = [entry for entry in entries if not entry.failure]
    if len(entries) > settings.jobs:
        for module in engines:
            importlib.import_module(module)
    each = replace(settings, jobs=max(settings.jobs // max(len(entries), 1), 1))

    def show(running: dict[int, Worker[T]]) -> None:
        if watch:
            now = time.monotonic()
            watch([(entries[n], w.state or Status(), now - w.started) for n, w in running.items()])

    works = (partial(_load_and_run, entry, task, each) for entry in entries)
    with closing(run_all(works, import_seconds(settings), settings.jobs, show)) as workers:
        for number, worker in workers:
            yield entries[number], _ending(worker)


def run_function(
    function: object, task: Task[T], settings: Settings
) -> tuple[Mechanism, Ending[T]]:
    """Runs the task on a mechanism that this process already holds."""
    mechanism, settings = mechanism_of(function), settings.validated()
    if mechanism is None:
        raise TypeError(f"{function!r} is not a mechanism: mark it with @dp.mechanism(...)")
    if unknown := settings.pinned.keys() - mechanism.parameters.keys():
        raise ValueError(f"{mechanism.name} has no parameter {min(unknown)!r} to pin")
    if settings.cluster:
        ensure_reachable(settings.cluster)
    with Worker(partial(_run, mechanism, task, settings), settings.seconds + GRACE) as worker:
        if not _is_frozen(worker):
            return mechanism, _ending(worker)
    left = max(settings.seconds - (time.monotonic() - worker.started), settings.seconds / 2)
    return mechanism, _run_here(mechanism, task, replace(settings, seconds=left), worker.started)


def _is_frozen(worker: Worker[T]) -> bool:
    """A fork loses a library's own threads, and a call then waits for them for ever."""
    if not has_native_threads():
        return False
    asleep = 0
    while asleep < FROZEN_TICKS and not worker.ends_within(TICK):
        is_calling = worker.state is not None and worker.state.stage == FIRST_CALL
        asleep = asleep + 1 if is_calling and worker.is_asleep() else 0
    return asleep == FROZEN_TICKS


def _run_here(mechanism: Mechanism, task: Task[T], settings: Settings, started: float) -> Ending[T]:
    statuses = [Status()]
    value: T | Failure
    try:
        # In a copy of the context, so that the seeded noise of a check cannot outlive it.
        reporter = Reporter(partial(statuses.__setitem__, 0))
        value = copy_context().run(_perform, mechanism, task, settings, reporter)
    except Exception as error:
        value = failure_from(error)
    return Ending(value, statuses[0], time.monotonic() - started)


def _load_and_run(entry: Entry, task: Task[T], settings: Settings, link: Link) -> T:
    cap_memory(settings.memory)
    return _run(mechanism_named(import_file(entry.file), entry.name), task, settings, link)


def _run(mechanism: Mechanism, task: Task[T], settings: Settings, link: Link) -> T:
    cap_memory(settings.memory)
    link.allow(settings.seconds + GRACE)
    link.capture_output()
    return _perform(mechanism, task, settings, Reporter(link.publish))


def _perform(mechanism: Mechanism, task: Task[T], settings: Settings, reporter: Reporter) -> T:
    mechanism.raise_fault()
    pinned = pinned_for(mechanism, settings.pinned)
    return task(mechanism, replace(settings, pinned=pinned), reporter)


def _ending(worker: Worker[T]) -> Ending[T]:
    value = worker.result()
    status, now = worker.state or Status(), time.monotonic()
    stuck = status.runs == 0 or now - worker.heard > STUCK_AFTER
    printed = worker.output.decode(errors="replace")
    return Ending(value, status, now - worker.started, printed, stuck)
