"""Noise with endless outcomes, against sums of floats that leave out the far tails."""

import math
import random

import pytest

import dpverify as dp
from tests.beliefs import enumeration
from tests.beliefs.test_belief_properties import force_boxes

SLACK = 1e-5
CLOSE = [
    "dp.discrete_laplace(x, 0.7)",
    "dp.discrete_laplace(x + y, 0.6) + 3",
    "y - dp.discrete_laplace(2 * x, 0.7)",
    "max(1, dp.discrete_laplace(x, 0.7))",
    "dp.discrete_laplace(x, 0.7), y > 0",
    "dp.discrete_laplace(x, 0.7) if dp.flip(0.5) else 2",
    "dp.clamp(dp.discrete_gaussian(x, 1.5), -1, 3)",
    "dp.discrete_gaussian(x, 1.5) >= y",
    "dp.discrete_laplace(x, 0.7) == 2",
    "abs(dp.discrete_laplace(x, 0.7)) < 2",
    "-3 * dp.discrete_laplace(x, 0.7) <= y + 0.5",
    "round(dp.laplace(x, 0.7))",
    "math.floor(dp.laplace(x / 2, 0.7))",
    "math.ceil(1 - dp.laplace(x, 0.7))",
    "int(dp.laplace(x, 0.7))",
    "dp.laplace(x, 0.7) / 2 > y",
    "dp.gaussian(x / 4, 1) <= 0.5",
    "y < dp.exponential(x, 0.7) < 4",
    "dp.gumbel(x, 0.7) > 1",
    "dp.uniform(-3, 5) < x",
    "dp.select([x, y, 1], 2)",
]
LOOSE = [
    "dp.discrete_gaussian(x, 1.5)",
    "dp.discrete_laplace(x, 0.7) % 2",
    "dp.discrete_laplace(x, 0.7 if y else 0.4)",
    "(n := dp.discrete_laplace(x, 0.7)), n + y",
    "round(dp.gaussian(x, 1.5))",
]


@pytest.mark.parametrize("expression", CLOSE + LOOSE)
def test_noise_is_bounded(expression, monkeypatch):
    rng = random.Random(expression)
    fields = {"x": range(-1, 4), "y": range(2)}
    source = f"def query(x, y):\n    return {expression}\n"
    cases = enumeration.posteriors(enumeration.uniform(**fields), source)
    cases = [case for case in cases if sum(mass for _, mass in case[1]) > 1e-5]
    for is_forced in (False, True, True):
        if is_forced:
            force_boxes(monkeypatch, rng)
        belief, on = dp.Belief.uniform(**fields), rng.choice([None, ["x"]])
        query = enumeration.defined(source, with_source=rng.random() < 0.5)
        output, states = rng.choice(cases)
        lower, upper = belief.after(query, output).bounds(on=on)
        assert lower - SLACK <= enumeration.vulnerability(states, on) <= upper + SLACK
        assert is_forced or upper - lower < SLACK
        lower, upper = belief.bounds(query, on)
        truth = max(enumeration.vulnerability(states, on) for _, states in cases)
        assert truth <= upper + SLACK
        assert expression in LOOSE or lower <= truth + SLACK
        assert expression in LOOSE or is_forced or upper <= truth + SLACK


def test_two_noisy_numbers_are_compared():
    source = "def query(x):\n    return dp.discrete_laplace(x, 0.7) > dp.discrete_laplace(1, 0.6)\n"
    cases = enumeration.posteriors(enumeration.uniform(x=range(3)), source)
    truth = max(enumeration.vulnerability(states, None) for _, states in cases)
    found = dp.Belief.uniform(x=range(3)).worst_case(enumeration.defined(source))
    assert found == pytest.approx(truth)


def test_laplace_noise_on_a_huge_field():
    def released(salary):
        return dp.discrete_laplace(salary, 50)

    belief = dp.Belief.uniform(salary=range(10**9))
    at_the_edge, inside = -math.expm1(-1 / 50), math.tanh(1 / 100)
    assert at_the_edge - 1e-15 <= belief.worst_case(released) <= 1.01 * at_the_edge
    assert inside <= belief.after(released, 10**6).vulnerability() <= 1.01 * inside


def test_paths_that_meet_again_are_followed_once():
    def heads(x):
        return sum(dp.flip(0.5) for _ in range(60)) + x > 30

    above = [sum(math.comb(60, k) for k in range(31 - x, 61)) for x in range(3)]
    after = dp.Belief.uniform(x=range(3)).after(heads, True)
    assert after.vulnerability() * sum(above) == above[2]
