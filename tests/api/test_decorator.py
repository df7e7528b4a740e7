"""A mechanism stays an ordinary function, with its claim attached and its parameters guarded."""

import functools
import inspect
import pickle

import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.api.mechanism import Claim
from dpverify.errors import MechanismError

X = {"x": dp.within(1)}


@dp.mechanism(
    private=X,
    epsilon=lambda epsilon, k: k * epsilon,
    assume=lambda k, lo: lo < k,
)
def repeated(x: float, k: int = 2, /, epsilon: float = 0.5, *, lo: int = 0) -> list[float]:
    """Its own docstring."""
    return dp.laplace([x] * k, 1 / epsilon)


def declare(function, **arguments):
    return mechanism_of(dp.mechanism(private=X, **arguments)(function))


def test_it_keeps_its_name_signature_and_docstring():
    assert (repeated.__name__, repeated.__doc__) == ("repeated", "Its own docstring.")
    assert inspect.signature(repeated) == inspect.signature(mechanism_of(repeated).function)
    assert len(repeated(1.0, 3)) == 3


def test_it_is_pickled_by_reference():
    assert pickle.loads(pickle.dumps(repeated)) is repeated


def test_its_position_is_the_line_of_the_def():
    position = mechanism_of(repeated).position
    with open(position.file) as file:
        assert file.readlines()[position.line - 1].startswith("def repeated(")


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [((0,), {}), ((2, 0.0), {}), ((), {"lo": 2}), ((), {"epsilon": float("nan")})],
)
def test_a_call_outside_the_assumption_raises(args, kwargs):
    with pytest.raises(ValueError, match="outside what the mechanism assumes"):
        repeated(1.0, *args, **kwargs)


def test_a_missing_argument_is_the_usual_type_error():
    guarded = dp.mechanism(private=X, assume=lambda k: k > 0)(lambda x, k, epsilon: x)
    with pytest.raises(TypeError, match="missing 2 required"):
        guarded(1)


def test_claims():
    assert mechanism_of(repeated).claim_at({"k": 3}) == Claim(1.5)
    assert declare(lambda x, epsilon=2, delta=0.1: x).claim_at({}) == Claim(2, 0.1)
    assert declare(lambda x, rho=0.5: x, epsilon=3).claim_at({}) == Claim(3, 0, 0.5)
    assert declare(lambda x, eps=4: x, epsilon="eps").claim_at({}) == Claim(4)


@pytest.mark.parametrize("claim", [lambda k: 1 / k, lambda k: "one", lambda k: float("nan")])
def test_a_claim_without_a_value_is_the_users_error(claim):
    with pytest.raises(MechanismError, match="the claimed epsilon has no value"):
        declare(lambda x, k=0: x, epsilon=claim).claim_at({})


def test_limits_that_go_without_saying():
    def limits(function):
        return [*map(str, declare(function).limits)]

    assert limits(lambda x, epsilon, delta=0.1: x) == ["epsilon > 0", "delta > 0", "delta < 1"]
    assert limits(lambda x, rho, delta=0: x) == ["rho > 0", "delta >= 0", "delta < 1"]


def test_allows():
    declared = declare(lambda x, k=2, epsilon=1: x, assume=lambda k: 1 / k < 1)
    assert declared.allows({})
    assert not any(map(declared.allows, [{"k": 1}, {"k": 0}, {"epsilon": 0}]))


def test_batch_is_no_public_parameter():
    assert declare(lambda x, n, epsilon=1.0: x, batch="n").defaults() == {"epsilon": 1.0}


def test_the_claim_is_about_an_outer_wrapper():
    @functools.wraps(repeated)
    def leaky(x):
        return x

    assert mechanism_of(leaky).function is leaky


@pytest.mark.parametrize("other", [print, lambda: 0, 3, None, int, pytest])
def test_other_objects_are_no_mechanisms(other):
    assert mechanism_of(other) is None
