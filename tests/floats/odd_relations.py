"""Right mechanisms over unusual relations, for which the pass must make inputs without failing."""

import math
import time
from typing import Any

import numpy as np
import pandas as pd

import dpverify as dp

ROW = {
    "user": int,
    "city": ["a", "b"],
    "name": str,
    "spent": dp.reals(0, 9),
    "odd": range(9, 0, -2),
}
RELATIONS = {
    "rows": dp.add_remove(ROW),
    "rows by user": dp.add_remove(ROW, by="user"),
    "rows replaced": dp.replace(ROW, records=2, length=3),
    "vectors": dp.replace((dp.reals(-1, 1), float, bool), length=1),
    "strings": dp.add_remove(str, records=3),
    "one value": dp.add_remove([None]),
    "huge range": dp.replace(range(-(2**80), 2**80, 7)),
    "half line": dp.replace(dp.reals(5, math.inf)),
    "with NaN": dp.local(dp.reals(None, -3, nan=True)),
    "any integer": dp.local(int),
    "tiny distance": dp.within(5e-324),
    "huge distance": dp.within(1e300),
    "no distance": dp.within(0),
    "whole line": dp.l2(1, bounds=(-1.7e308, 1.7e308)),
    "far bounds": dp.linf(1, monotone=True, bounds=(1e200, None)),
    "empty lists": dp.l1(1, length=0),
    "narrow bounds": dp.one_entry(5, bounds=(1, 2), length=4),
    "listed": dp.pairs([(1.0, 2.0)]),
}


def ignoring(relation):
    @dp.mechanism(private={"x": relation}, epsilon=1.0)
    def ignores(x):
        return dp.laplace(0.0, 1.0)

    return ignores


@dp.mechanism(private={"frame": dp.add_remove(ROW), "extra": dp.within(1)})
def two_private(frame: pd.DataFrame, extra: int, epsilon: float = 1.0):
    return dp.laplace(np.array([len(frame), extra]), 2 / epsilon)


@dp.mechanism(private={"x": dp.l1(1)})
def with_a_seed(x: list[float], seed: int = 2**53 + 4, epsilon: float = 1.0) -> Any:
    return dp.laplace(sum(x), 1 / epsilon), seed


@dp.mechanism(private={"x": dp.within(1)})
def stalls_on_large_values(x: int, epsilon: float = 1.0):
    if abs(x) > 2**30:
        time.sleep(60)
    return dp.discrete_laplace(x, 1 / epsilon)


@dp.mechanism(private={"x": dp.l1(1)})
def unbounded_sum(x: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(x), 1 / epsilon)
