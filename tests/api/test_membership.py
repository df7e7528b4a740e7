"""Domains and neighbours, decided without rounding."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dp
from dpverify.api.membership import are_neighbours, in_domain

ROW = {"user": int, "value": dp.reals(0, 1)}
ANN, ANN_AGAIN, BOB = ({"user": u, "value": v} for u, v in [(1, 0.5), (1, 1.0), (2, 0.0)])


@pytest.mark.parametrize(
    ("domain", "inside", "outside"),
    [
        (dp.reals(0, 1), [0, -0.0, np.float32(1)], [-5e-324, 2, math.nan, "0"]),
        (dp.reals(0, nan=True), [1e308, math.nan], [math.inf, -1]),
        (dp.reals(0, lambda k: k), [3], [3.5]),
        (lambda k: range(k), [0, np.int64(2)], [3, 1.5]),
        (range(2**64), [2**64 - 1], [2**64]),
        (["a", math.nan], ["a", float("nan")], ["b"]),
        (float, [math.inf, math.nan, 1], ["1"]),
        (bool, [True, np.False_], [2]),
        (ROW, [ANN], [{"user": 1}, {**ANN, "more": 0}, {**ANN, "value": 2}]),
        ((int, str), [(1, "a")], [(1,), ("a", 1)]),
    ],
)
def test_domains(domain, inside, outside):
    assert all(in_domain(domain, value, {"k": 3}) for value in inside)
    assert not any(in_domain(domain, value, {"k": 3}) for value in outside)


@pytest.mark.parametrize(
    ("relation", "a", "near", "far"),
    [
        (dp.within(1), 0.1, [1.0, 0.1], [1.1, math.nan, math.inf]),  # 1.1 - 0.1 is above 1
        (dp.within(lambda k: k, bounds=[0, 2]), 0, [2], [3, -1]),
        (dp.linf(1), [0, 0], [[1, -1], np.ones(2)], [[0], [0, 1.5]]),
        (dp.linf(1, monotone=True), [0, 0], [[1, 0], [-1, -1]], [[1, -1]]),
        (dp.l1(1), [0, 0], [[0.5, -0.5]], [[0.5, 0.75]]),
        (dp.l2(5), [0, 0], [[3, 4]], [[3, math.nextafter(4, 5)]]),
        (dp.one_entry(1, length=2), [0, 0], [[0, 1]], [[0.1, 0.1], [0, 2]]),
        (dp.add_remove(int), [1, 2], [[2], [1, 3, 2]], [[1, 3], [2, 1], [], [1, 2, 0.5]]),
        (dp.add_remove(float, 2), [0.0], [[-0.0], []], [[-0.0, -0.0]]),
        (dp.replace(float), [math.nan, 0.0], [[math.nan, 1.0]], [[1.0, -0.0], [0.0]]),
        (
            dp.add_remove(ROW, by="user"),
            [ANN, BOB, ANN_AGAIN],
            [[BOB], pd.DataFrame([ANN, ANN_AGAIN])],
            [[ANN, BOB], []],
        ),
        (dp.local(range(3)), 0, [2], [3]),
        (dp.pairs([(0, 5), (1, 2)]), 0, [5], [2]),
    ],
)
def test_relations_hold_in_both_orders(relation, a, near, far):
    for expected, others in ((True, near), (False, far)):
        for b in others:
            assert are_neighbours(relation, a, b, {"k": 3}) == expected
            assert are_neighbours(relation, b, a, {"k": 3}) == expected


@cache
def edits(a, b):
    if not (a and b):
        return len(a) + len(b)
    return edits(a[1:], b[1:]) if a[0] == b[0] else 1 + min(edits(a[1:], b), edits(a, b[1:]))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text("abc", max_size=7), st.text("abc", max_size=7), st.integers(1, 6))
def test_add_remove_is_the_edit_distance(a, b, records):
    relation = dp.add_remove(str, records)
    assert are_neighbours(relation, list(a), list(b), {}) == (edits(a, b) <= records)
