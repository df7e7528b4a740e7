"""Runs a function in a forked process with limits on time and memory, whatever it does there.

Forking takes milliseconds and carries closures and notebook cells along, which spawning does not.
"""

from __future__ import annotations

import faulthandler
import fcntl
import math
import os
import re
import resource
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from itertools import islice, takewhile
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, Generic, NoReturn, Self, TypeVar

from dpverify.position import Position
from dpverify.running.blame import Failure, failure_from, users_line

T = TypeVar("T")

TICK = 0.05  # seconds between looks at the workers
_KEPT_OUTPUT = 200  # bytes
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_MEMORY_IN_USE = Path("/proc/self/statm")


class Link:
    """What a worker may tell the process that started it."""

    def __init__(self, messages: Connection, output: int) -> None:
        self._messages = messages
        self._output = output

    def publish(self, state: object) -> None:
        """Leaves word of how far the work has got. It outlives the worker."""
        self._messages.send(("state", state))

    def allow(self, seconds: float) -> None:
        """Moves the time limit to `seconds` from now."""
        self._messages.send(("seconds", seconds))

    def capture_output(self) -> None:
        """From now on, the start of what the process prints is kept. Before, all is dropped."""
        sys.stdout.flush()
        os.dup2(self._output, 1)
        os.dup2(self._output, 2)


class Worker(Generic[T]):
    """`work`, running in a process of its own. Leaving the `with` block ends that process."""

    def __init__(self, work: Callable[[Link], T], seconds: float) -> None:
        self.state: Any = None
        self.started = self.heard = time.monotonic()  # `heard`: when it last published
        self.output = b""
        self._deadline = self.started + seconds
        self._ending: list[T | Failure] = []
        self._status: int | None = None

        self._messages, messages = Pipe(duplex=False)
        self._output, output = os.pipe()
        self._stacks, stacks = os.pipe()
        lifeline, self._lifeline = os.pipe()
        with warnings.catch_warnings(action="ignore"):  # Python warns of forking among threads
            self._pid = os.fork()
        if self._pid == 0:
            try:
                os.close(self._lifeline)
                _isolate(lifeline, stacks)
                _serve(work, messages, output)
            finally:
                os._exit(1)
        messages.close()
        for descriptor in (output, stacks, lifeline):
            os.close(descriptor)
        os.set_blocking(self._output, False)
        os.set_blocking(self._stacks, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def result(self) -> T | Failure:
        self.ends_within(math.inf)
        return self._ending[0]

    def ends_within(self, seconds: float) -> bool:
        stop = time.monotonic() + seconds
        while not self.poll() and (left := stop - time.monotonic()) > 0:
            wait(self.channels, min(left, TICK))
        return bool(self._ending)

    def is_asleep(self) -> bool:
        return Path(f"/proc/{self._pid}/stat").read_text().rpartition(") ")[2][0] == "S"

    @property
    def channels(self) -> list[Any]:
        return [self._messages, self._output]

    def poll(self) -> bool:
        """Takes in what the worker has sent, enforces its time limit, and says if it is over."""
        if self._ending:
            return True
        dead = self._reap(os.WNOHANG)
        self._receive()
        self.output = (self.output + _read(self._output))[:_KEPT_OUTPUT]
        if not self._ending and dead:
            self._ending.append(Failure(self._cause_of_death(), self._last_line()))
        if not self._ending and time.monotonic() > self._deadline:
            os.kill(self._pid, signal.SIGUSR1)
            if wait([self._stacks], 4 * TICK):
                time.sleep(TICK / 2)  # the stack comes in many small writes
            self._ending.append(Failure("ran out of time", self._last_line(), timed_out=True))
        if self._ending:
            self.close()
        return bool(self._ending)

    def close(self) -> None:
        if self._messages.closed:
            return
        # What the worker has started gets SIGTERM, so that a pool can remove its semaphores.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGTERM)
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._reap(0)
        self._messages.close()
        for descriptor in (self._output, self._stacks, self._lifeline):
            os.close(descriptor)

    def _receive(self) -> None:
        with suppress(EOFError, OSError):  # a worker that died, perhaps in mid-message
            while self._messages.poll():
                match self._messages.recv():
                    case "state", state:
                        self.state, self.heard = state, time.monotonic()
                    case "seconds", seconds:
                        self._deadline = time.monotonic() + seconds
                    case "ending", ending:
                        self._ending.append(ending)

    def _reap(self, options: int) -> bool:
        if self._status is None:
            pid, status = os.waitpid(self._pid, options)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status is not None

    def _cause_of_death(self) -> str:
        assert self._status is not None
        if self._status >= 0:
            return f"ended its process with status {self._status}"
        return f"died of signal {-self._status} ({signal.strsignal(-self._status)})"

    def _last_line(self) -> Position | None:
        dump = _read(self._stacks).decode("unicode_escape", "replace")
        stack = (Position(file, int(line)) for file, line in _FRAME.findall(dump))
        # The calls outside this file are those that led to the fork.
        return users_line(takewhile(lambda at: at.file != __file__, stack))


def run_all(
    works: Iterable[Callable[[Link], T]],
    seconds: float,
    jobs: int,
    watch: Callable[[dict[int, Worker[T]]], None] = lambda running: None,
) -> Generator[tuple[int, Worker[T]], None, None]:
    """Runs `jobs` works at a time, and yields each with its number as it ends.

    `watch` is shown the running workers many times a second. Closing the iterator ends them.
    """
    waiting = enumerate(works)
    running: dict[int, Worker[T]] = {}
    try:
        while True:
            for number, work in islice(waiting, jobs - len(running)):
                running[number] = Worker(work, seconds)
            if not running:
                return
            wait([channel for worker in running.values() for channel in worker.channels], TICK)
            for number in [number for number, worker in running.items() if worker.poll()]:
                yield number, running.pop(number)
            watch(running)
    finally:
        for worker in running.values():
            worker.close()


def cap_memory(gigabytes: float) -> None:
    """Lets this process allocate so much more than it holds now. Only Linux enforces that."""
    if sys.platform == "linux":
        held = int(_MEMORY_IN_USE.read_text().split()[5]) * resource.getpagesize()
        cap = min(held + int(gigabytes * 2**30), sys.maxsize)
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def has_native_threads() -> bool:
    """Whether a library has started threads that Python does not know of. Only Linux tells."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) > threading.active_count()


def _isolate(lifeline: int, stacks: int) -> None:
    """Cuts a new worker off from the terminal and from its parent's handlers."""
    os.setsid()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    # However the parent dies, its end of this pipe closes, and SIGIO ends the whole group.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = sys.stderr = os.fdopen(1, "w", errors="replace", closefd=False)
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable(stacks, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stacks, all_threads=False)


def _serve(work: Callable[[Link], object], messages: Connection, output: int) -> NoReturn:
    try:
        ending = work(Link(messages, output))
        with suppress(ValueError):  # the mechanism has closed it
            sys.stdout.flush()
        messages.send(("ending", ending))
    except BaseException as error:
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))  # room to describe a MemoryError
        messages.send(("ending", failure_from(error)))
    os._exit(0)


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 1 << 16)
    except BlockingIOError:
        return b""
