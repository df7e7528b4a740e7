"""The bounds on masses, against sums and closed forms worked out to 60 digits."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy import integrate, stats

from dpverify.api.distributions import Distribution as D
from dpverify.compute.chance import ALWAYS, NEVER, Chance, total
from dpverify.compute.laws import Law, log_mass, log_peak

INF = math.inf
ENDS = [-INF, -90.0, -7.5, -1.0, -1e-3, 0.0, 1e-3, 0.4, 2.0, 2.0001, 31.0, 140.0, INF]
RANGES = [(low, high) for low in ENDS for high in ENDS if low < high]


def bounds(law, low, high):
    with np.errstate(all="ignore"):
        return [float(log_mass(law, low, high, side)) for side in (-1, 1)]


def laplace_below(z):
    return z.exp() / 2 if z < 0 else 1 - (-z).exp() / 2


BELOW = {
    D.LAPLACE: laplace_below,
    D.EXPONENTIAL: lambda z: 1 - (-z).exp() if z > 0 else Decimal(0),
    D.GUMBEL: lambda z: (-((-z).exp())).exp(),
}


@pytest.mark.parametrize("family", BELOW)
def test_continuous_masses_are_bracketed_tightly(family):
    with localcontext(prec=60, Emin=-(10**17)):
        for low, high in RANGES:
            exact = BELOW[family](Decimal(high) / 3) - BELOW[family](Decimal(low) / 3)
            least, most = bounds(Law(family, 3.0), low, high)
            if exact == 0:
                assert most == -INF
            else:
                assert Decimal(least) <= exact.ln() <= Decimal(most)
                assert most - least < 1e-5 * (1 + abs(most))


@pytest.mark.parametrize("scale", [0.3, 2.5])
@pytest.mark.parametrize(
    ("family", "weight"),
    [(D.DISCRETE_LAPLACE, lambda z: -abs(z)), (D.DISCRETE_GAUSSIAN, lambda z: -z * z / 2)],
)
def test_discrete_masses_are_bracketed(family, weight, scale):
    with localcontext(prec=60):
        weights = {k: weight(k / Decimal(scale)).exp() for k in range(-400, 401)}
        whole = sum(weights.values())
        for low, high in RANGES:
            exact = sum(w for k, w in weights.items() if low <= k <= high) / whole
            least, most = bounds(Law(family, scale), low, high)
            if exact == 0:
                assert most == -INF
            else:
                assert Decimal(least) <= exact.ln() <= Decimal(most)
                assert most - least < 1e-8 or most < -500


def test_gaussian_tail_far_out():
    least, most = bounds(Law(D.GAUSSIAN, 2.0), 80.0, INF)
    series = -800 - math.log(40 * math.sqrt(2 * math.pi)) + math.log1p(-1 / 40**2 + 3 / 40**4)
    assert least == pytest.approx(series, abs=1e-8)
    assert least < most < least + 1e-8


@pytest.mark.parametrize("copies", [2, 3, 7])
@pytest.mark.parametrize("end", [-2.0, 0.0, 1.5, 12.0])
def test_a_sum_of_laplace_draws_is_a_difference_of_gammas(copies, end):
    gamma = stats.gamma(copies)
    expected, _ = integrate.quad(lambda y: gamma.pdf(y) * gamma.sf(end + y), 0, 60, points=[2.0])
    for bound in bounds(Law(D.LAPLACE, 1.0, copies), end, INF):
        assert math.exp(bound) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "law",
    [Law(family, 0.5) for family in (D.LAPLACE, D.GAUSSIAN, D.EXPONENTIAL, D.GUMBEL)]
    + [Law(D.UNIFORM, 1.0), Law(D.LAPLACE, 0.5, 4)],
)
def test_no_window_holds_more_than_its_width_times_the_peak(law):
    starts = np.linspace(-3, 3, 601)
    with np.errstate(all="ignore"):
        masses = log_mass(law, starts, starts + 0.01, -1)
        assert np.all(masses <= math.log(0.01) + log_peak(law, starts, starts + 0.01))


def test_a_full_support_never_rounds_to_an_impossibility():
    for family in (D.LAPLACE, D.GAUSSIAN, D.GUMBEL, D.DISCRETE_LAPLACE, D.DISCRETE_GAUSSIAN):
        assert bounds(Law(family, 1.0), -INF, -1e140)[1] > -INF
        assert bounds(Law(family, 1.0), 1e140, INF)[1] > -INF


def test_chances_round_outward():
    third = Chance.of(1 / 3)
    assert third.low < math.log(1 / 3) < third.high
    whole = total([third, third.complement()])
    assert whole.low < 0 < whole.high < 1e-10
    assert Chance.of(5e-324).times(Chance.of(5e-324)).high == pytest.approx(-2148 * math.log(2))
    assert ALWAYS.times(NEVER) == NEVER == ALWAYS.complement()
