"""Screens many cases at two runs each, and hands the race those that look worst.

A case stands out if its ledger overspends, or if its two outcomes part in spite of the replay.
And where two inputs make the function behave in different ways, as when one makes it raise, some
two neighbours between them do too, which bisection finds.
"""

from __future__ import annotations

import itertools
import math
import random
import statistics
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress

import numpy as np

from dpverify.outcomes import Container, Raised
from dpverify.sample.limits import NoOutcome
from dpverify.sample.recording.tracer import Trace, Tracer
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates, key_of, rounds_visibly
from dpverify.search.candidates.chains import chain
from dpverify.search.candidates.mutations import mutated
from dpverify.search.kinks import kinks
from dpverify.search.ledger import Ledger, ledger_of

HEAD_START, HEAD_SHARE = 48, 0.12  # cases, and of the budget at most
GLANCE = 6  # cases
SHARE = 0.25  # of the time since, at most
PLAIN = 8.0  # times the claim: a larger overspend is no easier to certify
BETTER = 1.2  # than the last lead of its kind, to be one
ALIKE = 3  # leads of a kind that has no size
MAX_BISECTIONS = 8
FIRST_PATIENCE, LEAST_PATIENCE, SLOWER = 0.2, 0.05, 20  # seconds for a run; times the usual
KINKS_AFTER = 72  # cases
STEER_EVERY, STEERED = 600, 150  # cases


class Guide:
    def __init__(self, bench: Bench, candidates: Candidates, cases: Iterator[Case]) -> None:
        self._bench, self._candidates = bench, candidates
        self._chance = random.Random(bench.rng().bytes(8))
        self._tracer = Tracer(bench.mechanism, self._chance.getrandbits(32))
        self.width = 0  # the most numbers in one of the first outcomes
        self._seen: set[int] = set()
        self._stalled: set[int] = set()
        self._times: list[float] = []  # of a run, in the first cases
        self._spent = 0.0
        self._best: dict[str, tuple[float, Case]] = {}  # by kind of lead
        self._waiting: dict[Hashable, Case] = {}
        self._counts: Counter[str] = Counter()
        self._habits: dict[str, dict[Hashable, Case]] = {}  # by parameters: the first case of each
        self._steps = self._screening(cases)
        for _ in range(HEAD_START // GLANCE):
            if not self._has_plain_lead():
                self._advance(GLANCE, HEAD_SHARE * bench.seconds - self._spent)

    @property
    def seconds_a_run(self) -> float:
        return statistics.median(self._times or [FIRST_PATIENCE])

    def stalls(self, case: Case) -> bool:
        """Whether the case has been seen to be far slower than others."""
        return any(hash(repr((side, case.parameters))) in self._stalled for side in case.inputs)

    def overspends(self, case: Case) -> bool:
        """Whether the case has the worst ledger so far, and that is past the claim."""
        spent, worst = self._best.get("spent", (0.0, None))
        return case is worst and spent > 1

    def lead(self, effort: int) -> Case | None:
        """The next case worth sampling, after so many more have been screened."""
        if not self._waiting:
            self._advance(effort, SHARE * (self._bench.seconds - self._bench.left) - self._spent)
        return self._waiting.pop(next(iter(self._waiting))) if self._waiting else None

    def _has_plain_lead(self) -> bool:
        spent, _ = self._best.get("spent", (0.0, None))
        return spent >= PLAIN or bool(self._waiting.keys() - self._best.keys())

    def _advance(self, count: int, seconds: float) -> None:
        started = time.monotonic()
        # A failure ends the screening. If it is the function's own, sampling will meet it too.
        with suppress(Exception):
            for _ in range(count):
                if time.monotonic() - started >= seconds or next(self._steps, None) is None:
                    break
        self._spent += time.monotonic() - started

    def _screening(self, cases: Iterator[Case]) -> Iterator[float]:
        for count, case in enumerate(cases, 1):
            yield self._screen(case)
            if count > HEAD_START and count % 3 == 0 and self._best:
                _, parent = self._chance.choice([*self._best.values()])
                if mutant := mutated(parent, self._candidates, self._chance):
                    yield self._screen(mutant)
            if count == KINKS_AFTER:
                for edge in kinks(self._candidates, self._trace):
                    if (badness := self._screen(edge)) > BETTER:
                        self._waiting["kink", key_of(edge)] = edge
                    yield badness
            if count % STEER_EVERY == 0:
                self._steer()
        for _ in range(4):
            yield self._steer()

    def _steer(self) -> float:
        """Lets Hypothesis draw cases, and climb by their ledgers."""
        stop = time.monotonic() + HEAD_SHARE * min(self._bench.seconds, self._bench.left)
        if time.monotonic() + STEERED * (4 * self.seconds_a_run + 0.003) < stop:
            from dpverify.search.candidates.strategies import case_strategy, explore

            def visit(drawn: Case) -> float | None:
                covered = self._candidates.covered([drawn] if time.monotonic() < stop else [])
                return next(map(self._screen, covered), None)

            base = self._candidates.parameters.base
            strategy = case_strategy(self._bench.mechanism, base, self._candidates.constants(base))
            explore(strategy, STEERED, self._chance.getrandbits(62), visit)
        return 0.0

    def _screen(self, case: Case) -> float:
        """Notes what the case shows, and says how bad it looks."""
        if (key := key_of(case)) in self._seen or rounds_visibly(case) or self.stalls(case):
            return 0.0
        self._seen.add(key)
        started, claim = time.monotonic(), self._bench.mechanism.claim_at(case.parameters)
        try:
            ledger = ledger_of(self._tracer, case, claim, self._patience)
        except NoOutcome:
            self._stalled.add(hash(repr((case.inputs[self._tracer.side], case.parameters))))
            return 0.0
        if len(self._times) < GLANCE:
            self.width = max(self.width, len(ledger.first.numbers))
        if len(self._times) < HEAD_START:
            self._times.append((time.monotonic() - started) / 2)
        self._bench.runner.runs += 2
        self._note(case, ledger)
        self._compare(case, ledger.first)
        return min(ledger.spent, 1e6) + math.atan(ledger.unexplained)

    def _note(self, case: Case, ledger: Ledger) -> None:
        for line in ledger.lines:
            if line.share == math.inf:
                self._offer(f"fault at {line.position}", case)
        if ledger.unexplained == math.inf:
            self._offer("parted", case)
        elif ledger.unexplained and case.parameters is self._candidates.parameters.base:
            self._offer_best("moved", ledger.unexplained, case)
        if 1 / BETTER < ledger.spent < math.inf:
            self._offer_best("spent", min(ledger.spent, PLAIN), case, least=1.001)

    def _offer(self, kind: str, case: Case) -> None:
        self._counts[kind] += 1
        if self._counts[kind] <= ALIKE:
            self._waiting[kind, self._counts[kind]] = case

    def _offer_best(self, kind: str, size: float, case: Case, least: float = 0.0) -> None:
        best = self._best.get(kind, (0.0, case))[0]
        if size > BETTER * best or size > least >= best:
            self._best[kind] = size, case
            if size > least:
                self._waiting[kind] = case

    def _compare(self, case: Case, trace: Trace) -> None:
        habits = self._habits.setdefault(repr(case.parameters), {})
        if (habit := _habit(trace)) in habits:
            return
        others, habits[habit] = [*habits.values()], case
        if others and self._counts["bisected"] < MAX_BISECTIONS:
            self._counts["bisected"] += 1
            with suppress(NoOutcome, ArithmeticError):
                for edge in itertools.islice(self._edges(others[0], case, habit), 1):
                    self._waiting = {habit: edge, **self._waiting}

    def _edges(self, start: Case, end: Case, habit: Hashable) -> Iterator[Case]:
        """Neighbours on the way between the two first inputs, of which only one has the habit."""
        mechanism, parameters = self._bench.mechanism, end.parameters

        def has_habit(inputs: dict[str, object]) -> bool:
            return _habit(self._trace(inputs, parameters)) == habit

        for name, relation in mechanism.private.items():
            ends = start.inputs[0][name], end.inputs[0][name]
            at, high = chain(*ends, relation, mechanism.parameters[name].kind, parameters)
            low, rest = 0, end.inputs[0]
            if has_habit({**rest, name: at(low)}):
                continue
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (
                    (low, middle) if has_habit({**rest, name: at(middle)}) else (middle, high)
                )
            edge = Case(({**rest, name: at(high)}, {**rest, name: at(low)}), parameters)
            yield from self._candidates.covered([edge])

    def _trace(self, inputs: dict[str, object], parameters: dict[str, object]) -> Trace:
        return self._tracer.trace(Case((inputs, inputs), parameters), 0, self._patience)

    @property
    def _patience(self) -> float:
        usual = max(SLOWER * self.seconds_a_run, LEAST_PATIENCE) if self._times else FIRST_PATIENCE
        return min(usual * (1 if self._times else 2 ** len(self._stalled)), self._bench.left / 4)


def _habit(trace: Trace) -> Hashable:
    """What kind of thing a run does, apart from its numbers."""
    template = trace.template
    kind = template.type if isinstance(template, Raised | Container) else type(template).__name__
    sites = frozenset(call.site for call in trace.calls)
    return kind, bool(np.isfinite(trace.numbers).all()), sites
