import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dp

NOISY = dp.ChannelMatrix([[0.75, 0.25, 0], [0.25, 0.75, 0]], "ab", "xyz")


def entropy(p):
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p)


def test_the_figures_of_a_noisy_bit():
    found = NOISY.leakage()
    assert found.mutual_information == pytest.approx(1 - entropy(0.25))
    assert (found.bayes_risk, found.bayes_security, found.bayes_capacity) == (0.25, 0.5, 1.5)
    assert found.multiplicative_leakage == 1.5 == pytest.approx(2**found.min_entropy_leakage)
    assert found.epsilon == pytest.approx(math.log(3))


def test_a_prior_by_order_or_by_label():
    for prior in ([0.9, 0.1], {"b": 0.1, "a": 0.9}):
        found = dp.leakage(NOISY, prior=prior)
        assert found.mutual_information == pytest.approx(entropy(0.7) - entropy(0.25))
        assert (found.bayes_risk, found.bayes_capacity) == (pytest.approx(0.1), 1.5)
    assert NOISY.leakage({"a": 1}).bayes_security is None


def test_the_z_channel_has_its_shannon_capacity_and_no_epsilon():
    found = dp.ChannelMatrix([[1, 0], [0.5, 0.5]]).leakage()
    assert found.shannon_capacity == pytest.approx(math.log2(1.25), abs=2e-6)
    assert found.epsilon == math.inf


def test_choice_and_cascade_match_labels():
    other = dp.ChannelMatrix([[0, 1], [1, 0]], "ba", "yw")
    mixed = NOISY.mix(other, 0.5)
    assert mixed.observations == tuple("xyzw")
    assert mixed.probabilities.tolist() == [[0.375, 0.625, 0, 0], [0.125, 0.375, 0, 0.5]]
    swap = dp.ChannelMatrix([[1, 0], [1, 0], [0, 1]], "zyx")
    assert (NOISY @ swap).probabilities.tolist() == [[0.25, 0.75], [0.75, 0.25]]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 6), min_size=3, max_size=3), st.integers(0, 1000))
def test_a_cascade_leaks_no_more_and_the_capacities_bound_every_prior(sizes, seed):
    rng = np.random.default_rng(seed)
    first, second = (
        dp.ChannelMatrix(rng.dirichlet([0.5] * sizes[n + 1], sizes[n])) for n in (0, 1)
    )
    prior = rng.dirichlet([1] * sizes[0])
    before, after = first.leakage(prior), (first @ second).leakage(prior)
    for name in ("mutual_information", "multiplicative_leakage", "bayes_capacity", "epsilon"):
        assert getattr(after, name) <= getattr(before, name) + 1e-9
    assert before.multiplicative_leakage <= before.bayes_capacity + 1e-9
    assert before.mutual_information <= before.shannon_capacity + 1e-9


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: dp.ChannelMatrix([[0.5, 0.4]]), "sums to 0.9"),
        (lambda: dp.ChannelMatrix([[1], [0.5, 0.5]]), "all of one length"),
        (lambda: dp.ChannelMatrix([[1], [1]], "aa"), "listed 2 times"),
        (lambda: NOISY @ NOISY, "has no secret 'x'"),
        (lambda: NOISY @ dp.ChannelMatrix([[1]]), "needs 3 rows"),
        (lambda: NOISY.mix(NOISY, 2), "from 0 to 1"),
        (lambda: NOISY.leakage({"a": 0.5, "c": 0.5}), "names 'c'"),
        (lambda: NOISY.leakage([1]), "has 1 entry"),
    ],
)
def test_a_fault_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
