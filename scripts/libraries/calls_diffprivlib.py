"""diffprivlib 0.6.6."""

import numpy as np
from diffprivlib import BudgetAccountant, mechanisms, models, tools

import dpverify as dp

UNIT = dp.reals(0, 1)
NUMBER = {"x": dp.within(1)}


@dp.mechanism(
    private={"rows": dp.replace((UNIT, UNIT))}, epsilon=1.0, proof=False, floating_point=False
)
def linear_regression(rows: np.ndarray):
    """IBM/differential-privacy-library#105."""
    model = models.LinearRegression(
        epsilon=1.0,
        bounds_X=(0, 1),
        bounds_y=(0, 1),
        fit_intercept=False,
        accountant=BudgetAccountant(),
    )
    return model.fit(rows[:, :1], rows[:, 1]).coef_


@dp.mechanism(private=NUMBER, epsilon=1.0, proof=False)
def laplace_bits(x: float):
    """IBM/differential-privacy-library#94."""
    return mechanisms.Laplace(epsilon=1.0, sensitivity=1).randomise(x)


@dp.mechanism(private={"xs": dp.replace(float)}, epsilon=1.0, proof=False, floating_point=False)
def sum_of_nan(xs: np.ndarray):
    return tools.sum(xs, epsilon=1.0, bounds=(0, 1), accountant=BudgetAccountant())


@dp.mechanism(private=NUMBER, epsilon=1.0, proof=False)
def snapping(x: float):
    return mechanisms.Snapping(epsilon=1.0, sensitivity=1, lower=-100, upper=100).randomise(x)


@dp.mechanism(private=NUMBER, epsilon=1.0, proof=False, floating_point=False)
def ideal_laplace(x: float):
    return mechanisms.Laplace(epsilon=1.0, sensitivity=1).randomise(x)
