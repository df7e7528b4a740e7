"""Follows every path of a function on one box, by running it again for each.

A condition on one field cuts the box. One that ties fields together is tried both ways: an outcome
then has at least the smaller of its two chances and at most the larger.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, NoReturn

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, halves, length
from dpverify.beliefs.probability import ONE, ZERO, Chance
from dpverify.beliefs.ties import Form, Tie, is_countable

SURE: Chance = (ONE, ONE)
NEVER: Chance = (ZERO, ZERO)
_MEETING = ((None, SURE),)
_LONG_RUN = 40  # forks
_TICKS_A_STEP = 4


class Stop(BaseException):
    """Ends a run early. The function's own `except Exception` does not see it."""


class Cut(Stop):
    """The box must be read in these parts."""

    def __init__(self, field: int, parts: Sequence[range]) -> None:
        self.field, self.parts = field, parts


class Part(Stop):
    """The states on which a form is at most `bound` must be read apart from the rest."""

    def __init__(self, form: Form, bound: int) -> None:
        self.form, self.bound = form, bound


class Method(Enum):
    """What becomes of a condition that ties fields together."""

    EXACT = auto()  # the box is cut until it is decided
    TIES = auto()  # one linear condition parts the box exactly; the others are tried both ways
    BOXES = auto()  # it is tried both ways


class Overworked(Stop):
    """The function has too many paths on this box, or too long a one."""


class Vague:
    """An outcome that stands for many, and depends on the state. `ANY` says nothing more."""

    __slots__ = ()


ANY = Vague()


class Reading(NamedTuple):
    """What holds for each state of the box."""

    outcomes: dict[Hashable, Chance]
    split: int | None = None  # the field to halve for a closer reading, if there is one


class _Finished(Stop):
    def __init__(self, reading: Reading) -> None:
        self.reading = reading


@dataclass(slots=True)
class Budget:
    left: int


@dataclass(slots=True)
class _Fork:
    options: Sequence[tuple[Any, Chance | None]]  # no chance: the state decides
    tied: int | None  # a field that has a say in which way it goes
    reach: float  # roughly the chance of getting here
    key: Hashable = None
    readings: list[Reading] = field(default_factory=list)

    def joined(self) -> Reading:
        if self.options is _MEETING:
            return self.readings[0]
        split = next((each.split for each in self.readings if each.split is not None), None)
        if self.tied is not None or self.options[0][1] is None:
            self.readings = [_blurred(each) for each in self.readings]
        outcomes: dict[Hashable, Chance] = {}
        if self.options[0][1] is None:
            one, other = (each.outcomes for each in self.readings)
            for key in {**one, **other}:
                (a, b), (c, d) = one.get(key, NEVER), other.get(key, NEVER)
                outcomes[key] = min(a, c), max(b, d)
            is_moot = self.tied is None or (one == other and ANY not in one)
            return Reading(outcomes, split if is_moot else self.tied)
        for (_, chance), reading in zip(self.options, self.readings, strict=True):
            assert chance is not None
            for key, (low, high) in reading.outcomes.items():
                a, b = outcomes.get(key, NEVER)
                outcomes[key] = a + low * chance[0], b + high * chance[1]
        return Reading(outcomes, split if self.tied is None else self.tied)


def _blurred(reading: Reading) -> Reading:
    """What a vague outcome says of the box does not hold once the path depends on the state."""
    outcomes = {key: each for key, each in reading.outcomes.items() if not isinstance(key, Vague)}
    if len(outcomes) < len(reading.outcomes):
        vague = [high for key, (_, high) in reading.outcomes.items() if isinstance(key, Vague)]
        outcomes[ANY] = ZERO, sum(vague)
    return Reading(outcomes, reading.split)


class Run:
    def __init__(self, box: Box, tie: Tie | None, method: Method, budget: Budget) -> None:
        self.box, self._tie, self._method, self._budget = box, tie, method, budget
        self.exact = method is Method.EXACT
        self.known: dict[Hashable, tuple[Any, Any]] = {}  # what this path has assumed of a number
        self.has_noise = False
        self._names: dict[Hashable, int] = {}
        self._trail: list[_Fork] = []
        self._met: dict[Hashable, Reading] = {}
        self._depth = self._undecided = self._ticks = 0
        self._floor = budget.left - limits.READING_STEPS
        self._stop: BaseException | None = None

    def read(self, path: Callable[[Run], Reading]) -> Reading:
        trail, token = self._trail, CURRENT.set(self)
        try:
            while True:
                self._depth, self._stop, tie = 0, None, self._tie
                self.known = {tie.form: (tie.low, tie.high)} if tie else {}
                self.spend(1 + len(trail) // 8)
                try:
                    reading = path(self)
                    if self._stop is not None:  # the function's own `except` swallowed it
                        raise self._stop
                except _Finished as finished:
                    reading = finished.reading
                while trail:
                    fork = trail[-1]
                    fork.readings.append(reading)
                    if len(fork.readings) < len(fork.options):
                        break
                    reading = trail.pop().joined()
                    self.spend(len(reading.outcomes) // 8)
                    if fork.key is not None:
                        self._met[fork.key] = reading
                else:
                    return reading
        finally:
            CURRENT.reset(token)

    def stop(self, reason: BaseException) -> NoReturn:
        self._stop = self._stop or reason
        raise self._stop

    def spend(self, steps: int) -> None:
        self._budget.left -= steps
        if self._budget.left < self._floor:
            self.stop(Overworked())

    def tick(self) -> None:
        """Counts a small part of a step, such as one round of a loop."""
        self._ticks += 1
        if not self._ticks % _TICKS_A_STEP:
            self.spend(1)

    def name(self, *recipe: Any) -> int:
        """Equal for numbers that are computed in the same way."""
        return self._names.setdefault(recipe, len(self._names))

    def cut(self, field: int, parts: Sequence[range]) -> NoReturn:
        self.stop(Cut(field, parts))

    def enumerate(self, field: int) -> NoReturn:
        side = self.box[field]
        self.cut(field, [side[index : index + 1] for index in range(length(side))])

    def give_up(self, field: int | None) -> NoReturn:
        """This path may end in anything. Halving `field` may show more."""
        if self.exact and field is not None:
            if length(self.box[field]) <= 4 * limits.FEW_TIED:
                self.enumerate(field)
            self.cut(field, halves(self.box[field]))
        self.stop(_Finished(Reading({ANY: (ZERO, ONE)}, field)))

    def part(self, form: Form, bound: int) -> None:
        """Stops the run if the states on each side of the bound can be counted."""
        is_free = self._tie is None or self._tie.form == form
        if self._method is Method.TIES and is_free and is_countable(form):
            self.stop(Part(form, bound))

    def either(self, field: int | None) -> bool:
        """A condition that holds for some states of the box, perhaps, and not for others."""
        if self._depth == len(self._trail) and field is not None:
            self._undecided += 1
            if self.exact:
                self.cut(field, halves(self.box[field]))
            if self._undecided > limits.UNDECIDED:
                self.give_up(field)
        return bool(self.pick(lambda: [(True, None), (False, None)], field))

    def pick(
        self, options: Callable[[], Sequence[tuple[Any, Chance | None]]], tied: int | None = None
    ) -> Any:
        """One of the options of a draw. Another run takes each of the others."""
        trail = self._trail
        if self._depth == len(trail):
            reach = self._reach()
            if reach < limits.FAINT and len(trail) > _LONG_RUN:
                self.give_up(None)
            possible = [each for each in options() if each[1] is None or each[1][1] > 0]
            trail.append(_Fork(possible, tied, reach))
        fork = trail[self._depth]
        self._depth += 1
        return fork.options[len(fork.readings)][0]

    def meet(self, future: Callable[[], Hashable]) -> None:
        """Paths with equal `future` go on alike, so only the first is followed. None: unknown."""
        trail = self._trail
        # Only the first meeting after a fork is marked, which a replay can tell as well.
        if not self._depth or trail[self._depth - 1].options is _MEETING:
            return
        if self._depth == len(trail):
            key = future()
            key = None if key is None else (key, frozenset(self.known.items()))
            if key in self._met:
                self.stop(_Finished(self._met[key]))
            trail.append(_Fork(_MEETING, None, self._reach(), key))
        self._depth += 1

    def has_drawn(self) -> bool:
        forks = (fork.options for fork in self._trail)
        return self.has_noise or any(len(each) > 1 and each[0][1] is not None for each in forks)

    def _reach(self) -> float:
        if not self._trail:
            return 1.0
        last = self._trail[-1]
        chance = last.options[len(last.readings)][1]
        return last.reach * (1.0 if chance is None else float(chance[1]))


CURRENT: ContextVar[Run] = ContextVar("run")
