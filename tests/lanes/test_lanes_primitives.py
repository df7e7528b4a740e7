"""Each primitive on values that differ by lane, against Python on the same values."""

import itertools
import math
import random
import zlib
from collections import namedtuple

import pytest

from dpverify.lang import ir
from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P
from tests.lanes.reading import HERE, draw_row, op, outcome_of, outcomes_in, run

Point = namedtuple("Point", "x y")

BOOLS = [False, True]
INTS = [0, 1, -1, 2, -3, 7]
LARGE = [2**53, -(2**53), 2**53 - 1, 2**31 + 1, -(2**40), 3]
HUGE = [2**53 + 1, -(2**70), 10**400, 5]
PLACES = [0, 1, 10, 52, 53, 63, 64, 70, -1]
FLOATS = [0.0, -0.0, 0.5, -2.5, 1.0, 2.675, 3.5, 1e300, -1e-300, 2.0**53]
ODD_FLOATS = [math.inf, -math.inf, math.nan, 1.5, -2.0]
WORDS = [None, "a", "bc", ""]
NUMBERS = [BOOLS, INTS, LARGE, HUGE, FLOATS, ODD_FLOATS, [0, 1.0, True, -0.0, 1, 2.5]]
SCALARS = [*NUMBERS, WORDS, [None, 1.5, False, "a", 2]]
SEQUENCES = [
    [[1.0, 3.0, 2.0], [2.0, 2.0, -0.0], [0.0, -0.0, math.inf]],
    [[], [2], [7, 1], [1, 7, 7, 0]],
    [[False, 1.0, 1], [2.5, None, 0], [True], [0, 0.0]],
    [(1, 2.0), (0, 0.5), (3, 0.5)],
    [(), (1,), (2, 1), [1, 2], None],
    [[(1.0, 2), (1.0, 1), (0.5, 7)], [(0.0, 0), (2.0, 1), (2.0, 1)]],
    [[[1], []], [[2, 3], [4.0], ["a"]], [[], [None]]],
    [range(0), range(3), range(5, 0, -2), "ab"],
]
DICTS = [
    [{"a": 1, "bc": 2.0}, {"a": 3, "bc": 0.5}],
    [{0: 1.0, 1: 2.0, 7: None}, {0: 3.0, 1: 2.0, 7: 4.0}],
    [{}, {"a": 1}, {"a": 2, "bc": [1]}],
    [{1: "a", 2: 0}, {2: "b", 1: 1}, {True: 1.5}],
]
CONTAINERS = SEQUENCES + DICTS
ANY = SCALARS + CONTAINERS
KEYS = [BOOLS, INTS, [0, 1], [1.0, 0.5], WORDS, ["a", "bc"], [0, None, 1.0], [[0], [1]]]
ENDS = [[None], [0, 1, -1, -9, 2, 9], [None, 1, 0.5]]
SMALL = [BOOLS, INTS, [0.0, 0.5, -2.0, 3.0], ODD_FLOATS]

UNARY = (P.NEG, P.INVERT, P.NOT, P.BOOL, P.INT, P.FLOAT, P.ABS, P.FLOOR, P.CEIL, P.SQRT, P.IS_NAN)
WALKS = (P.TO_LIST, P.TO_TUPLE, P.LEN)
ARITHMETIC = (P.SUB, P.DIV, P.FLOOR_DIV, P.MOD, P.BIT_AND, P.BIT_OR, P.BIT_XOR)
ORDERS = (P.LT, P.LE, P.GT, P.GE, P.EQ, P.NE, P.MIN, P.MAX)
WITH_NAN = [[[1.0, math.nan, 2.0], [math.nan, 0.0, 1.0], [0.0, 2.0, 1.0]]]

# For each primitive, the pools that each of its arguments may come from.
SIGNATURES = {
    **{primitive: [[ANY]] for primitive in (*UNARY, *WALKS, P.IS_INF)},
    **{primitive: [[SCALARS, SCALARS]] for primitive in ARITHMETIC},
    **{primitive: [[SCALARS, SCALARS], [SEQUENCES, SEQUENCES]] for primitive in (*ORDERS, P.ADD)},
    P.MUL: [[NUMBERS, NUMBERS], [SEQUENCES, SMALL], [SMALL, SEQUENCES]],
    P.POW: [[NUMBERS, SMALL]],
    P.SHIFT_LEFT: [[NUMBERS, [PLACES, *SMALL]]],
    P.SHIFT_RIGHT: [[NUMBERS, [PLACES, *NUMBERS]]],
    P.IS: [[ANY, [[None], [True], [False]]]],
    P.IS_INSTANCE: [[ANY, [[(int,)], [(float, str)], [(bool, list)]]]],
    P.RECORD: [[[[Point]], SCALARS, SEQUENCES]],
    P.CLAMP: [[NUMBERS, SMALL, SMALL]],
    P.ROUND: [[SCALARS], [NUMBERS, [[0, 1, 2, -1, 22, 400], [None, 2], BOOLS]]],
    # NumPy may round these otherwise than Python, except where the result is exact.
    P.EXP: [[[[0.0, 1e3, -1e3, math.inf, -math.inf, math.nan], INTS, HUGE, WORDS]]],
    P.LOG: [[[[1.0, 0.0, -1.0, math.inf, math.nan], INTS, HUGE, WORDS]]],
    P.EXPM1: [[[[0.0, 1e3, -1e3, math.inf, -math.inf, math.nan], HUGE, WORDS]]],
    P.LOG1P: [[[[0.0, -1.0, -2.0, math.inf, math.nan], WORDS]]],
    P.LOG2: [[[[8.0, 2.0**29, 0.0, -1.0, math.inf, math.nan], WORDS]]],
    P.LOG10: [[[[1000.0, 1.0, 0.0, -1.0, math.inf, math.nan], WORDS]]],
    P.LIST: [[ANY, ANY]],
    P.TUPLE: [[ANY, ANY]],
    P.DICT: [[KEYS, SCALARS, KEYS, SEQUENCES]],
    P.RANGE: [[[INTS], [INTS, FLOATS], [INTS]]],
    P.REALS: [[[[0.0, 1.0]], [[2.0, 3.0]], [BOOLS]]],
    P.VALUES: [[CONTAINERS]],
    P.UNPACK: [[CONTAINERS, [[0], [1], [2], [3]]]],
    P.ITEM: [[CONTAINERS, [*KEYS, LARGE]]],
    P.SLICE: [[SEQUENCES, ENDS, ENDS, [[None], [-1, 2, 0, -2]]]],
    P.FIELD: [[[[Point(1, 2.0), Point(0.5, None)]], [["x"], ["y"]]]],
    P.CONTAINS: [[CONTAINERS, KEYS]],
    P.APPEND: [[CONTAINERS, ANY]],
    P.SET_ITEM: [[CONTAINERS, KEYS, [FLOATS, WORDS, SEQUENCES[1]]]],
    P.ARGMAX: [[SEQUENCES]],
    P.ARGMIN: [[SEQUENCES]],
    P.ARGSORT: [[SEQUENCES, [BOOLS]]],
}

# Results go out as text, which shows every type and holds an int of any size.
SHOW = ir.Pure("repr", repr, (), "str")


def check(function, meaning, pools):
    """A pool of one value is a plain argument."""
    rows = list(itertools.product(*pools))
    row = ir.Var("row")
    columns = zip(*rows, strict=True)
    args = [op(P.ITEM, list(column), row) for column in columns]
    result = op(P.TUPLE, row, op(SHOW, op(function, *args)))
    count = 16 * len(rows) + 20
    found = outcomes_in(run([draw_row(len(rows)), ir.Return(result, HERE)], count))
    expected = {outcome_of(lambda i: (i, repr(meaning(*rows[i]))), i) for i in range(len(rows))}
    assert set(found) == expected, pools
    assert found.total() == count


def cases(primitive, limit):
    choose = random.Random(primitive.name)
    found = []
    for signature in SIGNATURES[primitive]:
        for pools in itertools.product(*signature):
            found.append(pools)
            for place, pool in enumerate(pools):
                if len(pools) > 1 and len(pool) > 1:
                    found += [(*pools[:place], [value], *pools[place + 1 :]) for value in pool]
    return choose.sample(found, min(limit, len(found)))


@pytest.mark.parametrize("primitive", P, ids=lambda primitive: primitive.name)
def test_primitive_has_pythons_meaning(primitive):
    for pools in cases(primitive, 80):
        check(primitive, MEANING[primitive], pools)


def test_pure_function_sees_each_lanes_value():
    check(ir.Pure("crc32", zlib.crc32, (), "int"), zlib.crc32, [[b"a", b"b", b""]])


@pytest.mark.parametrize("primitive", [P.ARGMAX, P.ARGMIN])
def test_nan_inside_a_list_is_refused(primitive):
    with pytest.raises(ir.OutsideSubset, match="NaN"):
        check(primitive, MEANING[primitive], WITH_NAN)
