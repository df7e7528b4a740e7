"""Each distribution on lanes against its formula, and bad arguments against the real calls."""

import math

import numpy as np
import pytest
from scipy import special

import dpverify as dp
from dpverify.api.distributions import ADDITIVE
from dpverify.api.distributions import Distribution as D
from dpverify.lang import ir
from dpverify.lang.primitives import Primitive as P
from dpverify.outcomes import Container, Literal, Raised, Slot, split
from tests.lanes.reading import HERE, draw, draw_row, op, outcome_of, run

COUNT = 200_000
ROW, X = ir.Var("row"), ir.Var("x")
NAN, INF = math.nan, math.inf


def lattice(weight):
    points = np.arange(-400, 401)
    totals = np.cumsum(weight(points))
    return lambda k: totals[np.floor(k).astype(int) + 400] / totals[-1]


# The distribution function of the noise at a scale.
CDFS = {
    D.LAPLACE: lambda s: lambda x: 0.5 - np.sign(x) * np.expm1(-abs(x) / s) / 2,
    D.GAUSSIAN: lambda s: lambda x: special.ndtr(x / s),
    D.EXPONENTIAL: lambda s: lambda x: -np.expm1(-np.maximum(x, 0) / s),
    D.GUMBEL: lambda s: lambda x: np.exp(-np.exp(-x / s)),
    D.DISCRETE_LAPLACE: lambda s: lattice(lambda k: np.exp(-abs(k) / s)),
    D.DISCRETE_GAUSSIAN: lambda s: lattice(lambda k: np.exp(-k * k / (2 * s * s))),
}


def columns_of(blocks):
    parts = [[np.broadcast_to(column, block.count) for column in block.columns] for block in blocks]
    return list(map(np.concatenate, zip(*parts, strict=True)))


def fits(sample, cdf):
    """By the Dvoretzky-Kiefer-Wolfowitz bound, a right sampler fails this once in a million."""
    points = np.linspace(sample.min(), sample.max(), 400)
    seen = np.searchsorted(np.sort(sample), points, side="right") / len(sample)
    return abs(seen - cdf(points)).max() < math.sqrt(math.log(2e6) / (2 * len(sample)))


def by_row(distribution, rows, count=COUNT):
    """The row and the draw, where each lane takes its arguments from one of the rows."""
    args = [op(P.ITEM, list(column), ROW) for column in zip(*rows, strict=True)]
    result = ir.Return(op(P.TUPLE, ROW, X), HERE)
    return run([draw_row(len(rows)), draw("x", distribution, *args), result], count)


@pytest.mark.parametrize("scales", [[0.3], [2.5], [0.7, 6]], ids=str)
@pytest.mark.parametrize("distribution", CDFS)
def test_additive_noise(distribution, scales):
    row, drawn = columns_of(by_row(distribution, [(3 + i, s) for i, s in enumerate(scales)]))
    for i, scale in enumerate(scales):
        noise = drawn[row == i] - (3 + i)
        assert fits(noise, CDFS[distribution](scale))
        assert not fits(noise, CDFS[distribution](scale * 1.25))


@pytest.mark.parametrize("distribution", CDFS)
def test_each_entry_gets_its_own_noise(distribution):
    blocks = run([draw("x", distribution, [1, (True, 9)], 2.0), ir.Return(X, HERE)], COUNT)
    assert {block.template for block in blocks} == {
        split(getattr(dp, distribution.value)([1, (True, 9)], 2.0))[0]
    }
    noise = np.array(columns_of(blocks)) - [[1], [1], [9]]
    assert all(fits(entry, CDFS[distribution](2.0)) for entry in noise)
    assert abs(np.corrcoef(noise) - np.eye(3)).max() < 0.012


@pytest.mark.parametrize("distribution", CDFS)
def test_noise_in_a_rare_branch(distribution):
    noisy = (draw("x", distribution, 0, op(P.ADD, ROW, 1)), ir.Return(X, HERE))
    rare = ir.If(op(P.EQ, ROW, 2), noisy, (), HERE)
    blocks = run([draw_row(5), rare, ir.Return(ir.Const(None), HERE)], COUNT)
    (noise,) = columns_of([block for block in blocks if block.template != Literal("None")])
    assert fits(noise, CDFS[distribution](3))


def softmax(*scores):
    return dict(enumerate(special.softmax(scores)))


MANY = [1.0 + i % 3 for i in range(60)]
FINITE = [
    (D.FLIP, [(0.3,)], [{0: 0.7, 1: 0.3}]),
    (D.FLIP, [(0,), (0.9,), (True,)], [{0: 1}, {0: 0.1, 1: 0.9}, {1: 1}]),
    (D.RANDRANGE, [(1,), (4,)], [{0: 1}, dict.fromkeys(range(4), 0.25)]),
    (D.SELECT, [([0.0, 1, 3.0], 2)], [softmax(0, 0.5, 1.5)]),
    (D.SELECT, [([1e6, 1e6 + 1, -INF], 1.0)], [softmax(0, 1)]),
    (D.SELECT, [([0.0, 1.0], 1), ([2.0, 0, 1.0], 0.5)], [softmax(0, 1), softmax(4, 0, 2)]),
    (D.SELECT, [(MANY, 1.0)], [softmax(*MANY)]),
    (D.CHOICE, [([5, 7], None)], [{5: 0.5, 7: 0.5}]),
    (D.CHOICE, [(range(9, 0, -4), None)], [dict.fromkeys([9, 5, 1], 1 / 3)]),
    (D.CHOICE, [((5, 6, 7, 8), [1, 0, 3.0, 0])], [{5: 0.25, 7: 0.75}]),
    (D.CHOICE, [([1], None), ([2, 3], None)], [{1: 1}, {2: 0.5, 3: 0.5}]),
    (D.CHOICE, [([1], [2]), ([2, 3], [1, 4]), ([4], None)], [{1: 1}, {2: 0.2, 3: 0.8}, {4: 1}]),
]


@pytest.mark.parametrize(("distribution", "rows", "chances"), FINITE)
def test_finite_choice(distribution, rows, chances):
    row, drawn = columns_of(by_row(distribution, rows))
    for i, expected in enumerate(chances):
        values, counts = np.unique(drawn[row == i], return_counts=True)
        assert values.tolist() == sorted(expected)
        for value, count in zip(values.tolist(), counts, strict=True):
            mean = expected[value] * counts.sum()
            assert abs(count - mean) < 5 * math.sqrt(mean)


def test_uniform():
    row, drawn = columns_of(by_row(D.UNIFORM, [(1, 3.0), (2.0, -2)]))
    assert fits(drawn[row == 0], lambda x: (x - 1) / 2)
    assert fits(drawn[row == 1], lambda x: (x + 2) / 4)


def test_coins_for_a_list():
    blocks = run([draw("x", D.FLIP, [0.1, 0.8]), ir.Return(X, HERE)], COUNT)
    assert blocks[0].template == Container("list", (Slot.BOOL, Slot.BOOL))
    assert [coins.mean() for coins in columns_of(blocks)] == pytest.approx([0.1, 0.8], abs=0.005)


BAD = [
    *[(d, (1, 1.0), (1, bad)) for d in CDFS for bad in (0, -1.0, NAN, INF, None)],
    *[(d, (1, 1.0), (bad, 1.0)) for d in CDFS for bad in (None, "1", [1, None])],
    (D.DISCRETE_LAPLACE, (1, 1.0), (1.0, 1.0)),
    *[(D.FLIP, (0.5,), (bad,)) for bad in (-0.1, 1.1, NAN, None)],
    *[(D.RANDRANGE, (2,), (bad,)) for bad in (0, -1, 2.0)],
    (D.UNIFORM, (0, 1), (0, None)),
    *[(D.SELECT, ([0.0], 1.0), bad) for bad in (([], 1.0), ([0.0], 0.0), (None, 1.0))],
    (D.CHOICE, ([1], None), ([], None)),
    *[(D.CHOICE, ([1, 2], [1, 1]), ([1, 2], bad)) for bad in ([1], [0, 0], [2, -1], [1, NAN])],
    (D.CHOICE, ([1], [1]), ([1], [1, 9])),
]


@pytest.mark.parametrize(("distribution", "good", "bad"), BAD, ids=str)
def test_bad_arguments_raise_as_the_real_call_does(distribution, good, bad):
    error = outcome_of(getattr(dp, distribution.value), *bad)[0]
    assert isinstance(error, Raised)
    assert [(b.template, b.count) for b in by_row(distribution, [bad], 500)] == [(error, 500)]
    blocks = by_row(distribution, [good, bad], 500)
    (failed,) = [block for block in blocks if isinstance(block.template, Raised)]
    assert failed.template == error
    row, _ = columns_of([block for block in blocks if block is not failed])
    assert len(row) == 500 - failed.count > 0
    assert not row.any()


@pytest.mark.parametrize("distribution", sorted(ADDITIVE, key=str))
def test_scale_too_large_for_arrays_is_refused(distribution):
    with pytest.raises(ir.OutsideSubset, match=distribution.value):
        by_row(distribution, [(0, 1e308)])


def test_values_that_are_not_finite_come_back():
    row, drawn = columns_of(by_row(D.LAPLACE, [(INF, 1.0), (NAN, 1.0)], 100))
    assert (drawn[row == 0] == INF).all()
    assert np.isnan(drawn[row == 1]).all()
