"""Functions of which the search sees only the outputs, one run a call or many."""

import random

import numpy as np
import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.errors import MechanismError
from dpverify.sample.limits import OutOfTime
from dpverify.search.bench import Bench
from dpverify.search.run import audit
from dpverify.settings import Settings
from tests.search.searching import black_box


def batched(relation):
    return dp.mechanism(private={"x": relation}, epsilon=1.0, batch="n", floating_point=False)


@batched(dp.within(1))
def laplace(x: float, n=1):
    return np.random.laplace(x, 1.0, n)


@batched(dp.linf(1, length=4))
def each_at_the_whole_budget(x: np.ndarray, n=1):
    return np.random.laplace(x, 1.0, (n, 4))


@batched(dp.linf(1, length=6))
def no_cutoff(x: np.ndarray, n=1):
    return np.random.laplace(x, 2.0, (n, 6)) >= np.random.laplace(0, 2.0, (n, 1))


@batched(dp.within(1))
def two_parts(x: float, n=1):
    return {"value": np.random.laplace(x, 1.0, n), "sign": np.full(n, x > 0)}


@pytest.mark.parametrize("function", [each_at_the_whole_budget, no_cutoff, two_parts])
def test_wrong_batches_are_refuted(function):
    witness = black_box(function).witness
    assert (witness.method, witness.parameters) == ("sampled", {})
    assert witness.epsilon_lower > 1


def test_one_run_a_call():
    @dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)
    def narrow(x: float):
        return x + random.expovariate(3) - random.expovariate(3)

    assert 1 < black_box(narrow).witness.epsilon_lower <= 3


def test_state_that_drifts_is_no_leak():
    calls = []

    @batched(dp.within(1))
    def drifting(x: float, n=1):
        calls.append(n)
        return np.random.laplace(x, 1.0, n) + len(calls) * 1e-3

    assert black_box(drifting, seconds=1).witness is None
    assert calls


def test_a_batch_of_the_wrong_size_is_an_error():
    @batched(dp.within(1))
    def short(x: float, n=1):
        return np.zeros(n + 1)

    with pytest.raises(MechanismError, match="runs along axis 0"):
        black_box(short)


def test_an_audit_comes_close_to_the_true_loss():
    result = audit(mechanism_of(laplace), None, Settings(seconds=2))
    assert result.witness is None
    assert 0.9 < result.highest.epsilon_lower <= 1


def test_an_audit_keeps_a_bound_when_its_last_look_runs_out_of_time(monkeypatch):
    tally = Bench.tally

    def slowing(bench, case, event, runs):
        if runs > 2000:
            raise OutOfTime
        return tally(bench, case, event, runs)

    monkeypatch.setattr(Bench, "runs_within", lambda *_: 20_000)
    monkeypatch.setattr(Bench, "tally", slowing)
    assert audit(mechanism_of(laplace), None, Settings(seconds=1)).highest.runs == (2000, 2000)
