"""The timing pass: the time of a call is one more number of its outcome.

The runner calls the two inputs in a random order, so whatever else the machine does favours
neither. Where arguments lie in memory can still favour one by a little. So a run on the rarer input
counts as in the event whenever a time within the resolution would put it there.
"""

from __future__ import annotations

import functools
import gc
import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from time import perf_counter_ns
from typing import Any

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.events.nodes import AllOf, Between, Event, Fact, Number, all_of, number_in
from dpverify.events.table import Numbers
from dpverify.floats.cases import Cases
from dpverify.floats.cuts import Reading, sharpest, tail
from dpverify.floats.pursuit import Pursuit, Trial, contrast_of
from dpverify.lang.ir import Program
from dpverify.outcomes import Block, Container
from dpverify.sample.limits import OutOfTime
from dpverify.sample.runner import Case, Samples
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.ranked import distinct, interleaved
from dpverify.search.learn.contrast import Contrast, Proposal
from dpverify.settings import Settings
from dpverify.witness import Progress, Witness

# Times that differ by less than this share plus so many microseconds are not told apart.
RELATIVE_RESOLUTION, RESOLUTION = 0.05, 0.1
TIME = Number("microseconds")
FIRST_RUNS, MOST_RUNS = 100, 1 << 17  # a side
FIRST_CASES = 8
CASE_SHARE = 0.5  # of the time that is left, which one case must leave to others
MAX_PATHS, MAX_FACTS = 4, 8
_QUANTILES = np.linspace(0, 1, 41)


class TimingPass:
    def __init__(
        self,
        mechanism: Mechanism,
        program: Program | None,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        self.bench = Bench(
            _timed(mechanism), None, replace(settings, jobs=1, cluster=None), progress
        )
        self.pursuit = Pursuit(self.bench, settings.alpha, "timing", self._tally)
        self._candidates = Candidates(mechanism, program, settings.pinned)

    def run(self, rounds: int = 6) -> Witness | None:
        """Searches until the time is up. Each round has more cases, and more runs for the first."""
        bench, deadline = self.bench, self.bench.deadline
        special = Cases(self._candidates, self._candidates.parameters.base).special()
        source = distinct(interleaved(self._candidates.cases(), special))
        cases: list[Case] = []
        for turn in range(rounds):
            cases += itertools.islice(source, FIRST_CASES << turn)
            for place, case in enumerate(cases):
                if bench.left <= 0.01 * bench.seconds:
                    return None
                runs = FIRST_RUNS * 4**turn // (1 + place // 2) if turn else FIRST_RUNS
                bench.deadline -= CASE_SHARE * bench.left
                witness = self._on_case(case, max(runs, FIRST_RUNS))
                bench.deadline = deadline
                if witness:
                    return witness
        return None

    def again(self, case: Case, event: Event, runs: int) -> Witness:
        """Replays a witness. Times belong to one machine, so the event is first learned anew."""
        bench, deadline = self.bench, self.bench.deadline
        bench.deadline -= CASE_SHARE * bench.left
        witness = self._on_case(case, FIRST_RUNS) or self._on_case(case, max(runs, FIRST_RUNS))
        bench.deadline = deadline
        return witness or self.pursuit.look(case, event, max(runs, 1), last=True)

    def _on_case(self, case: Case, runs: int) -> Witness | None:
        with suppress(OutOfTime):
            return self.pursuit.chase(Trial(case, self._learn, runs, MOST_RUNS))
        return None

    def _learn(self, case: Case, runs: int) -> Proposal | None:
        contrast = contrast_of(self.bench, case, self._chunks(case, runs))
        times = np.concatenate([TIME.values(table) for table in contrast.tables])
        if np.isnan(times).all():
            return None
        marks = np.nanquantile(times, _QUANTILES)
        # Cuts between two clusters of times, where no quantile falls, are the most robust.
        between = np.geomspace(max(marks[0], RESOLUTION), max(marks[-2], RESOLUTION), 60)
        cuts = np.unique([float(f"{cut:.3g}") for cut in (*marks, *between)])
        with np.errstate(all="ignore"):
            regions = [*distinct(_regions(contrast))]
            reading = Reading(TIME.values, functools.partial(tail, TIME), _blurred)
            return sharpest(contrast, regions, reading, cuts)

    def _tally(self, case: Case, event: Event, runs: int) -> tuple[int, int]:
        lenient = all_of(map(_widened, event.events if isinstance(event, AllOf) else (event,)))
        counts = [
            (event.count(one), lenient.count(other)) for one, other in self._chunks(case, runs)
        ]
        return sum(first for first, _ in counts), sum(second for _, second in counts)

    def _chunks(self, case: Case, runs: int) -> Iterator[Samples]:
        bench = self.bench
        for first, second in bench.runner.chunks(case, runs, bench.rng(), bench.deadline):
            yield [*map(_labelled, first)], [*map(_labelled, second)]


def _timed(mechanism: Mechanism) -> Mechanism:
    """The mechanism that also returns its time. The copying of its arguments is not timed."""
    function, one = mechanism.function, {mechanism.batch: 1} if mechanism.batch else {}

    @functools.wraps(function)
    def timed(*arguments: Any, **named: Any) -> tuple[Any, float]:
        collects = gc.isenabled()
        gc.disable()  # or our own garbage would be collected on its time
        try:
            started = perf_counter_ns()
            outcome = function(*arguments, **named, **one)
            return outcome, (perf_counter_ns() - started) / 1000
        finally:
            if collects:
                gc.enable()

    return replace(mechanism, function=timed, batch=None)


def _labelled(block: Block) -> Block:
    """Gives the two parts of a timed outcome the paths "out" and "microseconds"."""
    if not isinstance(block.template, Container):
        return block
    return replace(block, template=Container("timed", block.template.items, ("{}", TIME.path)))


def _blurred(cuts: Any, above: bool) -> Any:
    """The cuts, moved by the resolution so that more times are past them."""
    factor = 1 + RELATIVE_RESOLUTION
    return (cuts - RESOLUTION) / factor if above else cuts * factor + RESOLUTION


def _widened(event: Event) -> Event:
    if isinstance(event, Between) and event.term == TIME:
        return Between(TIME, _blurred(event.low, True), _blurred(event.high, False))
    return event


def _regions(contrast: Contrast) -> Iterator[Event]:
    """Sets of returned values, within which the time may tell how large the noise was."""
    yield AllOf(())
    layouts = [layout for table in contrast.tables for layout in table.layouts]
    facts = [layout.facts for layout in layouts]
    yield from map(Fact, sorted(set.union(*facts) - set.intersection(*facts))[:MAX_FACTS])
    slots = {path: slot for layout in layouts for path, (_, slot) in layout.slots.items()}
    lengths = [path for layout in layouts for path in layout.lengths]
    for path in [*distinct(p for p in (*lengths[:1], *slots) if p != TIME.path)][:MAX_PATHS]:
        number = Number(path)
        values: Numbers = np.concatenate([number.values(table) for table in contrast.tables])
        values = np.sort(values[np.isfinite(values)])
        marks = [float(f"{x:.3g}") for x in values[len(values) // 24 :: len(values) // 12 + 1]]
        marks = [*distinct(number_in(slots[path], x) if path in slots else x for x in marks)]
        for place, low in enumerate(marks):
            yield from (Between(number, low, high) for high in marks[place : place + 3])
            yield from (Between(number, low=low), Between(number, high=low))
