"""At a large alpha, sampling wrongs a tight, correct mechanism at most that often."""

import math

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates
from dpverify.search.certify import Certifier, refutes
from dpverify.search.trials import study
from dpverify.settings import Settings
from tests.search.searching import sampled

ALPHA = 0.05


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)
def laplace(x: float):
    return dp.laplace(x, 1.0)


@dp.mechanism(private={"bit": dp.local(bool)}, epsilon=math.log(3))
def randomized_response(bit: bool):
    return bit if dp.flip(0.75) else not bit


@dp.mechanism(private={"counts": dp.linf(1, length=2)}, epsilon=1.0)
def two_counts(counts: list[int]):
    return dp.discrete_laplace(counts, 2.0)


TIGHT = [laplace, randomized_response, two_counts]


def learned_and_certified(function, seed):
    """One event, learned on the tightest pair and given the whole of alpha."""
    mechanism = mechanism_of(function)
    program = lower(mechanism.function)
    bench = Bench(mechanism, program, Settings(seconds=600, seed=seed))
    case = next(Candidates(mechanism, program, {}).cases())
    best = study(bench.runner, bench.rng(), math.inf, case, 2000).best
    case = case.swapped() if best.swapped else case
    return Certifier(mechanism, ALPHA, bench.tally).look(case, best.event, 20_000, last=True)


def test_learned_events_come_close_to_the_claim_and_seldom_pass_it():
    witnesses = [learned_and_certified(f, seed) for f in TIGHT for seed in range(100)]
    assert sum(w.epsilon_lower > 0.9 * w.claim.epsilon for w in witnesses) > 250
    assert sum(map(refutes, witnesses)) <= ALPHA * len(witnesses)


def test_whole_searches_seldom_raise_an_alarm():
    results = [sampled(f, alpha=ALPHA, seed=s, seconds=0.1) for f in TIGHT for s in range(30)]
    assert any(result.highest for result in results)
    # How far a search gets depends on the machine. At a rate of alpha, more has a chance of 5e-7.
    assert sum(result.witness is not None for result in results) <= 17
