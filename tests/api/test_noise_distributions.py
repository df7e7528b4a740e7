"""Each sampler has its stated distribution, on every path through the code."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import dpverify as dp
from dpverify.api import choices, grid_noise, integer_noise

pytestmark = pytest.mark.usefixtures("repeatable")

LEVEL = 1e-4
CONTINUOUS = [
    (dp.laplace, stats.laplace),
    (dp.gaussian, stats.norm),
    (dp.exponential, stats.expon),
    (dp.gumbel, stats.gumbel_r),
]
DISCRETE = [
    (dp.discrete_laplace, lambda k, scale: math.exp(-abs(k) / scale)),
    (dp.discrete_gaussian, lambda k, sigma: math.exp(-k * k / (2 * sigma * sigma))),
]
WAYS = {
    "scalar": lambda call, value, scale: [call(value, scale) for _ in range(10_000)],
    "list": lambda call, value, scale: call([value] * 20_000, scale),
    "array": lambda call, value, scale: call(np.full(100_000, value), scale).tolist(),
}


def assert_chances(drawn, weights):
    """A chi-squared test, with the rare outcomes pooled into the likeliest."""
    counts, total = Counter(drawn), sum(weights.values())
    assert all(weights[outcome] > 0 for outcome in counts)
    expected = {outcome: len(drawn) * weight / total for outcome, weight in weights.items()}
    common = sorted((k for k in expected if expected[k] >= 5), key=expected.get)[:-1]
    seen, due = [counts[k] for k in common], [expected[k] for k in common]
    fit = stats.chisquare([*seen, len(drawn) - sum(seen)], [*due, len(drawn) - sum(due)])
    assert fit.pvalue > LEVEL


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("call", "law"), CONTINUOUS)
def test_continuous_noise(call, law, way):
    assert stats.kstest(WAYS[way](call, -3.3, 0.7), law(-3.3, 0.7).cdf).pvalue > LEVEL


@pytest.mark.parametrize("scale", [1e-300, 1e300])
@pytest.mark.parametrize(("call", "law"), CONTINUOUS)
def test_continuous_noise_at_extreme_scales(call, law, scale):
    drawn = call(np.full(2000, 2 * scale), scale)
    assert stats.kstest(drawn / scale, law(2).cdf).pvalue > LEVEL


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("call", "law"), CONTINUOUS)
def test_a_cell_has_the_chance_that_the_ideal_sum_falls_in_it(call, law, way, monkeypatch):
    monkeypatch.setattr(grid_noise, "GRID_BITS", 1)  # steps of 1/2, so that the cells can be seen
    offset = 0.5 if call is dp.exponential else 0.25
    cdf = law(-0.3, 1.5).cdf
    cells = {k / 2 + offset: cdf(k / 2 + 0.5) - cdf(k / 2) for k in range(-50, 50)}
    assert_chances(WAYS[way](call, -0.3, 1.5), cells)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("scale", [0.4, 3.7])
@pytest.mark.parametrize(("call", "weight"), DISCRETE)
def test_discrete_noise(call, weight, scale, way):
    assert_chances(WAYS[way](call, 7, scale), {7 + k: weight(k, scale) for k in range(-70, 71)})


@pytest.mark.parametrize(("call", "weight"), DISCRETE)
def test_discrete_noise_in_ball_arithmetic(call, weight, monkeypatch):
    monkeypatch.setattr(integer_noise, "QUICK_SCALE", 0)
    assert_chances(call([0] * 4000, 1.3), {k: weight(k, 1.3) for k in range(-30, 31)})


@pytest.mark.parametrize("scale", [2.0**43, 1e30, 1e308])
@pytest.mark.parametrize(
    ("call", "law"), [(dp.discrete_laplace, stats.laplace), (dp.discrete_gaussian, stats.norm)]
)
def test_wide_discrete_noise_is_random_down_to_its_last_bits(call, law, scale):
    drawn = call([0] * 600, scale)
    assert stats.kstest([k / int(scale) for k in drawn], law.cdf).pvalue > LEVEL
    assert_chances([k % 8 for k in drawn], dict.fromkeys(range(8), 1))


@pytest.fixture(params=["doubles", "balls"])
def arithmetic(request, monkeypatch):
    if request.param == "balls":
        monkeypatch.setattr(choices, "_quick_index", lambda weights, word: None)


@pytest.mark.usefixtures("arithmetic")
def test_select():
    drawn = [dp.select([0.5, 2, -1.0, 2], 1.5) for _ in range(4000)]
    assert_chances(drawn, {i: math.exp(s / 1.5) for i, s in enumerate([0.5, 2, -1, 2])})


@pytest.mark.parametrize(
    ("scores", "scale", "weights"),
    [
        ([2**80, 2**80 + 1], 1, [1, math.e]),
        ([-1e308, 1e308], 1e308, [1, math.e**2]),
        (np.array([1000, 1001], np.float32), 1, [1, math.e]),
        ([0, -math.inf, math.nan, 1], 1, [1, 0, 0, math.e]),
        ([math.inf, 5, math.inf], 1, [1, 0, 1]),
        ([-math.inf, math.nan], 1, [1, 1]),
        ([1.0, 0.0, 1.0], 5e-324, [1, 0, 1]),
    ],
)
def test_select_on_unusual_scores(scores, scale, weights):
    assert_chances([dp.select(scores, scale) for _ in range(1000)], dict(enumerate(weights)))


@pytest.mark.usefixtures("arithmetic")
@pytest.mark.parametrize("unit", [1, 0.1, Fraction(1, 3), 5e-324, 5e307, 10**400], ids=range(6))
def test_weighted_choice(unit):
    weights = [0, 3 * unit, 0, unit, 2 * unit, 0]
    drawn = [dp.choice("abcdef", weights) for _ in range(1000)]
    assert_chances(drawn, dict(zip("abcdef", [0, 3, 0, 1, 2, 0], strict=True)))


def test_plain_choice_and_randrange():
    assert_chances([dp.choice("abc") for _ in range(6000)], dict.fromkeys("abc", 1))
    assert_chances([dp.randrange(5) for _ in range(6000)], dict.fromkeys(range(5), 1))
    wide = [dp.randrange(3 << 99) for _ in range(6000)]
    assert_chances([(n >> 99, n & 1) for n in wide], {(a, b): 1 for a in range(3) for b in (0, 1)})
    assert dp.randrange(1) == 0


@pytest.mark.parametrize("way", WAYS)
def test_flip(way):
    assert_chances(WAYS[way](lambda p, _: dp.flip(p), 0.3, None), {True: 0.3, False: 0.7})
    assert all(WAYS[way](lambda p, _: dp.flip(p), 1, None))
    assert not any(WAYS[way](lambda p, _: dp.flip(p), 0.0, None))


@pytest.mark.parametrize(("lo", "hi"), [(-1, 2.5), (2.5, -1), (-1.5e308, 1.5e308)])
def test_uniform(lo, hi):
    drawn = [(dp.uniform(lo, hi) / 2 - lo / 2) / (hi / 2 - lo / 2) for _ in range(5000)]
    assert stats.kstest(drawn, "uniform").pvalue > LEVEL


def test_uniform_rounds_a_real_number_to_the_nearest_float():
    floats = [1 + k * 2.0**-52 for k in range(3)]
    drawn = [dp.uniform(floats[0], floats[2]) for _ in range(4000)]
    assert_chances(drawn, dict(zip(floats, [1, 2, 1], strict=True)))
    assert dp.uniform(3, 3) == 3.0
