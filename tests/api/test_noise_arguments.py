"""What the noise calls take, give back and refuse."""

import math
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dpverify as dp

pytestmark = [pytest.mark.usefixtures("repeatable"), pytest.mark.filterwarnings("error")]

CONTINUOUS = [dp.laplace, dp.gaussian, dp.exponential, dp.gumbel]
DISCRETE = [dp.discrete_laplace, dp.discrete_gaussian]
LARGEST = sys.float_info.max


@pytest.mark.parametrize("call", CONTINUOUS)
@pytest.mark.parametrize(
    "value",
    [
        *(1, True, 1.0, Fraction(1), Decimal(1), np.array(1.0)),
        *(cls(1) for cls in (np.int8, np.bool_, np.float32, np.float64, np.longdouble)),
    ],
    ids=repr,
)
def test_any_number_gives_a_plain_float(call, value):
    noisy = call(value, 1e-6)
    assert type(noisy) is float
    assert noisy == pytest.approx(1, abs=1e-4)
    assert type(call(1.0, value)) is float


@pytest.mark.parametrize("call", CONTINUOUS + DISCRETE)
@pytest.mark.parametrize("length", [0, 3, 500])
@pytest.mark.parametrize("container", [list, tuple])
def test_lists_and_tuples_keep_their_type_and_order(call, container, length):
    noisy = call(container(range(length)), 1e-3)
    assert type(noisy) is container
    assert list(noisy) == pytest.approx(list(range(length)), abs=0.1)
    assert {type(x) for x in noisy} <= {int if call in DISCRETE else float}


@pytest.mark.parametrize("call", CONTINUOUS + DISCRETE)
def test_nested_lists_and_arrays_keep_their_shape(call):
    table = np.arange(6, dtype=np.uint8).reshape(2, 3).T
    noisy = call(table, 1e-3)
    assert noisy.dtype == (np.int64 if call in DISCRETE else np.float64)
    assert np.allclose(noisy, table, atol=0.1)
    assert table.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert np.allclose(call(table.tolist(), 1e-3), table, atol=0.1)
    assert np.allclose(call(pd.Series([4, 2]), 1e-3), [4, 2], atol=0.1)
    assert call(np.zeros((0, 2), int), 1).shape == (0, 2)


@pytest.mark.parametrize("call", CONTINUOUS + DISCRETE)
@pytest.mark.parametrize("wrap", [list, lambda values: values * 100, np.array])
def test_nan_and_infinities_come_back(call, wrap):
    nan, up, down, *_ = call(wrap([math.nan, math.inf, -math.inf]), 1.0)
    assert math.isnan(nan)
    assert (up, down) == (math.inf, -math.inf)


@pytest.mark.parametrize("call", CONTINUOUS)
def test_a_finite_value_never_overflows(call):
    assert call(10**400, 1.0) == LARGEST
    assert call([-(10**400)] * 300, 1.0) == [-LARGEST] * 300
    assert np.isfinite(call(np.array([LARGEST, -LARGEST] * 20), LARGEST)).all()
    assert call(np.array([1e300, 5e-324]), 1e-100)[0] == 1e300


def test_zero_has_no_sign():
    zeros = [x for x in dp.laplace([-0.0] * 100, 5e-324) if x == 0]
    zeros += [x for x in (dp.uniform(-5e-324, 0) for _ in range(50)) if x == 0]
    assert len(zeros) > 40
    assert {math.copysign(1, zero) for zero in zeros} == {1}


@pytest.mark.parametrize("call", DISCRETE)
def test_integers_do_not_wrap(call):
    top = 2**63 - 1
    assert call(np.full(300, top), 5.0).min() > top - 200
    assert call(np.full(300, 255, np.uint8), 5.0).max() > 255
    assert max(call([top] * 300, 5.0)) > top
    assert call(10**400, 1e-300) == 10**400
    assert type(call(True, 1.0)) is type(call(np.int8(1), 1.0)) is int


@pytest.mark.parametrize("call", [*CONTINUOUS, *DISCRETE, dp.select])
@pytest.mark.parametrize("scale", [0, -1.5, math.nan, math.inf, 10**400], ids=range(5))
@pytest.mark.parametrize("value", [[], [1], np.array([1])])
def test_a_bad_scale_is_refused_first(call, scale, value):
    with pytest.raises(ValueError, match=r"^the scale must be positive and finite$"):
        call(value, scale)


BAD_WEIGHTS = "the weights must be finite, not negative and not all zero"
BAD_CHANCE = "the probability must be between 0 and 1"
NOTHING = "there is nothing to choose from"
NOT_INTEGER = "discrete noise needs an integer value"
NOT_NUMBER = "a noise call was given something that is not a number"


@pytest.mark.parametrize(
    ("call", "arguments", "error", "message"),
    [
        (dp.flip, [1.5], ValueError, BAD_CHANCE),
        (dp.flip, [-5e-324], ValueError, BAD_CHANCE),
        (dp.flip, [math.nan], ValueError, BAD_CHANCE),
        (dp.flip, [np.array([0.5, math.nan])], ValueError, BAD_CHANCE),
        (dp.flip, [[0.5] * 300 + [2]], ValueError, BAD_CHANCE),
        (dp.select, [[], 1], ValueError, NOTHING),
        (dp.choice, [[]], ValueError, NOTHING),
        (dp.choice, [[], []], ValueError, NOTHING),
        (dp.randrange, [0], ValueError, NOTHING),
        (dp.randrange, [-7], ValueError, NOTHING),
        (dp.randrange, [2.0], TypeError, "randrange needs an integer"),
        (dp.choice, ["ab", [1]], ValueError, "there must be one weight for each value"),
        (dp.choice, ["ab", [0, 0]], ValueError, BAD_WEIGHTS),
        (dp.choice, ["ab", [2, -1]], ValueError, BAD_WEIGHTS),
        (dp.choice, ["ab", [1, math.nan]], ValueError, BAD_WEIGHTS),
        (dp.choice, ["ab", [1, math.inf]], ValueError, BAD_WEIGHTS),
        (dp.discrete_laplace, [2.0, 1], TypeError, NOT_INTEGER),
        (dp.discrete_laplace, [[1] * 300 + [2.5], 1], TypeError, NOT_INTEGER),
        (dp.discrete_gaussian, [np.array([2.5]), 1], TypeError, NOT_INTEGER),
        (dp.laplace, ["3", 1], TypeError, NOT_NUMBER),
        (dp.laplace, [np.array(["3"]), 1], TypeError, NOT_NUMBER),
        (dp.laplace, [None, 1], TypeError, NOT_NUMBER),
        (dp.laplace, [1, "3"], TypeError, NOT_NUMBER),
    ],
)
def test_an_error_holds_no_value(call, arguments, error, message):
    with pytest.raises(error) as raised:
        call(*arguments)
    assert raised.value.args == (message,)


def test_choices_are_plain_values():
    assert {type(dp.flip(p)) for p in (0.5, 1, np.float32(0.5), Fraction(1, 3))} == {bool}
    assert dp.flip((0, 1.0)) == (False, True)
    assert type(dp.select(np.array([1.0, 2.0]), 1)) is type(dp.randrange(np.int64(3))) is int
    assert dp.uniform(0, math.inf) == math.inf
    assert math.isnan(dp.uniform(math.nan, 10**400))


def test_clamp_and_argmax():
    assert [dp.clamp(x, 0, 2) for x in (-1, 1.5, 3, math.nan, math.inf)] == [0, 1.5, 2, 0, 2]
    assert dp.argmax([1, 3, 3, 2]) == dp.argmax(np.array([0, 5])) == 1
    with pytest.raises(ValueError, match="empty"):
        dp.argmax([])
