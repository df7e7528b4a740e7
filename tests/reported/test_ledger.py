"""Record and replay: what the ledger sees, however the noise is drawn and added."""

import math
import operator
import random
import secrets
from contextlib import suppress
from random import gauss

import numpy as np
import pandas as pd
import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.sample.limits import OutOfTime
from dpverify.sample.recording.tracer import Tracer
from dpverify.sample.runner import Case
from dpverify.search.ledger import ledger_of

RNG = np.random.default_rng()
LEGACY = np.random.RandomState()


class Library:
    def __init__(self):
        self.rng = np.random.default_rng()


LIBRARY = Library()


def ledger(function, **claim):
    mechanism = mechanism_of(
        dp.mechanism(private={"x": dp.within(2)}, **(claim or {"epsilon": 1.0}))(function)
    )
    case = Case(({"x": 0.0}, {"x": 2.0}), {})
    return ledger_of(Tracer(mechanism, 0), case, mechanism.claim_at({}), 60)


def in_place(x):
    values = np.array([x, 1.0])
    values += np.random.laplace(size=2)
    return values


SCALE_ONE = [
    lambda x: dp.laplace(x, 1),
    lambda x: dp.laplace([x / 2, x / 2], 1),
    lambda x: x + dp.laplace(0, 1),
    lambda x: dp.discrete_laplace(int(x), 1),
    lambda x: np.random.laplace(x, 1),
    lambda x: np.random.laplace(loc=x) > 0.5,
    lambda x: x + np.random.laplace(0, 1),
    lambda x: np.random.laplace(scale=1) + x,
    lambda x: int(x) - np.random.laplace(),
    lambda x: np.float64(x) + np.random.laplace(),
    lambda x: np.int64(x) + np.random.laplace(),
    lambda x: x + 2 * np.random.laplace(0, 0.5),
    lambda x: x + np.random.laplace(0, 4) / 4,
    lambda x: x + np.random.laplace(size=3)[1],
    lambda x: [a + b for a, b in zip([x, 0], np.random.laplace(size=2), strict=True)],
    lambda x: np.argmax(np.array([x, 0]) + RNG.laplace(size=2)),
    lambda x: pd.Series([x, 0]) + RNG.laplace(size=2),
    lambda x: x + np.random.default_rng().laplace(),
    lambda x: x + LEGACY.laplace(),
    lambda x: x + LIBRARY.rng.laplace(),
    lambda x: x + (random.expovariate(1) - random.expovariate(1)),
    lambda x: x + random.choice([-1, 1]) * random.expovariate(1),
    lambda x: int(x) + (np.random.geometric(1 - 1 / math.e) - np.random.geometric(1 - 1 / math.e)),
    in_place,
]


@pytest.mark.parametrize("function", SCALE_ONE, ids=lambda f: f.__code__.co_firstlineno)
def test_a_move_of_two_at_a_scale_of_one(function):
    found = ledger(function)
    [line] = found.lines
    assert (line.moved, line.covers, found.spent) == pytest.approx((2, 1, 2))
    assert line.position.file == __file__
    assert found.unexplained == 0


@pytest.mark.parametrize(
    "function",
    [lambda x: gauss(x, 4), lambda x: x + 4 * RNG.standard_normal(), lambda x: dp.gaussian(x, 4)],
)
def test_normal_noise_adds_up_in_squares(function):
    assert ledger(function, rho=0.5).spent == pytest.approx(0.25)


def test_normal_noise_under_a_delta_follows_the_exact_curve():
    [line] = ledger(lambda x: np.random.normal(x, 3.7307), epsilon=1.0, delta=1e-5).lines
    assert line.covers == pytest.approx(1, abs=0.01)


def test_a_weighted_choice_costs_its_largest_log_ratio():
    def chosen(x):
        weights = np.exp([x, 0])
        return np.random.choice(2, p=weights / weights.sum())

    assert ledger(chosen).spent == pytest.approx(math.log((1 + math.e**2) / 2))


def test_a_later_draw_sees_the_replayed_value():
    assert ledger(lambda x: np.random.laplace(np.random.laplace(x, 4), 1)).spent == 0.5


@pytest.mark.parametrize(
    "function, fault",
    [
        (lambda x: np.random.laplace(0, 1 + x), "has the scales 1 and 3"),
        (lambda x: np.random.laplace(size=1 + int(x)).sum(), "draws differently"),
        (lambda x: np.random.laplace() if x else 0.0, "draws differently"),
    ],
)
def test_faults_without_a_cost(function, fault):
    [line] = ledger(function).lines
    assert line.fault.startswith(fault)


def test_a_shared_draw_covers_nothing():
    [line] = ledger(lambda x: np.array([x, 0]) + np.random.laplace()).lines
    assert (line.moved, line.covers) == (2, 0)


def test_randomness_that_is_not_recorded_repeats():
    found = ledger(lambda x: x + secrets.SystemRandom().random() + RNG.random() + random.random())
    assert (found.lines, found.unexplained) == ((), pytest.approx(2))


def test_every_name_is_put_back_even_after_an_exception():
    def names():
        system = vars(random.SystemRandom)["random"]
        return RNG, LEGACY, LIBRARY.rng, gauss, np.random.laplace, dp.laplace, system

    before = names()
    ledger(lambda x: np.random.laplace(x) / 0)
    assert all(now is then for now, then in zip(names(), before, strict=True))


def test_a_stand_in_that_the_function_keeps_does_not_repeat_itself():
    kept = []

    def keeping(x):
        kept.append(np.random.default_rng())
        return kept[0].laplace(x)

    draws = set()
    for _ in range(3):
        kept.clear()
        ledger(keeping)
        draws.add(kept[0].laplace())
    assert len(draws) == 3


def test_every_name_is_put_back_whenever_time_runs_out():
    mechanism = mechanism_of(dp.mechanism(private={"x": dp.within(2)}, epsilon=1)(in_place))
    tracer, case = Tracer(mechanism, 0), Case(({"x": 0.0}, {"x": 2.0}), {})
    before = dp.laplace, np.random.laplace, RNG
    for microseconds in range(1, 600):
        with suppress(OutOfTime):
            tracer.trace(case, 0, microseconds / 1e6)
        assert all(map(operator.is_, (dp.laplace, np.random.laplace, RNG), before))


def test_a_function_may_seed_numpy_itself():
    assert ledger(lambda x: np.random.seed(1) or np.random.laplace(x)).spent == 2
