"""Doubles never decide a draw wrongly, and the low bits of a result do not show the value."""

import math
import random
import sys
from contextlib import contextmanager
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dpverify as dp
from dpverify.api import entropy, grid_noise, shapes

pytestmark = pytest.mark.usefixtures("repeatable")

SHAPES = [shapes.laplace, shapes.gaussian, shapes.exponential, shapes.gumbel]
CALLS = [dp.laplace, dp.gaussian, dp.exponential, dp.gumbel]
TOP = 2**64 - 1


@contextmanager
def scripted(*words):
    """The next words are these, and after them come random ones."""
    source, waiting = entropy.current(), list(words)
    word, read = source.word, source.read

    def read_scripted(size):
        taken = [waiting.pop(0) for _ in range(min(size // 8, len(waiting)))]
        return np.array(taken, np.uint64).tobytes() + read(size - 8 * len(taken))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "word", lambda: waiting.pop(0) if waiting else word())
        patch.setattr(source, "read", read_scripted)
        yield


def awkward_word(rng):
    """Often near 0, 1/2 or 1, where the formulas lose the most."""
    near = rng.getrandbits(rng.randint(20, 62))
    return rng.choice([rng.getrandbits(64), near, TOP - near, 2**63 + near])


@pytest.mark.parametrize("lib", [math, np])
@pytest.mark.parametrize("shape", [*SHAPES, shapes.gaussian_trial(2.75)])
def test_the_true_noise_is_within_the_doubt(shape, lib):
    rng = random.Random(0)
    pairs = [(awkward_word(rng), awkward_word(rng)) for _ in range(3000)]
    if lib is np:
        found = zip(*shapes.estimate(np, shape, *np.array(pairs, np.uint64).T.copy()), strict=True)
    else:
        found = [shapes.estimate(math, shape, *pair) for pair in pairs]
    checked = 0
    with ctx.workprec(200):
        rigorous = SimpleNamespace(log=arb.log, sqrt=arb.sqrt, cos=arb.cos, pi=arb.pi())
        for pair, (z, doubt) in zip(pairs, found, strict=True):
            if doubt < 2.0**-20:  # a larger one spans many cells of the grid, and decides nothing
                true = shape(rigorous, *(arb((2 * w + 1, -65), (1, -65)) for w in pair))[0]
                assert abs(true - float(z)) < float(doubt) / 2  # the rest is for a worse `lib`
                checked += 1
    assert checked > 2000


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(SHAPES),
    st.floats(-1e6, 1e6) | st.floats(allow_nan=False) | st.integers(),
    st.floats(1e-3, 1e3) | st.floats(5e-324, sys.float_info.max),
    st.integers(0, TOP),
    st.integers(0, TOP),
)
def test_doubles_arrays_and_balls_give_the_same_float(shape, value, scale, first, second):
    call = CALLS[SHAPES.index(shape)]
    with entropy.seeded(0):
        expected = grid_noise.add_noise_slowly(value, shape, scale, first, second)
    with entropy.seeded(0), scripted(first, second):
        assert call(value, scale).hex() == expected.hex()
    with entropy.seeded(0), scripted(first, second):
        assert call(np.array([value]), scale).item().hex() == expected.hex()


@pytest.mark.parametrize("wrap", [float, np.atleast_1d])
def test_the_tails_do_not_end_where_a_word_does(wrap):
    with scripted(0, 2**63, 0, 0, 0):
        assert dp.laplace(wrap(0.0), 1.0) < -64 * math.log(2) - 20
    with scripted(0, TOP, 0):
        assert dp.discrete_laplace(0, 1.0) > 43


@pytest.mark.parametrize("wrap", [float, np.atleast_1d])
def test_a_coin_sees_every_bit_of_its_chance(wrap):
    with scripted(0, 0, 0):
        assert dp.flip(wrap(2.0**-120))
    with scripted(0, 0, 2**63):
        assert not dp.flip(wrap(2.0**-120))


def test_a_remote_candidate_keeps_its_chance():
    with scripted(*[0] * 32):
        assert dp.select([-1000.0, 0.0], 1.0) == 0  # its weight is 0 in doubles
    with scripted(*[TOP] * 4):
        assert dp.choice("ab", [1.0, 1e-30]) == "b"


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("value", [0.0, 1.0, 0.1, -5e-324, 2.0**-41, Fraction(1, 3)])
def test_every_value_gives_the_same_grid_and_even_low_bits(call, value):
    drawn = np.array([*call([value] * 1500, 1.0), *(call(value, 1.0) for _ in range(500))])
    cells = drawn * 2**40 - (1 if call is dp.exponential else 0.5)
    assert np.all(cells == np.floor(cells))
    assert stats.chisquare(np.bincount((cells % 16).astype(int), minlength=16)).pvalue > 1e-4


def test_a_large_integer_is_not_rounded_before_its_noise():
    # Floats here are 2 apart. Rounded first, this value would nearly always give 2**53.
    for values in ([2**53 + 1] * 100, [0.5] + [2**53 + 1] * 999, np.full(1000, 2**53 + 1)):
        drawn = np.array(dp.laplace(values, 0.01))[1:]
        assert 0.3 < np.mean(drawn == 2.0**53) < 0.7


def test_exponential_noise_never_takes_a_value_down():
    with scripted(TOP, 0):
        assert dp.exponential(2.0**-40 * 0.9, 1.0) >= 2.0**-40 * 0.9
