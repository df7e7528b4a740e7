"""Applying an operation to varying values.

A rule does the common cases on whole arrays. All else, and every lane that may raise, goes to
Python itself one lane at a time, so results and messages there are CPython's own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dpverify.outcomes import raised
from dpverify.sample.lanes.blending import ABSENT, pick, select
from dpverify.sample.lanes.distinct import distinct
from dpverify.sample.lanes.group import Finished, Group
from dpverify.sample.lanes.limits import Unsupported, check_room
from dpverify.sample.lanes.plain import Meaning
from dpverify.sample.lanes.values import (
    CONTAINERS,
    Array,
    Items,
    Mask,
    Mixed,
    Value,
    Varying,
    arrays_of,
    kind_of,
    plain_values,
    weight_of,
)

# These say that we cannot go on. They are not what the mechanism does.
NOT_OUTCOMES = (Unsupported, MemoryError, RecursionError)
_CELLS_A_PYTHON_NUMBER = 4


class Except(NamedTuple):
    """A rule's result, which is junk in the `odd` lanes."""

    value: Value
    odd: Mask


Rule: TypeAlias = Callable[..., Any]  # (group, *args) to a value, an `Except` or NotImplemented


def no_rule(group: Group, *args: Value) -> Any:
    return NotImplemented


@dataclass(frozen=True, slots=True)
class Operation:
    meaning: Meaning
    rule: Rule = no_rule
    compares_items: bool = False

    def on_plain(self, group: Group, *args: Any) -> Value:
        try:
            return self.meaning(*args)
        except NOT_OUTCOMES:
            raise
        except Exception as error:
            return group.fail(error)

    def on_any(self, group: Group, *args: Value) -> Value:
        for arg in args:
            if isinstance(arg, Varying):
                return self.by_rule(group, *args)
        return self.on_plain(group, *args)

    def by_rule(self, group: Group, *args: Value) -> Value:
        result = self.rule(group, *args)
        if type(result) is Except:
            odd = group.among(result.odd)
            if not np.count_nonzero(odd):
                return result.value
            mended = _within(group, odd, self._lane_by_lane, args)
            return result.value if mended is ABSENT else select(odd, mended, result.value)
        if result is not NotImplemented:
            return result
        for place, arg in enumerate(args):
            if type(arg) is Mixed:
                return self._by_cases(group, args, place)
        return self._lane_by_lane(group, *args)

    def _by_cases(self, group: Group, args: Sequence[Value], place: int) -> Value:
        result = ABSENT
        for mask, case in args[place].cases:
            lanes = group.among(mask)
            value = _within(group, lanes, self.by_rule, (*args[:place], case, *args[place + 1 :]))
            if value is not ABSENT:
                result = value if result is ABSENT else select(mask, value, result)
        return result

    def _lane_by_lane(self, group: Group, *args: Value) -> Value:
        if not any(isinstance(arg, Varying) for arg in args):
            return self.on_plain(group, *args)
        lanes = group.lanes()
        arrays = [array[lanes] for arg in args for array in arrays_of(arg)]
        floats = [array for array in arrays if array.dtype == float]
        if self.compares_items and any(kind_of(arg) in CONTAINERS for arg in args):
            _refuse_nan(floats)
        examples = codes = np.arange(len(lanes))
        if not floats:
            examples, codes = distinct(arrays, len(lanes))
        size = sum(weight_of(arg) + (type(arg) is Items and len(arg.items)) for arg in args)
        check_room(size, _CELLS_A_PYTHON_NUMBER * len(examples))
        rows = zip(*[plain_values(arg, lanes[examples]) for arg in args], strict=True)
        results, errors = self._on_rows(list(rows))
        if errors:
            _fail_lanes(group, lanes, codes, errors)
        spread = np.zeros(group.width, int)
        spread[lanes] = codes
        return pick(results, spread, group.width)

    def _on_rows(self, rows: list[tuple[Any, ...]]) -> tuple[list[Any], dict[int, Exception]]:
        results: list[Any] = []
        errors = {}
        meaning, items = self.meaning, 0
        for row in rows:
            try:
                result = meaning(*row)
            except NOT_OUTCOMES:
                raise
            except Exception as error:
                errors[len(results)] = error.with_traceback(None)
                result = ABSENT
            if type(result) in _SIZED:
                items += len(result)
                check_room(1, items)
            elif type(result) is int:
                items += result.bit_length() >> 6
                check_room(1, items)
            results.append(result)
        return results, errors


_SIZED = CONTAINERS | {str, bytes}


def _refuse_nan(floats: list[Array]) -> None:
    # Inside a list, Python takes a NaN to equal itself if it is the same object.
    if any(np.isnan(array).any() for array in floats):
        raise Unsupported("it compares a NaN with or inside a container")


def _fail_lanes(group: Group, lanes: Array, codes: Array, errors: dict[int, Exception]) -> None:
    counts = np.bincount(codes)
    for code, error in errors.items():
        group.tally.add_plain(raised(error), (), int(counts[code]))
    counts[list(errors)] = 0
    failed = np.zeros(group.width, bool)
    failed[lanes] = counts[codes] == 0
    group.drop(failed, len(lanes) - int(counts.sum()))


def _within(group: Group, lanes: Mask, run: Callable[..., Value], args: Sequence[Value]) -> Value:
    """`run` on some of the active lanes; ABSENT if none of them lives to have a result."""
    count = int(np.count_nonzero(lanes))
    if not count:
        return ABSENT
    part = group.part(lanes, count)
    try:
        with suppress(Finished):
            return run(part, *args)
        return ABSENT
    finally:  # even if the step is to be tried again, a lane has only one outcome
        if part.count < count:
            group.drop(lanes & ~part.among(lanes) if part.count else lanes, count - part.count)
