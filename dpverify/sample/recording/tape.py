"""The noise calls of one run."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpverify.position import Position
from dpverify.running.blame import is_users_file
from dpverify.sample.recording.bare import Source, marked
from dpverify.sample.recording.calls import Law, Reader


@dataclass(frozen=True)
class Site:
    position: Position
    law: Law


@dataclass(frozen=True)
class Call:
    site: Site
    centre: NDArray[np.float64]
    scale: NDArray[np.float64]  # one for each entry of the centre
    result: Any


class Tape:
    def __init__(self, most: int, follows_sums: bool, earlier: Sequence[Call] = ()) -> None:
        """Keeps `most` calls. Each gets its twin's result in `earlier`, until the runs part."""
        self.calls: list[Call] = []
        self._most, self._follows_sums, self._earlier = most, follows_sums, earlier

    def draw(self, function: Callable[..., Any], read: Reader, /, *args: Any, **named: Any) -> Any:
        result = function(*args, **named)
        if len(self.calls) >= self._most:
            return result
        try:
            reading = read(*args, **named)
        except (ArithmeticError, TypeError, ValueError):
            return result
        if reading is None or (position := _users_line(sys._getframe(1))) is None:
            return result
        law, centre, scale = reading
        note = partial(self._note, Site(position, law))
        result = note(centre, scale, result)
        is_added = self._follows_sums and law is not Law.CHANCES
        return marked(result, Source(note, scale)) if is_added else result

    def _note(self, site: Site, centre: Any, scale: Any, result: Any) -> Any:
        try:
            centres, scales = np.array(centre, float, ndmin=1), np.array(scale, float, ndmin=1)
            if centres.shape != scales.shape:
                centres, scales = np.broadcast_arrays(centres, scales)
        except (ArithmeticError, TypeError, ValueError):
            return result
        call = Call(site, centres, scales, copy.copy(result))
        place = len(self.calls)
        self.calls.append(call)
        if place < len(self._earlier) and are_twins(call, self._earlier[place]):
            return copy.copy(self._earlier[place].result)
        self._earlier = ()
        return result


def are_twins(one: Call, other: Call) -> bool:
    return (
        one.site == other.site
        and one.centre.shape == other.centre.shape
        and getattr(one.result, "shape", None) == getattr(other.result, "shape", None)
    )


def _users_line(frame: FrameType | None) -> Position | None:
    while frame is not None and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame and Position(frame.f_code.co_filename, frame.f_lineno)
