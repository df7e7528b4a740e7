"""Takes a contender that seems to break the claim to a certified witness that is easy to read."""

from __future__ import annotations

import dataclasses
import time
from contextlib import suppress

from dpverify.sample.jobs import Job
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates, rounds_visibly
from dpverify.search.certify import Certifier, Kind, refutes
from dpverify.search.confirm import chance_range, function_agrees
from dpverify.search.learn.contrast import CAUTION
from dpverify.search.looks import Pilot, certified
from dpverify.search.race import Contender
from dpverify.search.rating import rating
from dpverify.search.shrink import simpler
from dpverify.search.trials import study
from dpverify.witness import Witness

CLEAR = 1.25  # a rating that is not worth a longer event or input to improve on
MAX_LEAP = 64  # the runs of a look, over those that it is planned on
SHORT_LOOK = 0.1  # of the time for the last look
SHRINK_STEPS = 40
SHRINK_SHARE = 0.2  # of the budget


class Disagreement(Exception):
    """The lanes do not behave as the function does."""


class Refuter:
    def __init__(
        self, bench: Bench, candidates: Candidates, alpha: float, spare: float = 0.0
    ) -> None:
        self.most_runs = 0  # a side, that one pair has had at once
        self._bench = bench
        self._candidates = candidates
        self._spare = spare  # seconds past the deadline, for a look that should succeed
        self._certifier = Certifier(bench.mechanism, alpha, bench.tally)

    def attempt(self, contender: Contender) -> Witness | None:
        """A witness for this contender or for a simpler one. Raises Disagreement."""
        self._bench.deadline += self._spare
        try:
            witness = self._certified(contender)
        finally:
            self._bench.deadline -= self._spare
        if witness is None:
            return None
        for smaller in reversed(self._shrunk(contender)[-3:]):
            if plainer := self._certified(smaller):
                return self._finished(plainer)
        return self._finished(witness)

    def last_look(self, contender: Contender, seconds: float) -> Witness | None:
        """The loss that so many seconds certify, with all the alpha left. Raises Disagreement.

        A look that runs out of time shows nothing, so a short one goes first, and times the other.
        """
        case, event = contender.oriented, contender.best.event
        self.most_runs = max(self.most_runs, contender.runs)
        stop, looks = time.monotonic() + seconds, []
        with suppress(NoOutcome):
            planned = self._bench.runs_within(case, event, seconds)
            short = max(int(SHORT_LOOK * planned), 1)
            pace = planned / (stop - time.monotonic())
            looks.append(self._look(case, contender, short))
            pace = max(
                pace / 2, short / self._bench.last_tally
            )  # the short one may be all overhead
            runs = max(int(pace * (stop - time.monotonic())), 1)
            looks.append(self._look(case, contender, runs, last=True))
        witness = max(looks, key=lambda each: (refutes(each), each.loss), default=None)
        return self._finished(witness) if witness and witness.loss else None

    def _certified(self, contender: Contender) -> Witness | None:
        """A rating flatters the event that it chose, so fresh runs first size the look."""
        case, best, runs = contender.oriented, contender.best, contender.runs
        try:
            pilot = Pilot.of(self._bench.tally, case, best.event, runs)
            counts = pilot.counts
            fresh = float(rating(contender.claim, *counts, runs, CAUTION))
            contender.best = dataclasses.replace(best, counts=counts, runs=runs, rating=fresh)
            return certified(self._bench, self._certifier, pilot, _kind(case), MAX_LEAP * runs)
        except NoOutcome:
            return None

    def _look(self, case: Case, contender: Contender, runs: int, last: bool = False) -> Witness:
        witness = self._certifier.look(case, contender.best.event, runs, _kind(case), last)
        self.most_runs = max(self.most_runs, runs)
        return witness

    def _shrunk(self, contender: Contender) -> list[Contender]:
        """Ever simpler contenders that still seem to break the claim."""
        bench, found = self._bench, [contender]
        enough = min(CLEAR, max(1.0, 0.3 + 0.7 * contender.best.rating))
        stop = max(bench.left - SHRINK_SHARE * bench.seconds, bench.left / 2)
        failed: set[str] = set()
        for _ in range(SHRINK_STEPS):
            steps = (s for s in simpler(found[-1].case, self._candidates) if s[0] not in failed)
            step, case = next(steps, ("", None))
            if case is None or bench.left - contender.seconds < stop:
                break
            [done] = bench.do([Job(study, case, (contender.runs, None, enough), bench.left - stop)])
            if isinstance(done.value, NoOutcome) or done.value.best.rating < enough:
                failed.add(step)
                continue
            claim = bench.mechanism.claim_at(case.parameters)
            found.append(Contender(case, claim, done.value.best, 0, contender.runs, done.seconds))
        return found[1:]

    def _finished(self, witness: Witness) -> Witness:
        assert witness.definition and witness.counts and witness.runs
        bench, case = self._bench, Case(witness.inputs, witness.parameters)
        chances = [*map(chance_range, witness.counts, witness.runs)]
        if bench.runner.on_lanes and not function_agrees(
            bench.mechanism, case, witness.definition, chances, bench.rng()
        ):
            raise Disagreement
        hint = self._candidates.parameters.hint(witness.parameters)
        return dataclasses.replace(witness, hint=hint)


def _kind(case: Case) -> Kind:
    return "floating-point" if rounds_visibly(case) else "algorithm"
