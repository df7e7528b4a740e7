"""Runs that give no outcome. None of them is ever evidence."""

from __future__ import annotations

import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def time_limit(deadline: float, file: str = "") -> Iterator[None]:
    """Raises OutOfTime at `deadline`, on the monotonic clock, even from inside an endless loop.

    That needs the process's one timer. Without it, runs stop only between calls. The error
    names the line of `file` that was running.
    """
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise OutOfTime
    if (
        seconds > 1e6
        or not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
        or signal.getitimer(signal.ITIMER_REAL)[0]
    ):
        yield
        return
    failure = None

    def ring(_: int, frame: FrameType | None) -> None:
        nonlocal failure
        failure = OutOfTime()
        failure.position = innermost(reversed([*traceback.walk_stack(frame)]), file)
        raise _Alarm

    # An alarm that rings in a finalizer is lost, and rings again. Python would print it.
    hook = sys.unraisablehook
    sys.unraisablehook = lambda lost: None if lost.exc_type is _Alarm else hook(lost)
    before = signal.signal(signal.SIGALRM, ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, 0.25)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Alarm:
        pass
    finally:
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)
        sys.unraisablehook = hook
    if failure:  # even if a bare `except:` swallowed the alarm, since it then changed an outcome
        raise failure


def innermost(frames: Iterable[tuple[FrameType, int]], file: str) -> Position | None:
    """Of frames and their lines, the outermost first, the last place that is in `file`."""
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    return Position(file, lines[-1]) if lines and lines[-1] else None
