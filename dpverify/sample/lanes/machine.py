"""Runs the steps on groups of lanes, which part at branches and join again where the paths meet."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from numpy.random import Generator

from dpverify.lang.ir import OutsideSubset
from dpverify.lang.primitives import Primitive
from dpverify.outcomes import Block
from dpverify.sample.lanes.blending import ABSENT, Chain, Either, Mixer, blend
from dpverify.sample.lanes.expressions import OPERATIONS
from dpverify.sample.lanes.group import Finished, Group
from dpverify.sample.lanes.limits import LANES, MAX_CELLS, TooWide, Unsupported, check_room
from dpverify.sample.lanes.steps import Action, Step
from dpverify.sample.lanes.tally import Tally
from dpverify.sample.lanes.values import Numbers, Value, Varying, take, total_weight

_LONG_BATCH = 2**25  # turns of loops, times lanes: then a batch narrows, to end by its deadline
_NARROW = 1000  # lanes, at which NumPy's overhead is about as large as its work
_TURNS_A_CLOCK = 16
# In nanoseconds, roughly: what an idle lane adds to a turn, and what it takes to move an array.
_IDLE_COST, _CALL_COST, _LANE_COST = 10, 2000, 1


class Machine:
    """One call of `sample`. A batch is a group, and all the groups that part from it."""

    def __init__(self, steps: list[Step], seconds: float) -> None:
        self._steps = steps
        self._seconds = seconds
        self._width = LANES
        self._batches: list[tuple[int, Group]] = []
        self._waiting: dict[int, list[Group]] = {}  # of this batch, by their step
        self._first_waiting = len(steps)
        self._deadline = 0.0
        self._turns = self._work = 0

    def run(self, arguments: dict[str, Any], count: int, rng: Generator) -> list[Block]:
        # Until the first draw all is plain, so one group can stand for any number of runs.
        tally = Tally()
        self._batches.append((0, Group(tally, rng, dict(arguments), count, count)))
        while self._batches:
            self._deadline, self._work = time.thread_time() + self._seconds, 0
            self._advance(*self._batches.pop())
            while self._waiting:
                # The group that is furthest behind goes first, so that it catches the others up.
                place = self._first_waiting
                groups = self._waiting.pop(place)
                self._first_waiting = min(self._waiting, default=len(self._steps))
                self._advance(place, *groups)
        return tally.blocks()

    def _advance(self, place: int, *groups: Group) -> None:
        """Run until the lanes are finished, or have to wait for others."""
        steps = self._steps
        assign, draw, branch, jump, turn, _ = _ACTIONS
        step = steps[place]
        try:
            group = groups[0] if len(groups) == 1 else self._chained(place, groups)
            del groups
            while True:
                step = steps[place]
                if place >= self._first_waiting and not step.last_stretch:
                    self._wait(place, group)
                    return
                action = step.action
                try:
                    if action is assign or action is draw:
                        if action is draw and group.width > self._width:
                            group = self._narrowed(place, group)
                        value = group.variables[step.target] = step.evaluate(group)
                        if isinstance(value, Varying) and value.weight * group.width > _HEAVY:
                            group = self._lightened(step.next, group)
                    elif action is branch:
                        condition = step.evaluate(group)
                        if condition is not True and not self._branch(step, group, condition):
                            place = step.otherwise
                            continue
                    elif action is turn:
                        group.variables[step.target] = step.evaluate(group)
                        group = self._turned(step.next, group)
                    elif action is not jump:
                        _finish(group, step.evaluate(group))
                        return
                    place = step.next
                except TooWide:
                    group = self._halved(place, group)
        except Finished:
            pass
        except Unsupported as error:
            raise OutsideSubset(step.position, str(error)) from None
        except RecursionError:
            raise OutsideSubset(step.position, "its values are nested too deeply") from None

    def _branch(self, step: Step, group: Group, condition: Value) -> bool:
        """Whether any lane goes on to the next step. If so, the others are set to wait."""
        if type(condition) is not Numbers:
            if isinstance(condition, Varying):
                return self._branch(step, group, _TRUTH.by_rule(group, condition))
            return bool(condition)
        taken = group.among(condition.array)
        count = int(np.count_nonzero(taken))
        if 0 < count < group.count:
            others = ~taken if group.active is None else group.active ^ taken
            self._wait(step.otherwise, group.part(others, group.count - count))
            group.active, group.count = taken, count
        return count > 0

    def _wait(self, place: int, group: Group) -> None:
        self._first_waiting = min(self._first_waiting, place)
        groups, live = self._waiting.setdefault(place, []), self._steps[place].live
        if groups and groups[-1].layout is group.layout:
            try:
                _absorb(groups[-1], group, live)
                return
            except TooWide:
                self._width = max(min(self._width, group.width // 2), 1)
        if groups:
            groups[-1] = groups[-1].compacted(live)
        groups.append(group)

    def _chained(self, place: int, groups: tuple[Group, ...]) -> Group:
        """One group in place of several whose lanes do not line up."""
        live = self._steps[place].live
        parts = [group.compacted(live) for group in groups]
        mixer = Chain([part.width for part in parts])
        try:
            variables = _blended(mixer, parts, live)
        except TooWide:
            self._width = max(min(self._width, mixer.width // 2), 1)
            self._batches += [(place, part) for part in parts[1:]]
            return parts[0]
        return Group(parts[0].tally, parts[0].rng, variables, mixer.width, mixer.width)

    def _turned(self, place: int, group: Group) -> Group:
        self._turns += 1
        if not self._turns % _TURNS_A_CLOCK:
            if time.thread_time() > self._deadline:
                raise Unsupported(f"this loop did not end within {self._seconds:g} s")
            if _NARROW < group.width <= self._width and self._weight(place, group):
                self._work += _TURNS_A_CLOCK * group.width
                if self._work > _LONG_BATCH:
                    self._width = _NARROW
                    return self._narrowed(place, group)
        if group.active is None:
            return group
        # Drop the idle lanes once keeping them has cost as much as that will.
        group.wasted += group.width - group.count
        cost = (self._weight(place, group) + 1) * (_CALL_COST + _LANE_COST * group.count)
        if group.wasted * _IDLE_COST > cost:
            return group.compacted(self._steps[place].live)
        return group

    def _weight(self, place: int, group: Group) -> int:
        return total_weight([group.variables.get(name) for name in self._steps[place].live])

    def _lightened(self, place: int, group: Group) -> Group:
        """The group without its dead variables, and with no more lanes than there is room for."""
        live = self._steps[place].live
        group.variables = {name: held for name, held in group.variables.items() if name in live}
        while True:
            try:
                check_room(self._weight(place, group), group.width)
            except TooWide:
                group = self._halved(place, group)
            else:
                return group

    def _halved(self, place: int, group: Group) -> Group:
        if group.width == 1:
            raise Unsupported("one run holds too many random numbers at once")
        self._width = min(self._width, (group.width + 1) // 2)
        return self._narrowed(place, group)

    def _narrowed(self, place: int, group: Group) -> Group:
        """As many of the lanes as fit. The others become batches of their own.

        They keep their draws: to start again would favour the runs that need little room.
        """
        live = self._steps[place].live
        group = group.compacted(live)
        while group.width > self._width:
            kept = (group.width + 1) // 2 if self._weight(place, group) else self._width
            self._batches.append((place, group.between(kept, group.width, live)))
            group = group.between(0, kept, live)
        return group


_ACTIONS = tuple(Action)
_HEAVY = MAX_CELLS // 8
_TRUTH = OPERATIONS[Primitive.BOOL]


def _finish(group: Group, value: Value) -> None:
    if group.active is not None and isinstance(value, Varying):
        value = take(value, group.lanes())
    group.tally.add(value, group.count)


def _blended(mixer: Mixer, groups: list[Group], live: frozenset[str]) -> dict[str, Value]:
    names = [name for name in live if any(name in group.variables for group in groups)]
    return {
        name: blend(mixer, [group.variables.get(name, ABSENT) for group in groups])
        for name in names
    }


def _absorb(group: Group, other: Group, live: frozenset[str]) -> None:
    """Take in a group whose lanes line up with this one's."""
    assert group.active is not None and other.active is not None
    group.variables = _blended(Either(other.active), [other, group], live)
    group.count += other.count
    group.active = None if group.count == group.width else group.active | other.active
    group.wasted = max(group.wasted, other.wasted)
