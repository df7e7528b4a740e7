"""Known values: the benchmarks, and huge spaces whose truth has a closed form."""

import math
import runpy
from fractions import Fraction
from pathlib import Path

import pytest

import dpverify as dp
from dpverify.beliefs import limits
from tests.beliefs.enumeration import defined

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/bench_beliefs.py"))
N = 10**6
CIRCLE = sum(2 * math.isqrt(1000**2 - d * d) + 1 for d in range(-1000, 1001))


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("birthday 1", Fraction(1, 259)),
        ("birthday 2", Fraction(1, 37)),
        ("birthday 3", Fraction(10, 26061)),
        ("photo", Fraction(1, 7)),
        ("travel", Fraction(1, 1980)),
        ("pizza", Fraction(135, 9) / (35295 * 32274 * (45 + 96 + 52 + Fraction(572 * 4, 86)))),
    ],
)
def test_the_benchmarks_are_exact(name, truth):
    assert SCRIPT["BENCHMARKS"][name]().upper == truth


@pytest.mark.parametrize("with_source", [True, False])
@pytest.mark.parametrize(
    ("expression", "on", "truth"),
    [
        ("x < y", None, Fraction(2, N * (N - 1))),
        ("x < y", ["x"], Fraction(2, N)),
        ("x < y", lambda x: x >= N // 2, Fraction(3 * N - 2, 4 * (N - 1))),
        ("x == y", None, Fraction(1, N)),
        ("(x > y) - (x < y)", None, Fraction(1, N)),
        ("abs(x - y) <= 5", None, Fraction(1, 11 * N - 30)),
        ("(x < y) != dp.flip(0.25)", None, Fraction(3, 2 * N * N - N)),
        ("(x - 5000) ** 2 + (y - 7000) ** 2 <= 1000**2", None, Fraction(1, CIRCLE)),
        ("max(x, y) >= 900_000", None, Fraction(100, 19 * N * N)),
        ("(x - y) ** 2 <= 10**10", None, Fraction(1, N * N - 900_000 * 899_999)),
        ("(x + y) / 2 < 10", None, Fraction(1, 210)),
        ("x % 10 == 3", ["x"], Fraction(10, N)),
        ("x // 10 % 10, (x + y) % 2", None, Fraction(20, N * N)),
        ("x in {1, 3, 8}", ["x"], Fraction(1, 3)),
        ("x in range(1000, 801_000, 4)", ["x"], Fraction(1, 200_000)),
        ("x / 1000 > 999.0", ["x"], Fraction(1, 999)),
        ("x", None, Fraction(1, N)),
        ("x // 7", ["x"], 1),
        ("x // 100, y // 10 * 10", None, Fraction(1, 1000)),
        ("round(x, -2)", ["x"], Fraction(1, 50)),
        ("'low' if x < 10 else 'high'", lambda x: x // 5, Fraction(1, 2)),
        ("100 // x > 0", ["x"], 1),
    ],
)
def test_huge_spaces_are_within_one_percent(expression, on, truth, with_source):
    query = defined(f"def query(x, y):\n    return {expression}\n", with_source)
    lower, upper = dp.Belief.uniform(x=range(N), y=range(N)).bounds(query, on)
    assert lower <= truth <= upper <= lower * Fraction(101, 100)


def test_a_field_may_have_more_values_than_len_can_count():
    belief = dp.Belief.uniform(key=range(2**128))
    assert belief.worst_case(lambda key: key & 255) == Fraction(1, 2**120)


def test_a_long_chain_of_answers():
    belief = dp.Belief.uniform(day=range(365), year=range(1956, 1993))
    for today in range(300):  # each answer is about that day, not about the last
        belief = belief.after(lambda day: today <= day < today + 7, False)  # noqa: B023
    assert belief.vulnerability(on=["day"]) == Fraction(1, 59)


def test_an_undecided_answer_keeps_the_constants_that_it_was_given():
    edge = [N // 2]
    belief = dp.Belief.uniform(x=range(N), y=range(N))
    beliefs = [
        belief.after(lambda x, y: x + y < edge[0], True),
        belief.after(lambda x, y: math.hypot(x + y) < edge[0], True),
    ]
    edge[0] = 1
    for each in beliefs:
        assert each.vulnerability() == pytest.approx(8 / N**2, rel=0.011)


def test_a_loose_bound_is_safe_and_says_so(monkeypatch):
    monkeypatch.setattr(limits, "BOX_STEPS", 200)
    with pytest.warns(dp.LooseBound, match="between"):
        found = dp.Belief.uniform(x=range(N), y=range(N)).worst_case(lambda x, y: x * y % 7 == 0)
    assert found == 1


def test_a_chance_holds_for_a_float_and_for_the_decimal_that_it_stands_for():
    for p in (0.1, 0.3, 0.7):
        found = dp.Belief.uniform(x=bool).after(lambda x, p: x or dp.flip(p), True, p=p).bounds()
        for meant in (Fraction(p), Fraction(str(p))):
            assert found.lower <= 1 / (1 + meant) <= found.upper
