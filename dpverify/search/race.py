"""Races cases against each other, so that samples go to those that show the highest loss.

This is asynchronous successive halving (Li and others, 2020). A case starts on the lowest rung
with few runs. The best quarter of each rung moves up to the next, with four times as many.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dpverify.api.mechanism import Claim
from dpverify.sample.jobs import Done, Job
from dpverify.sample.limits import NoOutcome, OutOfTime
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates, key_of, rounds_visibly
from dpverify.search.candidates.mutations import mutated
from dpverify.search.guide import Guide
from dpverify.search.learn.contrast import Proposal
from dpverify.search.rating import rating
from dpverify.search.trials import Study, study

GROWTH = 4
PLAIN_SIZE = 12  # numbers in an input, past which a run is taken to cost in proportion
WIDE = 64  # numbers in an outcome
MUTATE_AFTER = 12  # cases
SCREENED = 12  # cases that the guide looks at, for each that is sampled
LEAST_PATIENCE = 0.3  # seconds
MANY_RUNS = 100  # on the lowest rung, which only a quick function gets
SUSPECT_PARAMETERS = 10  # sets of them
SUSPECT_SHARE = 0.2  # of the time so far
DELTAS = 1000  # times that an event of chance delta must occur, for more runs to add little


@dataclass(eq=False)
class Contender:
    case: Case
    claim: Claim
    best: Proposal
    rung: int
    runs: int  # a side, on this rung
    seconds: float  # that they took
    promoted: bool = False

    @property
    def oriented(self) -> Case:
        """The case with the input first on which the event is likelier."""
        return self.case.swapped() if self.best.swapped else self.case


class Race:
    def __init__(
        self,
        bench: Bench,
        candidates: Candidates,
        cases: Iterator[Case],
        first_runs: int,
        enough: float = math.inf,
        keep: Callable[[Case], bool] | None = None,
        guide: Guide | None = None,
    ) -> None:
        """Of the events with a rating of `enough`, the shortest wins. `keep` limits the cases."""
        self.rungs: list[list[Contender]] = [[]]
        self._bench = bench
        self._candidates = candidates
        self._cases = cases
        self._first_runs = first_runs
        self._enough = enough
        self._keep = keep
        self._guide = guide
        self._running: dict[Job[Study], int] = {}  # the rung of each
        self._seen: set[int] = set()
        self._unfinished: list[Case] = []
        self._suspects: set[int] = set()  # the `id` of each case that `_suspect` takes in turn
        self._on_suspects = 0.0  # seconds
        self._firsts: dict[str, Case] = {}  # the plainest case at each of the first parameters
        self._chance = random.Random(bench.rng().bytes(8))

    def contenders(self, reserve: float) -> Iterator[Contender]:
        """Each result as it comes in, until only `reserve` seconds of the budget are left."""
        bench = self._bench
        for job, done in bench.stream(lambda: self._next(bench.left - reserve), reserve):
            if contender := self._record(self._running.pop(job), job, done):
                yield contender

    def run(self, reserve: float) -> None:
        for _ in self.contenders(reserve):
            pass

    def leaders(self) -> list[Contender]:
        """The latest result of each case on the upper rungs, the best first."""
        latest = {id(c.case): c for rung in self.rungs[-3:] for c in rung}
        return sorted(latest.values(), key=lambda contender: -contender.best.rating)

    def _next(self, left: float) -> Job[Study] | None:
        if left <= 0 or (entry := self._entry(left)) is None:
            return None
        rung, job = entry
        self._running[job] = rung
        return job

    def _entry(self, left: float) -> tuple[int, Job[Study]] | None:
        contender = self._promotable(left) or self._suspect(left)
        case = None if contender else self._new_case()
        if case is not None:
            self._bench.pairs += 1
            self._note_first(case)
            size = max(_size(case.inputs[0]), _size(case.inputs[1]), PLAIN_SIZE)
            # On lanes, few runs take as long as hundreds.
            least = min(self._first_runs, 512 if self._bench.runner.on_lanes else 24)
            runs = max(self._first_runs * PLAIN_SIZE // size, least)
            weight = GROWTH if self._guide and self._guide.overspends(case) else 1
            # A case far slower than the first is dropped: it may never return.
            usual = self.rungs[0][0].seconds if self.rungs[0] else math.inf
            patience = max(min(8 * weight * usual, self._bench.seconds / 3), LEAST_PATIENCE)
            return 0, Job(study, case, (weight * runs, None, self._enough), patience)
        contender = contender or self._promotable(left, anyone=True)
        if contender is None:
            return None
        contender.promoted = True
        arguments = GROWTH * contender.runs, contender.best, self._enough
        return contender.rung + 1, Job(study, contender.case, arguments)

    def _promotable(self, left: float, anyone: bool = False) -> Contender | None:
        """`anyone`: no new case is left, so there is nothing to save the samples for."""
        for rung in self.rungs if anyone else reversed(self.rungs):
            rung.sort(key=lambda contender: -contender.best.rating)
            places = len(rung) // GROWTH or int(bool(rung) and self._looks_broken(rung[0]))
            for contender in rung[: len(rung) if anyone else places]:
                if not contender.promoted and GROWTH * contender.seconds < left / 2:
                    return contender
        return None

    def _note_first(self, case: Case) -> None:
        if len(self._firsts) < SUSPECT_PARAMETERS:
            first = self._firsts.setdefault(repr(case.parameters), case)
            if self._first_runs > MANY_RUNS:
                self._suspects.add(id(first))

    def _suspect(self, left: float) -> Contender | None:
        """A case to promote whatever its rating, since few runs cannot show a rare event.

        The plainest case comes first, if it may spend more than a delta. The guide's leads and the
        plainest cases at other parameters then share some time: at a small epsilon, even a gross
        fault is rated below a right case at a large one.
        """
        if self._guide is None:
            return None
        waiting = [c for rung in self.rungs for c in rung if not c.promoted]
        gone = self._bench.seconds - self._bench.left
        plainest = next(iter(self._firsts.values()), None)
        for contender in (c for c in waiting if c.case is plainest):
            is_unseen = contender.best.counts[1] == 0 or contender.best.rating < 0.5
            is_short = 0 < contender.claim.delta * contender.runs < DELTAS
            if is_unseen and is_short and GROWTH * contender.seconds < min(gone, left / 3):
                return contender
        leads = (c for c in waiting if id(c.case) in self._suspects)
        if lead := min(leads, key=lambda contender: contender.seconds, default=None):
            cost = GROWTH * lead.seconds
            if self._on_suspects + cost < SUSPECT_SHARE * gone and cost < left / 2:
                self._on_suspects += cost
                return lead
        return None

    def _looks_broken(self, contender: Contender) -> bool:
        best = contender.best
        return self._enough < math.inf and bool(
            rating(contender.claim, *best.counts, best.runs, 1.5) > 1
        )

    def _new_case(self) -> Case | None:
        if self._unfinished:
            return self._unfinished.pop(0)
        # The plainest case goes first: it shows most faults, and makes the best witness.
        effort = SCREENED if self._first_runs > MANY_RUNS else SCREENED // 3
        while self._guide and self._bench.pairs and (lead := self._guide.lead(effort)):
            if self._is_new(lead):
                self._suspects.add(id(lead))
                return lead
        mutate = self._bench.pairs >= MUTATE_AFTER and self._bench.pairs % 3 == 0
        for sources in ((self._mutants(),) * mutate, (self._cases, self._mutants())):
            for source in sources:
                for case in source:
                    if self._is_new(case):
                        return case
        return None

    def _is_new(self, case: Case) -> bool:
        key = key_of(case)
        if key in self._seen or (self._guide and self._guide.stalls(case)):
            return False
        self._seen.add(key)
        if not self._bench.mechanism.floating_point and rounds_visibly(case):
            return False
        return self._keep is None or self._keep(case)

    def _mutants(self) -> Iterator[Case]:
        leaders = self.leaders()[:8]
        for _ in range(30 * bool(leaders)):
            parent = leaders[int(len(leaders) * self._chance.random() ** 2)]
            if case := mutated(parent.case, self._candidates, self._chance):
                yield case

    def _record(self, rung: int, job: Job[Study], done: Done[Study]) -> Contender | None:
        case, runs = job.case, job.arguments[0]
        if isinstance(done.value, NoOutcome):
            is_cut_off = isinstance(done.value, OutOfTime) and done.seconds < job.seconds
            if rung == 0 and is_cut_off:  # by the end of a stage; the next may have time
                self._unfinished.append(case)
            elif rung == 0:
                self._bench.note(
                    f"some inputs were left out, as the mechanism {done.value} on them"
                )
            return None
        if self._candidates.parameters.misused(case.parameters, done.value.errors):
            return None
        claim = self._bench.mechanism.claim_at(case.parameters)
        contender = Contender(case, claim, done.value.best, rung, runs, done.seconds)
        if rung == len(self.rungs):
            self.rungs.append([])
        self.rungs[rung].append(contender)
        return contender


def first_runs(bench: Bench, guide: Guide) -> int:
    """The runs a side with which a case starts. Few classes of speed keep a seed's course fixed."""
    if bench.runner.on_lanes or bench.mechanism.batch is not None:
        return 2048 if guide.width < WIDE else 512
    each = guide.seconds_a_run
    return 256 if each < 6e-4 else 24 if each < 4e-3 else 12


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return len(value) if isinstance(value, list | tuple) else 1
