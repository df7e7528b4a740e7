"""Faults of the kinds seen in published code are caught from the natural relation alone."""

import time

import numpy as np
import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.api.mechanism import Claim
from dpverify.search.power import blind_spot
from tests.reported import forms, kinds
from tests.search.searching import AMPLE

FAULTS = [name.removeprefix("wrong_") for name in vars(kinds) if name.startswith("wrong_")]
FORMS = [name for name, value in vars(forms).items() if mechanism_of(value)]


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught_within_the_default_budget(name):
    assert dp.check(getattr(kinds, f"wrong_{name}")).verdict == "violated"


@pytest.mark.parametrize("name", FAULTS)
def test_its_repair_is_left_alone(name):
    result = dp.check(getattr(kinds, name), seconds=1)
    assert (result.verdict, result.violations) == ("unproved", ())


@pytest.mark.parametrize("name", FORMS)
def test_another_form_is_caught(name):
    assert dp.check(getattr(forms, name), seconds=AMPLE).verdict == "violated"


def test_the_report_shows_the_ledger():
    result = dp.check(forms.width_under_removal, seconds=AMPLE)
    assert f"ledger: line {result.line + 1} moved by 100.0, and its scale covers 40.0" in str(
        result
    )


def test_inputs_on_which_it_stalls_are_passed_over():
    @kinds.ideal(dp.replace(dp.reals(0, 1)))
    def stalling(data: np.ndarray, epsilon=1.0):
        if not data.all():
            time.sleep(1000)
        return data.sum() + kinds.noise(0.1 / epsilon)

    assert dp.check(stalling).verdict == "violated"


def test_a_clean_search_says_what_it_could_miss():
    result = dp.check(kinds.scale_formula, seconds=3)
    likeliest, others = result.searched.blind
    assert likeliest.runs >= others.runs
    assert 1 < likeliest.loss <= others.loss
    assert "could miss: " in str(result)


def test_fewer_runs_could_miss_more():
    losses = [blind_spot(Claim(1.0), runs, runs, 1e-6).loss for runs in (30, 400, 10**4, 10**7)]
    assert losses == sorted({*losses}, reverse=True)
    assert losses[0] == float("inf") and 1 < losses[-1] < 1.01
