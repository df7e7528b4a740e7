"""Computed bounds hold the true probability, and hold it tightly."""

import math

import pytest
from scipy import stats

from dpverify.compute.chance import NEVER, CannotCompute
from dpverify.compute.state import Run
from dpverify.outcomes import Box, Raised
from tests.compute import subjects
from tests.compute.subjects import INF, box, model_of

SCORES = [0.5, -1.0, 2.0, 0.0]
WEIGHTS = [math.exp(score) for score in SCORES]
TIE = (1 - 1 / math.e) ** 2 * (1 + math.e**-2) / (1 + 1 / math.e) ** 2 / (1 - math.e**-2)


def below(x):
    return float(stats.laplace.cdf(x))


KNOWN = {
    # Equal answers and an equal bar: each of the 41 orders of the bar is as likely.
    "forty comparisons with one draw": (
        subjects.above_shared_bar,
        {"answers": [0.0] * 40},
        box([True] * 15 + [False] * 25),
        1 / (41 * math.comb(40, 15)),
    ),
    "argmax": (subjects.gumbel_winner, {"scores": SCORES}, box(1), WEIGHTS[1] / sum(WEIGHTS)),
    "argmax by a loop": (
        subjects.gumbel_winner_by_loop,
        {"scores": SCORES},
        box(3),
        WEIGHTS[3] / sum(WEIGHTS),
    ),
    "sorting": (
        subjects.gumbel_ranking,
        {"scores": SCORES},
        box([0, 1, 2, 3]),
        math.prod(WEIGHTS[i] / sum(WEIGHTS[i:]) for i in range(4)),
    ),
    "maximum far in its tail": (
        subjects.largest,
        {"answers": [0.0, 1.0, 2.0]},
        box(0.0, at0=(-INF, -60.0)),
        below(-60) * below(-61) * below(-62),
    ),
    "sum of Gaussians": (
        subjects.gaussian_total,
        {"answers": [1.0] * 9},
        box(0.0, at0=(39.0, INF)),
        float(stats.norm.sf(5)),
    ),
    "sum of Laplace draws": (
        subjects.running_totals,
        {"answers": [1.0] * 6},
        Box(box([0.0] * 6).template, ((-INF, INF),) * 5 + ((6.0, INF),)),
        0.5,
    ),
    "difference in a narrow window": (
        subjects.gap,
        {"answer": 1.0},
        box(0.0, at0=(3.0, 3.0001)),
        below(2.0001) - below(2.0),
    ),
    "rounding": (subjects.rounded_release, {"answer": 1.0}, box(3), below(2.5) - below(1.5)),
    "atom of a clamp": (subjects.rounded_release, {"answer": 1.0}, box(0), below(-0.5)),
    "rejection": (
        subjects.redrawn_until_inside,
        {"answer": 1.0},
        box(0.0, at0=(2.0, INF)),
        (below(2) - below(1)) / (below(2) - below(-1)),
    ),
    "unbounded loop": (subjects.tosses_until_heads, {"chance": 0.25}, box(20), 0.75**20 / 4),
    "one in ten million": (subjects.rare_by_range, {"answer": 3.0}, box(3.0), 1e-7),
    "forty bits changed in place": (
        subjects.twice_scrambled,
        {"bits": [True] * 40},
        box([True] * 30 + [False] * 10),
        0.625**30 * 0.375**10,
    ),
    "count of forty coins": (
        subjects.heads,
        {"chances": [0.25] * 40},
        box(7),
        float(stats.binom.pmf(7, 40, 0.25)),
    ),
    "ties go to the first": (
        subjects.discrete_tie,
        {"first": 2, "second": 2},
        box(0),
        (1 + TIE) / 2,
    ),
    "exception": (
        subjects.picky,
        {"items": [0, 1, 0]},
        Box(Raised("ZeroDivisionError", "integer division or modulo by zero"), ()),
        0.5,
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_bounds_hold_a_known_probability(name):
    function, arguments, event, truth = KNOWN[name]
    model = model_of(function)
    low, high = model.chance(arguments, [event], tolerance=0.005)
    assert low - 1e-11 <= math.log(truth) <= high + 1e-11
    assert high - low <= 0.005
    estimate = model.estimate(arguments, event, Run(False, 100_000))
    assert estimate == pytest.approx(math.log(truth), abs=0.02)


def test_running_sums_in_narrow_windows_have_the_product_of_their_densities():
    width = 2.0**-14
    event = Box(box([0.0] * 8).template, tuple((3.0 * k, 3.0 * k + width) for k in range(1, 9)))
    low, high = model_of(subjects.running_totals).chance({"answers": [1.0] * 8}, [event])
    assert low <= 8 * math.log(width * math.exp(-2) / 2) <= high < low + 0.005


def test_an_impossible_event_is_certainly_impossible():
    model = model_of(subjects.rare_by_range)
    assert model.chance({"answer": 3.0}, [box(4.0)]) == NEVER
    assert model.chance({"answer": 3.0}, [box([4.0])]) == NEVER


def test_paths_given_up_count_towards_the_upper_bound():
    low, high = model_of(subjects.tosses_until_heads).chance({"chance": 0.5}, [box(500)])
    assert low == -INF
    assert high >= -501 * math.log(2)


def test_arithmetic_is_that_of_the_reals():
    assert subjects.cancelled(1000.0) != 0.1
    assert model_of(subjects.cancelled).chance({"answer": 1000.0}, [box(0.1)]).value == 1


def test_a_union_adds_up_and_must_be_disjoint():
    model, arguments = model_of(subjects.heads), {"chances": [0.5] * 3}
    assert model.chance(arguments, [box(0), box(2)]).value == pytest.approx(0.5)
    with pytest.raises(ValueError, match="disjoint"):
        model.chance(arguments, [box(0, at0=(0, 2)), box(2)])


def test_the_distribution_of_finite_draws_is_exact():
    chances = model_of(subjects.twice_scrambled).distribution({"bits": [True, False, True]})
    assert len(chances) == 8
    for (_, bits), chance in chances.items():
        kept = sum(bit == true for bit, true in zip(bits, [True, False, True], strict=True))
        assert chance.low <= math.log(0.625**kept * 0.375 ** (3 - kept)) <= chance.high
        assert chance.high - chance.low < 1e-8


@pytest.mark.parametrize("function", [subjects.product_of_noise, subjects.endless])
def test_it_says_when_it_cannot(function):
    with pytest.raises(CannotCompute):
        model_of(function).chance({"answer": 1.0}, [box(0.0, at0=(0.0, INF))], effort=5000)
