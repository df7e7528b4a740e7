"""Channels from programs: exact where the program allows it, and else from runs."""

import math
import random
import re
import time
from collections import Counter

import numpy as np
import pytest

import dpverify as dp
from dpverify.compute import tabulate
from dpverify.compute.chance import CannotCompute
from dpverify.lang.lower import lower
from dpverify.mechanisms import topics
from dpverify.mechanisms.randomized_response import k_randomized_response
from dpverify.outcomes import Raised
from tests.leakage.subjects import BITS, SUBJECTS, reservoir
from tests.programs.agreement import outcome, random_functions
from tests.programs.generator import random_arguments, random_source

AMPLE = 120  # seconds, so that a busy machine changes no result
on_four = dp.channel(secret={"x": range(4)})


def measured(function, **options):
    return dp.leakage(function, seconds=AMPLE, **options)


@pytest.mark.parametrize(("program", "n"), SUBJECTS, ids=lambda x: getattr(x, "__name__", x))
def test_a_subject_program_is_computed_exactly(program, n):
    found = measured(program, pinned={"n": n})
    assert found.method == "computed"
    assert found.mutual_information == pytest.approx(BITS[program][n], abs=1e-6)


@pytest.mark.parametrize(("m", "capacity", "epsilon"), [(349, 66.36, 7.1908), (469, 89.16, 7.4862)])
def test_topics_has_its_closed_forms(m, capacity, epsilon):
    found = measured(topics.topics_api, pinned={"m": m})
    assert found.bayes_capacity == pytest.approx(capacity)
    assert found.epsilon == pytest.approx(epsilon, abs=1e-4)


def test_topics_is_made_of_its_parts_and_cookies_tell_all():
    generalise, noise, anything, whole, cookies = (
        dp.channel_matrix(getattr(topics, name), m=12, k=3)
        for name in (
            "generalise",
            "bounded_noise",
            "any_topic",
            "topics_api",
            "third_party_cookies",
        )
    )
    cascade = generalise @ noise @ dp.channel_matrix(topics.random_topic, m=12)
    for built in (cascade, generalise @ noise.mix(anything, 0.95)):
        assert np.allclose(built.probabilities, whole.probabilities)
    assert cookies.leakage().bayes_risk == pytest.approx(0)
    assert cookies.leakage().bayes_capacity == 36 > whole.leakage().bayes_capacity


def finite_source(seed):
    source = re.sub(r"dp\.(discrete_laplace|laplace|gaussian)\(", "jitter(", random_source(seed))
    helper = "def jitter(value, sigma):\n    return dp.choice([value, value * 2], [3, 1])\n"
    return helper + source.replace("dp.uniform(0, 1)", "dp.choice([0.25, 0.5])")


def test_tables_agree_with_python_on_random_programs():
    compared = 0
    for seed, function in random_functions(range(120), finite_source):
        if "while" in finite_source(seed):
            continue
        fixed = random_arguments(seed)
        tabulator = tabulate.Tabulator(lower(function), time.monotonic() + AMPLE)
        try:
            (table,) = tabulator.tables({"k": range(4)}, fixed)
        except CannotCompute:
            continue
        compared += 1
        codes = np.broadcast_to(table.columns[tabulate.OUTCOME], len(table))
        for k in range(4):
            chances = Counter()
            for row in np.flatnonzero(table.starts == k):
                value = tabulator.pool.values[codes[row]]
                key = value if type(value) is Raised else outcome(lambda v: v, value, 0)
                chances[key] += table.chances[row]
            runs = 1 if len(chances) == 1 else 150
            seen = (outcome(lambda a, f=function: f(**a), fixed | {"k": k}, n) for n in range(runs))
            counts = Counter(Raised(x[0].__name__, x[1]) if type(x) is tuple else x for x in seen)
            assert counts.keys() <= chances.keys(), seed
            assert all(abs(counts[key] / runs - p) < 0.17 for key, p in chances.items()), seed
            assert sum(chances.values()) == pytest.approx(1)
    assert compared > 50


def test_secrets_taken_a_few_at_a_time_give_the_same_matrix(monkeypatch):
    whole = dp.channel_matrix(reservoir, n=6).probabilities
    monkeypatch.setattr(tabulate, "_MAX_ROWS", 300)
    assert np.allclose(dp.channel_matrix(reservoir, n=6).probabilities, whole)


def test_a_local_mechanism_is_a_channel_with_its_epsilon():
    assert measured(k_randomized_response, pinned={"epsilon": 2}).epsilon == pytest.approx(2)


def test_noise_with_finitely_many_outcomes_is_integrated():
    clamped = measured(on_four(lambda x: dp.clamp(dp.discrete_laplace(x, 2.0), 0, 3)))
    assert (clamped.method, clamped.epsilon) == ("computed", pytest.approx(1.5))
    shifted = measured(on_four(lambda x: dp.laplace(x, 1.0) > dp.gaussian(x + 0.3, 2.0)))
    assert (shifted.method, shifted.leaks) == ("computed", False)


def test_a_one_time_pad_leaks_nothing():
    found = measured(on_four(lambda x: x ^ dp.randrange(4)))
    assert (found.leaks, found.epsilon, found.bayes_security) == (False, 0, 1)


def test_types_and_exceptions_are_observed():
    assert measured(on_four(lambda x: [1, 1.0, True, "1"][x])).mutual_information == 2
    assert measured(on_four(lambda x: 0 // x)).observations == 2


def test_an_endless_loop_gets_no_epsilon_that_may_be_too_low():
    @dp.channel(secret={"p": [0.3, 0.6]})
    def tosses(p):
        count = 0
        while dp.flip(p):
            count += 1
        return count

    found = measured(tosses)
    assert (found.method, found.epsilon) == ("computed", None)
    assert found.bayes_risk == pytest.approx(0.35)


def test_several_secrets_rows_and_classes():
    @dp.channel(secret={"ill": bool, "row": {"age": range(20, 30), "town": ["a", "b"]}})
    def release(ill, row):
        return {"old": row["age"] >= 25, "ill": ill}

    assert measured(release).mutual_information == pytest.approx(2)
    assert not measured(release, relabel=lambda secret: secret[1]["town"]).leaks
    assert measured(release, features=lambda seen: seen["ill"]).mutual_information == 1


def test_real_outcomes_are_sampled():
    found = measured(dp.channel(secret={"x": range(2)})(lambda x: dp.laplace(x, 1.0)))
    assert (found.method, found.leaks, found.epsilon) == ("sampled", True, None)
    assert found.bayes_risk == pytest.approx(math.exp(-0.5) / 2, abs=0.01)


def test_a_black_box_is_sampled_under_the_prior():
    box = on_four(lambda x: x if random.random() < 0.5 else "no")
    found = measured(box, prior={0: 0.7, 3: 0.3})
    assert (found.method, found.secrets) == ("sampled", 2)
    assert found.bayes_risk == pytest.approx(0.15, abs=0.01)


def test_state_that_drifts_between_calls_is_no_leak():
    calls = iter(range(10**9))
    assert not measured(on_four(lambda x: next(calls) // 5000)).leaks


def test_one_function_may_have_two_domains_and_stays_callable():
    def same(x):
        return x

    small, large = (dp.channel(secret={"x": range(n)})(same) for n in (2, 8))
    assert [measured(each).mutual_information for each in (small, large)] == [1, 3]
    assert small(5) == 5


@pytest.mark.parametrize(
    ("secret", "function", "message"),
    [
        ({"y": range(4)}, lambda x: x, "secret= names 'y'"),
        ({}, lambda x: x, "secret= must map"),
        ({"x": dp.reals(0, 1)}, lambda x: x, "finite domain"),
        ({"x": range(2**70)}, lambda x: x, "more than 1,048,576 secrets"),
        ({"x": (range(100),) * 9}, lambda x: x, "more than 1,048,576 secrets"),
        ({"x": bool}, lambda x, n: x, "'n' has no default"),
        ({"x": bool}, lambda x: 1 // 0, "always raises"),
    ],
)
def test_a_fault_is_named(secret, function, message):
    with pytest.raises(ValueError, match=message):
        measured(dp.channel(secret=secret)(function))


def test_a_function_that_never_returns_is_an_error():
    @on_four
    def spins(x):
        while True:
            x += 1

    with pytest.raises(ValueError, match="did not return in time"):
        dp.leakage(spins, seconds=0.3)
