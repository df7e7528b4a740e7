"""Each way from rho to (epsilon, delta), against the true delta of Gaussian noise."""

import math
from fractions import Fraction

import pytest
from scipy.special import log_ndtr

from dpverify.prove.certificate.curves import least_epsilon
from dpverify.prove.logic.terms import number, workspace

DELTAS = [1e-12, 1e-6, 1e-2, 0.5]


def true_delta(rho, epsilon):
    mu = math.sqrt(2 * rho)
    near, far = (log_ndtr(side * mu / 2 - epsilon / mu) for side in (1, -1))
    return math.exp(near) - math.exp(epsilon + far)


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("rho", [1e-4, 0.02, 0.5, 30.0])
def test_the_conversions_of_any_concentrated_loss_are_safe_and_in_order(rho, delta):
    with workspace():
        given = number(Fraction(rho)), number(Fraction(delta))
        exact, general = (float(least_epsilon(*given, is_normal)) for is_normal in (True, False))
    assert true_delta(rho, exact) <= delta * (1 + 1e-6)
    assert exact <= general <= rho + 2 * math.sqrt(rho * math.log(1 / delta))


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("epsilon", [1e-3, 0.3, 1.0])
def test_the_classic_calibration_is_safe_up_to_an_epsilon_of_one(epsilon, delta):
    assert true_delta(epsilon**2 / (4 * math.log(1.25 / delta)), epsilon) <= delta
