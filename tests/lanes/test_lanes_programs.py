"""Whole programs: with the same draws, the lanes give just what CPython gives."""

import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.sample.lanes import limits, machine
from scripts.bench_lanes import gallery
from tests.lanes import awkward
from tests.lanes.same_draws import assert_same_outcomes, in_cpython, on_lanes
from tests.programs.agreement import random_functions
from tests.programs.generator import random_arguments

GALLERY = gallery()
XS = {"xs": [0.0, 1.0, -1.0, 2.0, 0.5, 0.0]}


@pytest.fixture(params=["as shipped", "idle lanes dropped at once", "little room"])
def tuning(request, monkeypatch):
    """A hundred runs would never be compacted or narrowed, as thousands are."""
    if request.param == "idle lanes dropped at once":
        monkeypatch.setattr(machine, "_IDLE_COST", 10**9)
    if request.param == "little room":
        monkeypatch.setattr(limits, "MAX_CELLS", 1500)
        monkeypatch.setattr(machine, "_HEAVY", 100)


@pytest.mark.parametrize("function", awkward.FUNCTIONS)
def test_awkward_function(function, tuning):
    assert_same_outcomes(function, XS, runs=200)


@pytest.mark.parametrize("name", GALLERY)
def test_gallery(name):
    function, arguments = GALLERY[name]
    assert_same_outcomes(mechanism_of(function).function, arguments, runs=40)


def test_random_programs(tuning):
    accepted = list(random_functions(range(200)))
    assert len(accepted) > 120
    for seed, function in accepted:
        assert_same_outcomes(function, random_arguments(seed), runs=20)


def test_the_comparison_sees_a_small_difference():
    moved = {"xs": [0.1, *XS["xs"][1:]]}
    assert on_lanes(awkward.filtered, moved, 200) != in_cpython(awkward.filtered, XS, 200)
