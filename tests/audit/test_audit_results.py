"""What `dp.audit` and `dpverify audit` give."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import dpverify as dp
from dpverify.mechanisms import lyu, sniper
from dpverify.mechanisms import sniper_sparse_vectors as sparse

SOURCE = """
import dpverify as dp

@dp.mechanism(private={"x": dp.within(1)})
def release(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 0.5 / epsilon)

@dp.mechanism(private={"x": dp.within(1)})
def raw(x: float, epsilon: float = 1.0):
    return x

@dp.mechanism(private={"x": dp.within(1)})
def broken(x: float, epsilon: float = 1.0):
    raise ValueError("no")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "m.py").write_text(SOURCE)

    def command(*arguments):
        line = [sys.executable, "-m", "dpverify", "audit", "--jobs", "1", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    return command


@pytest.mark.parametrize(
    ("function", "loss"),
    [
        (sniper.laplace, 0.1),
        (sniper.truncated_geometric, math.log(9 / 8)),
        (sniper.wrong_noisy_max, 0.25),
        (sniper.prefix_sums, 1.0),
        (sparse.wrong_sparse_vector_3, 0.5),
    ],
)
def test_the_bounds_close_in_on_a_known_loss(function, loss):
    audit = dp.audit(function, seconds=30)
    assert 0.99 * loss <= audit.epsilon_lower <= loss
    assert audit.epsilon_upper == pytest.approx(loss)
    assert audit.witness.method == "computed"


def test_an_infinite_loss_is_reported_as_such():
    audit = dp.audit(sparse.wrong_sparse_vector_5)
    assert (audit.epsilon_lower, audit.epsilon_upper) == (math.inf, None)
    assert "epsilon is infinite" in repr(audit)


def test_a_loss_that_grows_with_the_length():
    @dp.mechanism(private={"answers": dp.linf(1)}, epsilon=1.0)
    def no_cutoff(answers: list[float]):
        return lyu.wrong_lyu_6(answers, (0.0,) * len(answers), 1.0)

    audit = dp.audit(no_cutoff, seconds=20)
    growth = dict(audit.growth)
    assert all(0.45 * length < growth[length] <= 0.5 * length for length in (10, 20, 50, 100))
    assert "still growing" in repr(audit)


def test_the_profile_of_a_gaussian_is_its_known_curve():
    @dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, delta=1e-5)
    def gaussian(x: float):
        return dp.gaussian(x, 4.0)

    audit = dp.audit(gaussian, seconds=30)
    assert audit.epsilon_lower <= audit.epsilon_upper < audit.epsilon_lower + 0.002
    assert len(audit.profile) == 7
    for epsilon, delta in audit.profile:
        tails = stats.norm.sf([4 * epsilon - 1 / 8, 4 * epsilon + 1 / 8])
        true = tails[0] - math.exp(epsilon) * tails[1]
        assert 0.95 * true <= delta <= true


def test_a_claim_of_rho_gets_a_bound_on_rho():
    @dp.mechanism(private={"x": dp.within(1)}, rho=0.5)
    def gaussian(x: float):
        return dp.gaussian(x, 1.0)

    assert 0.48 < dp.audit(gaussian).rho_lower <= 0.5


def test_a_black_box_is_sampled_and_has_no_upper_bound():
    @dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, batch="n", floating_point=False)
    def laplace(x: float, n=1):
        return np.random.laplace(x, 1.0, n)

    audit = dp.audit(laplace, seconds=2)
    assert 0.8 < audit.epsilon_lower <= 1
    assert (audit.epsilon_upper, audit.witness.method) == (None, "sampled")


def test_json_holds_the_bounds_and_an_error_exits_with_2(run):
    done = run("m.py", "--format", "json", "--set", "epsilon=0.25")
    report = json.loads(done.stdout)
    release, raw, broken = report["mechanisms"]
    assert (done.returncode, report["version"], release["name"]) == (2, 1, "release")
    assert 0.499 < release["epsilon_lower"] <= release["epsilon_upper"] == 0.5
    assert release["witness"]["parameters"] == {"epsilon": 0.25}
    assert (raw["epsilon_lower"], raw["epsilon_upper"]) == ("inf", None)
    assert "raises on every input" in broken["error"]["message"]


def test_text_shows_the_bracket_and_a_false_claim_exits_with_0(run):
    done = run("m.py::release")
    assert done.returncode == 0
    assert "1.99 <= epsilon <= 2  claims epsilon = 1" in done.stdout
