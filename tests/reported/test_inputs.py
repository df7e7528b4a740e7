"""A function may change its input, whatever the type, without seeming to leak."""

import dataclasses
import sqlite3
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import dpverify as dp
from dpverify.sample.copying import copier
from tests.reported.kinds import ideal, noise

ROWS = dp.add_remove({"x": dp.reals(0, 1)})


@dataclasses.dataclass
class Row:
    x: float


class Dataset:
    def __init__(self, rows):
        self.rows, self.rng = rows, np.random.default_rng(len(rows))


@ideal(ROWS)
def dataclass_rows(data: list[Row], epsilon=1.0):
    for row in data:
        row.x += 1
    return sum(row.x for row in data) + noise(2 / epsilon)


@ideal(ROWS)
def array_of_rows(data: np.ndarray, epsilon=1.0):
    for row in data:
        row["x"] += 1
    return sum(row["x"] for row in data) + noise(2 / epsilon)


@ideal(dp.pairs([(Dataset([1]), Dataset([]))]))
def object_with_a_generator(data, epsilon=1.0):
    data.rows += data.rows[:5]
    return len(data.rows) + data.rng.laplace(0, 2 / epsilon)


@ideal(dp.pairs([(Counter(a=1), Counter(a=2))]))
def counter(data, epsilon=1.0):
    data["a"] += noise(1 / epsilon)
    return data


@pytest.mark.parametrize(
    "function", [dataclass_rows, array_of_rows, object_with_a_generator, counter]
)
def test_each_run_starts_from_the_same_input(function):
    result = dp.check(function, seconds=1)
    assert result.verdict == "unproved" and result.searched.runs > 500


def test_what_cannot_be_copied_is_passed_as_it_is():
    connection = sqlite3.connect(":memory:")
    assert copier(connection, is_private=True) is None
    connection.close()


def test_a_public_object_keeps_its_state():
    assert copier(Dataset([]), is_private=False) is None


def test_a_witness_holds_the_whole_of_a_listed_frame():
    low = pd.DataFrame({"x": np.zeros(200)})
    high = pd.DataFrame({"x": 5.0 * (np.arange(200) == 100)})

    @ideal(dp.pairs([(low, high)]))
    def total(data, epsilon=1.0):
        return data["x"].sum() + noise(1 / epsilon)

    inputs = dp.check(total).violations[0].inputs
    assert {side["data"][100]["x"] for side in inputs} == {0.0, 5.0}
