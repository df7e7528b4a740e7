import math

import numpy as np
import pandas as pd
import pytest

import dpverify as dp
from dpverify.grouping import joint_codes
from dpverify.leakage.chao import rebuild
from dpverify.leakage.information import estimates
from dpverify.leakage.risk import cover_hart_bound
from tests.leakage.subjects import BITS, SUBJECTS, draw, smart_grid, window

RISK, INFORMATION = 0.1587, 0.4859  # of two normal laws, 2 standard deviations apart


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_plain_estimators_follow_their_formulas():
    found = dp.leakage([0] * 40 + [1] * 40, [0] * 30 + [1] * 10 + [0] * 10 + [1] * 30).estimators
    assert found["empirical"] == pytest.approx(0.188722, abs=1e-6)
    assert found["miller"] == pytest.approx(found["empirical"] - 1 / 160)


def test_chao_gives_the_unseen_cells_the_missing_mass():
    counts = np.array([9, 5, 3, 2, 2, 1, 1, 1])
    seen, unseen = rebuild(counts, 10)
    assert len(unseen) == 3 and seen.sum() + unseen.sum() == pytest.approx(1)
    assert np.isclose(np.concatenate(rebuild(counts, 1)), 3 / 24 * 69 / 73).any()


def test_the_default_estimator_is_close_and_seldom_too_low(rng):
    errors = []
    for program, n in SUBJECTS:
        matrix = dp.channel_matrix(program, n=n).probabilities
        for share in (0.5, 1, 2, 5):
            secrets, seen = draw(matrix, math.ceil(share * matrix.shape[1]), rng)
            errors.append(estimates(secrets, joint_codes(seen), rng)["chao_sec"] - BITS[program][n])
    assert np.square(errors).mean() <= 0.025
    assert np.less(errors, 0).mean() <= 0.17  # of single runs


@pytest.mark.parametrize(
    "dress",
    [
        lambda x, rng: x,
        lambda x, rng: (1000 * x).astype(int),
        lambda x, rng: np.column_stack([1e6 * rng.normal(size=len(x)), x]),
        lambda x, rng: np.column_stack([rng.normal(size=(len(x), 14)), x]),
        lambda x, rng: pd.DataFrame({"kind": rng.choice(["a", "b"], len(x)), "x": x}),
        lambda x, rng: [{"x": each} for each in x.tolist()],
    ],
    ids=["reals", "integers", "unlike units", "many columns", "text beside", "dicts"],
)
def test_estimates_from_real_values(dress, rng):
    secrets = rng.integers(2, size=8000)
    found = dp.leakage(secrets, dress(rng.normal(2 * secrets), rng))
    assert found.leaks and found.bins
    assert found.bayes_risk == pytest.approx(RISK, abs=0.025)
    assert found.mutual_information == pytest.approx(INFORMATION, abs=0.04)


def test_false_alarms_keep_to_alpha(rng):
    def noise(n):
        return rng.integers(5, size=200), rng.normal(size=200) if n % 2 else rng.integers(
            9, size=200
        )

    assert sum(dp.leakage(*noise(n), alpha=0.1).leaks for n in range(60)) <= 6


@pytest.mark.parametrize(("program", "n", "rows"), [(smart_grid, 1, 2000), (window, 20, 20_000)])
def test_a_faint_leak_is_found(program, n, rows, rng):
    matrix = dp.channel_matrix(program, n=n).probabilities
    assert dp.leakage(*draw(matrix, rows // len(matrix), rng)).leaks


def test_the_curve_says_whether_more_rows_would_help(rng):
    def parity(values, rows):
        seen = rng.integers(values, size=rows)
        return dp.leakage(seen % 2, [f"v{each}" for each in seen])

    assert not parity(1000, 2000).risk.converged
    found = parity(20, 2000)
    assert found.risk.converged and found.bayes_risk == 0
    assert [point.rows for point in found.risk.curve[-2:]] == [800, 1600]
    (axes,) = found.plot().axes
    assert list(axes.lines[0].get_ydata()) == [point.error for point in found.risk.curve]


def test_classes_and_features(rng):
    secrets = rng.integers(100, size=2000)
    seen = np.column_stack([secrets >= 50, rng.integers(3, size=2000)])
    assert dp.leakage(secrets, seen, relabel=lambda secret: secret < 50).bayes_risk == 0
    assert not dp.leakage(secrets, seen, features=lambda row: row[1]).leaks


def test_huge_integers_and_nan_stay_apart(rng):
    secrets = rng.integers(2, size=200)
    assert dp.leakage(secrets, 2**60 + secrets).bayes_risk == 0
    assert dp.leakage(secrets, np.where(secrets, np.nan, 0)).bayes_risk == 0


def test_the_cover_hart_bound():
    assert cover_hart_bound(2 * 0.1 * 0.9, 2) == pytest.approx(0.1)


def test_samples_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="3 secrets for 2 observations"):
        dp.leakage([0, 1, 2], [0, 1])


def test_the_plain_estimators_count_thinly_spread_integers_as_they_are(rng):
    secrets = rng.integers(4, size=2000)
    seen = 2000 * secrets + rng.integers(20_000, size=2000)

    def bits(values):
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return -(shares * np.log2(shares)).sum()

    found, plain = dp.leakage(secrets, seen), bits(secrets) + bits(seen) - bits(4 * seen + secrets)
    assert found.bins and found.estimators["empirical"] == pytest.approx(plain)
    assert found.estimators["miller"] == pytest.approx(plain - 3 * (len({*seen}) - 1) / 4000)
