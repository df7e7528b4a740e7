"""The search for a witness, from start to end."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.lang.ir import Program
from dpverify.outcomes import Raised
from dpverify.proofs import Lead
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case, Runner
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.ranked import interleaved
from dpverify.search.certify import refutes
from dpverify.search.computed.hunt import computed_search
from dpverify.search.computed.miniature import miniature_leads
from dpverify.search.guide import Guide
from dpverify.search.maximise import strongest
from dpverify.search.power import blind_spot
from dpverify.search.race import Race, first_runs
from dpverify.search.refute import CLEAR, Disagreement, Refuter
from dpverify.settings import Settings
from dpverify.witness import Progress, SearchResult, Witness

LAST_LOOK = 0.12  # of the budget
TO_CERTIFY = 0.6  # of all runs: about what is left when a violation is first noticed
STRUCTURED_FIRST = 120  # cases, before Hypothesis is worth its import
TRIES_TO_RETURN = 120  # inputs


def search(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    leads: Sequence[Lead] = (),
    progress: Progress | None = None,
    spare: float = 0.0,
) -> SearchResult:
    """Looks for a certified violation for at most `settings.seconds`. Raises MechanismError.

    It first tries to compute one, and samples for the time that is left. It takes `spare` seconds
    more if it needs them to certify one that it has seen.
    """
    if program is None:
        return sampled_search(mechanism, None, settings, leads, progress, spare)
    deadline = time.monotonic() + settings.seconds
    leads = (*miniature_leads(mechanism, program, settings), *leads)
    computed = computed_search(mechanism, program, settings, leads)
    if computed.witness:
        return computed
    left = replace(settings, seconds=max(deadline - time.monotonic(), settings.seconds / 4))
    sampled = sampled_search(mechanism, program, left, leads, progress, spare)
    notes = (*computed.notes, *sampled.notes)
    return replace(sampled, pairs=computed.pairs + sampled.pairs, notes=notes)


def sampled_search(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    leads: Sequence[Lead] = (),
    progress: Progress | None = None,
    spare: float = 0.0,
) -> SearchResult:
    """As `search`, by samples alone: on lanes, or of the function itself if there is no program."""
    bench = Bench(mechanism, program, settings, progress)
    candidates = Candidates(mechanism, program, settings.pinned)
    refuter = Refuter(bench, candidates, settings.alpha, spare)
    guide = Guide(bench, candidates, candidates.cases(leads))
    runs = first_runs(bench, guide)

    def attempt() -> Witness | None:
        structured = candidates.cases(leads)
        cases = itertools.chain(
            itertools.islice(structured, STRUCTURED_FIRST),
            interleaved(structured, _drawn(bench, candidates)),
        )
        race = Race(bench, candidates, cases, runs, CLEAR, guide=guide)
        for contender in race.contenders(LAST_LOOK * bench.seconds):
            if contender.best.rating > 1 and (witness := refuter.attempt(contender)):
                return witness
        leaders = race.leaders()
        return refuter.last_look(leaders[0], 0.7 * bench.left) if leaders else None

    result, claim = _result(bench, attempt), mechanism.claim_at(candidates.parameters.base)
    if result.witness or not refuter.most_runs:
        return result
    most, budget = max(refuter.most_runs, runs), max(int(bench.runs * TO_CERTIFY / 2), 1)
    blind = (blind_spot(claim, each, budget, settings.alpha / 8) for each in (most, runs))
    return replace(result, blind=tuple(blind))


def audit(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    starts: Sequence[Case] = (),
    progress: Progress | None = None,
    keep: Callable[[Case], bool] | None = None,
) -> SearchResult:
    """The highest loss that the whole budget certifies, as `highest`. Raises MechanismError.

    The public parameters stay at `settings.pinned`, and else at their defaults. The cases of
    `starts` are tried first, and only cases that `keep` accepts are tried at all.
    """
    bench = Bench(mechanism, program, settings, progress)
    parameters = Candidates(mechanism, program, settings.pinned).parameters.base
    candidates = Candidates(mechanism, program, parameters)
    refuter = Refuter(bench, candidates, settings.alpha)

    def attempt() -> Witness | None:
        best = strongest(bench, candidates, starts, keep)
        return refuter.last_look(best, 0.88 * bench.left) if best else None

    return _result(bench, attempt)


def ensure_returns(mechanism: Mechanism, settings: Settings) -> None:
    """Raises MechanismError if the mechanism raises on every input tried. Takes a few calls."""
    runner, rng = Runner(mechanism), np.random.default_rng(settings.seed)
    started = time.monotonic()
    deadline = started + settings.seconds
    candidates = Candidates(mechanism, None, settings.pinned)
    errors: list[Raised] = []
    failure = None
    alone = (Case((side, side), c.parameters) for c in candidates.cases() for side in c.inputs)
    for case in itertools.islice(alone, TRIES_TO_RETURN):
        try:
            # The first call may be slow with good reason: it imports, compiles and fills caches.
            limit = min(deadline, time.monotonic() + 0.8 * (deadline - time.monotonic()))
            first, second = next(runner.chunks(case, 1 + bool(errors), rng, limit))
        except NoOutcome as error:
            failure = failure or error
            if error.position is None and time.monotonic() < limit:
                continue
            break
        templates = [block.template for block in (*first, *second)]
        if not all(isinstance(template, Raised) for template in templates):
            return
        errors += [template for template in templates if isinstance(template, Raised)]
    if errors:
        problem = f"it raises on every input tried: {errors[0].type}: {errors[0].message}"
        raise MechanismError(problem, runner.raised_at or mechanism.position)
    if failure is not None:
        raise MechanismError(f"it {failure}", failure.position or mechanism.position)


def _result(bench: Bench, attempt: Callable[[], Witness | None]) -> SearchResult:
    import scipy.special  # noqa: F401  # or the first look would spend its time on this

    try:
        found = attempt()
    except Disagreement:
        bench.note("the fast sampler disagreed with the function, which was then run instead")
        bench.runner.leave_lanes()
        found = attempt()
    finally:
        bench.close()
    result = SearchResult(None, found, bench.runs, bench.pairs, tuple(bench.notes))
    return replace(result, witness=found) if found and refutes(found) else result


def _drawn(bench: Bench, candidates: Candidates) -> Iterator[Case]:
    from dpverify.search.candidates.strategies import case_strategy, examples_of

    seen: set[int] = set()
    for turn in range(1000):
        if bench.left < LAST_LOOK * bench.seconds:
            return
        choices = candidates.parameters.first(turn // 2 + 1)
        parameters = choices[turn // 2 % len(choices) if turn % 2 else 0]
        if next(candidates.at(parameters), None):
            strategy = case_strategy(bench.mechanism, parameters, candidates.constants(parameters))
            cases = [
                *candidates.covered(examples_of(strategy, 25, int(bench.rng().integers(1 << 62))))
            ]
            yield from cases[5:] or cases
            known = len(seen)
            seen.update(hash(repr(case)) for case in cases)
            if turn > 8 and len(seen) < known + 5:  # a small domain has been used up
                return
