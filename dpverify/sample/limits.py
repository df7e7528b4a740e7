"""Runs that give no outcome. None of them is ever evidence."""

from __future__ import annotations

import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from types import FrameType

from dpverify.position import Position


class NoOutcome(Exception):
    """The runs asked for could not be finished. The message says why, as "ran out of memory"."""

    position: Position | None = None  # where in the mechanism's file, if that is known


class OutOfTime(NoOutcome):
    def __init__(self, message: str = "did not return in time") -> None:
        super().__init__(message)


class _Alarm(BaseException):
    """Not an Exception, so that it passes a mechanism's own handlers."""


class time_limit:
    """Raises OutOfTime at `deadline`, on the monotonic clock, even from inside an endless loop.

    That needs the process's one timer. Without it, runs stop only between calls. The error
    names the line of `file` that was running.
    """

    def __init__(self, deadline: float, file: str = "") -> None:
        self._deadline = deadline
        self._file = file
        self._failure: OutOfTime | None = None

    def __enter__(self) -> None:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise OutOfTime
        self._has_timer = (
            seconds <= 1e6
            and threading.current_thread() is threading.main_thread()
            and not signal.getitimer(signal.ITIMER_REAL)[0]
        )
        if self._has_timer:
            # An alarm that rings in a finalizer is lost, and rings again. Python would print it.
            hook = self._hook = sys.unraisablehook
            sys.unraisablehook = lambda lost: None if lost.exc_type is _Alarm else hook(lost)
            self._handler = signal.signal(signal.SIGALRM, self._ring)
            signal.setitimer(signal.ITIMER_REAL, seconds, 0.25)

    def _ring(self, _: int, frame: FrameType | None) -> None:
        stack = [*traceback.walk_stack(frame)]
        # From inside `__enter__` or `__exit__`, the alarm would skip the rest of the cleaning up.
        if not any(each.f_code in _EDGES for each, _ in stack):
            self._failure = OutOfTime()
            self._failure.position = innermost(reversed(stack), self._file)
            raise _Alarm

    def __exit__(self, *_: object) -> None:
        if self._has_timer:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, self._handler or signal.SIG_DFL)
            sys.unraisablehook = self._hook
        # Even if a bare `except:` swallowed the alarm, since it then changed an outcome.
        if self._failure:
            raise self._failure from None


_EDGES = (time_limit.__enter__.__code__, time_limit.__exit__.__code__)


def innermost(frames: Iterable[tuple[FrameType, int]], file: str) -> Position | None:
    """Of frames and their lines, the outermost first, the last place that is in `file`."""
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    return Position(file, lines[-1]) if lines and lines[-1] else None
