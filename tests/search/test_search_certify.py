"""The arithmetic that turns counts into a certified loss."""

import math

import numpy as np
import pytest
from scipy import stats

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.api.mechanism import Claim
from dpverify.events.nodes import Between, Fact, Number
from dpverify.mechanisms import sniper
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.certify import (
    Certifier,
    losses,
    probability_lower,
    probability_upper,
    refutes,
    rho_lower,
)
from dpverify.search.looks import Pilot, certified
from dpverify.settings import Settings

LAPLACE = mechanism_of(sniper.laplace)
CASE = Case(({"answer": 0.0}, {"answer": 1.0}), {"epsilon": 1.0})
EVENT = Between(Number("out"), high=0.0)


def claim(epsilon=None, delta=0.0, rho=None):
    return Claim(epsilon=epsilon, delta=delta, rho=rho)


@pytest.mark.parametrize(("count", "runs"), [(1, 10), (37, 100), (5, 10**9), (999, 1000)])
@pytest.mark.parametrize("alpha", [0.05, 1e-9])
def test_bounds_leave_alpha_in_the_binomial_tail(count, runs, alpha):
    low, high = probability_lower(count, runs, alpha), probability_upper(count, runs, alpha)
    assert stats.binom.sf(count - 1, runs, low) == pytest.approx(alpha, rel=1e-3)
    assert stats.binom.cdf(count, runs, high) == pytest.approx(alpha, rel=1e-3)


def test_bounds_at_the_ends():
    assert (probability_lower(0, 50, 0.05), probability_upper(50, 50, 0.05)) == (0, 1)
    assert probability_upper(0, 50, 0.05) == pytest.approx(1 - 0.05 ** (1 / 50))


def test_delta_comes_off_the_likelier_chance():
    assert losses(claim(1.0), 0.5, 0.125)[0] == pytest.approx(math.log(4))
    assert losses(claim(1.0, 0.25), 0.5, 0.125)[0] == pytest.approx(math.log(2))
    assert losses(claim(1.0, 0.25), 0.25, 0.0)[0] == 0
    assert losses(claim(1.0, 0.25), 0.26, 0.0)[0] == math.inf


@pytest.mark.parametrize("cut", [-1.0, 0.5, 3.0, 20.0])
def test_no_event_of_a_gaussian_shows_more_than_its_rho(cut):
    rho, _ = rho_lower(stats.norm.sf(cut - 1), stats.norm.sf(cut))
    assert (0.45 if cut == 20 else 0) < rho <= 0.5


def test_the_looks_spend_alpha_and_no_more():
    certifier = Certifier(LAPLACE, 0.01, lambda case, event, runs: (runs, 0))
    spent = []
    for last in [False] * 30 + [True]:
        # With these counts, the two bounds are b and 1 - b, where b ** runs is half the share.
        odds = math.exp(certifier.look(CASE, EVENT, 100, last=last).epsilon_lower)
        spent.append(2 * (odds / (1 + odds)) ** 100)
    assert sum(spent) == pytest.approx(0.01)
    assert certifier.next_alpha() == 0


def test_a_pair_that_is_not_neighbouring_is_refused():
    certifier = Certifier(LAPLACE, 0.01, lambda case, event, runs: (runs, 0))
    apart = Case(({"answer": 0.1}, {"answer": 1.1}), CASE.parameters)  # a little more than 1
    with pytest.raises(ValueError, match="does not cover"):
        certifier.look(apart, EVENT, 100)


def test_many_looks_at_a_tight_event_raise_few_false_alarms():
    rng = np.random.default_rng(0)

    def tally(case, event, runs):
        return int(rng.binomial(runs, 0.5)), int(rng.binomial(runs, 0.5 / math.e))

    def alarm():
        certifier = Certifier(LAPLACE, 0.05, tally)
        return any(refutes(certifier.look(CASE, EVENT, 1000, last=k == 9)) for k in range(10))

    assert sum(alarm() for _ in range(1000)) <= 50


@pytest.mark.parametrize("seconds", [1e-6, 1.0], ids=["cheap", "dear"])
def test_counts_within_the_claim_get_no_look(seconds):
    mechanism = mechanism_of(dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)(lambda x: 0))
    pilot = Pilot(Case(({"x": 0}, {"x": 1}), {}), Fact("out is None"), (50, 40), 100, seconds)
    bench, certifier = Bench(mechanism, None, Settings()), Certifier(mechanism, 0.5, None)
    assert certified(bench, certifier, pilot, "algorithm", 6400) is None
    assert certifier.next_alpha() == 0.5 / 4


def test_the_stages_of_a_look_share_its_sample_and_its_alpha():
    mechanism = mechanism_of(dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)(lambda x: 0))
    case, event = Case(({"x": 0}, {"x": 1}), {}), Fact("out is None")
    staged, single = (Certifier(mechanism, a, lambda _, __, n: (n, 0)) for a in (0.02, 0.01))
    first, second = staged.looks(case, event, [40, 100], "algorithm")
    assert (first.counts, second.counts) == ((40, 0), (100, 0))
    assert second.epsilon_lower == single.look(case, event, 100).epsilon_lower
