"""Improves a pair and an event step by step, and then simplifies them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from dpverify.sample.runner import Case
from dpverify.search.computed import pairs
from dpverify.search.computed.aims import FINE_STEPS, STEPS, Aim, groups_of, other_shapes, strides
from dpverify.search.computed.scout import LEAST_LOG, Scout, Spent, Trial, best_of

GAIN = 5e-4  # the least that is worth a step, as a share of the loss; estimates err by less
_MOST_REPEATS = 12  # of one stride
_SHORT = 4  # a list that grows to at most this length gets fresh events too
_FAR = 256.0  # scales of the noise, within which an end of its support is looked for
_HALVINGS = 14
_MOST_EDGES = 2  # numbers of the outcome whose ends are looked for
_LEAP = 0.25  # gain for which an event may be as rare as those at an end are
_MOST_SPANS = 32  # that are changed one by one


class _Enough(Exception):
    """The score asked for has been reached."""


class Climb:
    """Keeps `best`, which stays valid when the scout raises `Spent`."""

    def __init__(self, scout: Scout, start: Trial) -> None:
        self.scout = scout
        self.best = start
        self._enough = math.inf
        self._least_gain: Callable[[Trial], float] = least_gain

    def run(
        self,
        enough: float = math.inf,
        content: float = math.inf,
        longest: int = 0,
        parameters: Sequence[dict[str, Any]] = (),
    ) -> None:
        """Stops at once on `enough`, after a round on `content`, and when nothing helps.

        Lists may grow to `longest`, and the public parameters may become any of `parameters`.
        """
        self._enough = enough
        growth = partial(self._growth, longest)
        # The cheap moves come first. Any of them may bring a new event, whose ranges are not set.
        moves: list[Callable[[], None]] = [self.event, self._ways, growth, self.event]
        moves += [self._edges, self._levels, self._slides, partial(self._parameters, parameters)]
        with suppress(_Enough):
            while self.best.score < min(enough, content):
                before = self.best
                for move in moves:
                    move()
                if self.best.score - before.score < 4 * least_gain(before):
                    return

    def event(self) -> None:
        if len(self.best.aims) > 1:
            return
        singly = len(self.best.aims[0].spans) <= _MOST_SPANS
        for group in groups_of(self.best.aims[0], singly):
            case, aim = self.best.case, self.best.aims[0]
            self._offer(self.scout.trial(case, other) for other in other_shapes(aim, group))
            self._stride(group, STEPS)

    def polish(self) -> None:
        """Moves the event's ends for any gain at all. With a delta, the loss peaks at one place."""
        self._least_gain = lambda _: 1e-12
        if len(self.best.aims) == 1 and len(self.best.aims[0].spans) <= _MOST_SPANS:
            for group in groups_of(self.best.aims[0], singly=True):
                self._stride(group, FINE_STEPS)

    def stretched(self, length: int) -> Trial | None:
        """The best trial that repeats entries to reach this length."""
        source, now = self, pairs.length_of(self.best.case)
        if 0 < now < length and (rarity := self.best.logs[0] * length / now / LEAST_LOG) > 0.5:
            # Far-out inputs gain little, and on a longer list their chance would not fit a float.
            case = pairs.scaled(self.scout.mechanism, self.best.case, 0.25 / rarity)
            source = Climb(self.scout, replace(self.best, case=case))
        orders, afresh = pairs.stretches(self.best.case, length), length <= _SHORT
        return best_of(trial for order in orders for trial in source._reordered(order, afresh))

    def shrink(self, least: float, base: dict[str, Any]) -> None:
        """Makes the witness shorter, rounder and likelier, while its score stays at `least`."""

        def take(trials: Iterable[Trial | None]) -> bool:
            found = next((trial for trial in trials if trial and trial.score >= least), None)
            self.best = found or self.best
            return found is not None

        for name, value in base.items():
            case = self.best.case
            if repr(case.parameters[name]) != repr(value):
                take(self._on(Case(case.inputs, {**case.parameters, name: value}), afresh=True))
        while take(t for cut in pairs.cuts(self.best.case) for t in self._reordered(cut, True)):
            pass
        for factor in (0.125, 0.25, 0.5):
            if take(self._on(pairs.scaled(self.scout.mechanism, self.best.case, factor))):
                break
        for index, group in self._groups():
            if any((part := self._part(index)).start[place] for place in group):
                take(self._on(part.levelled(group, 0), afresh=len(group) == len(part.start)))
        if len(self.best.aims) == 1:
            for group in groups_of(self.best.aims[0], len(self.best.aims[0].spans) <= _MOST_SPANS):
                case = self.best.case
                take(self.scout.trial(case, aim) for aim in _looser(self.best.aims[0], group))

    def _stride(self, group: list[int], steps: Sequence[float]) -> None:
        for stride in strides(self.best.aims[0], group, steps):
            for _ in range(_MOST_REPEATS):
                aim = self.best.aims[0]
                moved = aim.changed({i: aim.spans[i].shifted(d) for i, d in stride.items()})
                if not self._offer([self.scout.trial(self.best.case, moved)]):
                    break

    def _offer(self, trials: Iterable[Trial | None]) -> bool:
        found = best_of(trials)
        if found is None or not found.score > self.best.score + self._least_gain(self.best):
            return False
        self.best = found
        if found.score >= self._enough:
            raise _Enough
        return True

    def _on(self, case: Case, *likely: Aim, afresh: bool = False) -> Iterator[Trial | None]:
        """Trials of a changed case: with the `likely` aim, the present one, and fresh ones."""
        try:
            if not case.is_covered_by(self.scout.mechanism):
                return
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return  # the relation has no meaning at these parameters
        trial = self.scout.trial(case, *(likely or self.best.aims))
        yield trial
        if likely and trial is None:
            yield self.scout.trial(case, *self.best.aims)
        if afresh:
            for aim in self.scout.aims(case, wild=False):
                yield self.scout.trial(case, aim)
                yield self.scout.trial(case, aim.with_ranges_of(self.best.aims[0]))

    def _reordered(self, order: list[int], afresh: bool = False) -> Iterator[Trial | None]:
        aims = [self.best.aims[0].reordered(order)] if len(self.best.aims) == 1 else []
        return self._on(pairs.reordered(self.best.case, order), *aims, afresh=afresh)

    def _part(self, index: int) -> pairs.Numeric:
        return pairs.numerics(self.scout.mechanism, self.best.case)[index]

    def _groups(self) -> list[tuple[int, list[int]]]:
        parts = pairs.numerics(self.scout.mechanism, self.best.case)
        return [(index, group) for index, part in enumerate(parts) for group in part.groups()]

    def _edges(self) -> None:
        """Bisects for the ends of bounded noise. No slope leads there, yet supports may differ."""
        case, (aim, *others) = self.best.case, self.best.aims
        noisy = [(place, span) for place, span in enumerate(aim.spans) if span.scale]
        for (place, span), way in product([] if others else noisy[-_MOST_EDGES:], (1, -1)):
            inside, outside, last = 0.0, _FAR, None
            for turn in range(_HALVINGS):
                reach = (inside + outside) / 2 if turn else _FAR
                tail = span.beyond(span.seen + way * reach * span.scale, way)
                trial = self.scout.trial(case, aim.changed({place: tail}))
                if trial and (not turn or trial.logs[0] < LEAST_LOG / 2):
                    break  # there is no end within reach
                inside, outside = (reach, outside) if trial else (inside, reach)
                last = best_of([last, trial])
            if last and last.score > self.best.score + _LEAP:
                self._offer([last])

    def _ways(self) -> None:
        for index, group in self._groups():
            part = self._part(index)
            steps = [step for step in (1, -1) if any(part.way[place] != step for place in group)]
            cases = [part.turned(group, step) for step in steps]
            self._offer(trial for case in cases for trial in self._on(case, afresh=True))

    def _levels(self) -> None:
        for index, group in self._groups():
            for distance in self._part(index).distances(self.scout.noise(self.best.case)):
                for _ in range(_MOST_REPEATS):
                    if not self._offer(self._on(self._part(index).shifted(group, distance))):
                        break

    def _slides(self) -> None:
        self._offer(t for order in pairs.slides(self.best.case) for t in self._reordered(order))

    def _growth(self, longest: int) -> None:
        length = pairs.length_of(self.best.case)
        self._offer([self.stretched(min(2 * length, longest, self.scout.longest))])

    def _parameters(self, options: Sequence[dict[str, Any]]) -> None:
        inputs = self.best.case.inputs
        self._offer(trial for values in options for trial in self._on(Case(inputs, values)))


def climbed(scout: Scout, start: Trial, **limits: Any) -> Trial:
    """The best that `Climb.run` reaches before the budget ends."""
    climb = Climb(scout, start)
    with suppress(Spent):
        climb.run(**limits)
    return climb.best


def least_gain(trial: Trial) -> float:
    return GAIN * max(1 + trial.score, 0.01)


def _looser(aim: Aim, group: list[int]) -> Iterator[Aim]:
    """Wider ranges for the noisy numbers of `group`, the widest first."""
    spans = {place: aim.spans[place] for place in group}
    if all(span.scale and not span.is_free for span in spans.values()):
        yield aim.changed({i: span.freed() for i, span in spans.items()})
        first = spans[group[0]]
        for way in [way for way, end in ((1, first.low), (-1, first.high)) if math.isfinite(end)]:
            for share in (0, 0.25, 0.5, 1):
                yield aim.changed({i: s.beyond(s.seen * share, way) for i, s in spans.items()})
