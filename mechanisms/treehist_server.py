"""TreeHist's server: count sketches of the reports, and the walk down the tree of prefixes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from dpverify.mechanisms.hadamard_response import hadamard_transform
from dpverify.mechanisms.treehist_plan import (
    MAX_BITS,
    MAX_USERS,
    ROWS,
    STEP,
    Plan,
    assignment,
    columns,
    is_valid,
    levels,
    sketch_hash,
)

__all__ = ["Server", "heavy_hitters"]

BLOCK = 1 << 15  # users or items at a time, so that memory stays small
PRUNING_MARGIN = 3  # standard deviations below the threshold
SURVIVORS = 1024  # at each level, unless more prefixes than this could be heavy


def checked_plan(plan: Plan) -> Plan:
    """The plan in plain numbers, since NumPy's would change the type of the arrays."""
    whole = all(isinstance(x, Integral) for x in (plan.users, plan.bits, plan.seed))
    if not (whole and isinstance(plan.epsilon, Real) and is_valid(plan)):
        raise ValueError(
            f"a plan needs 1 to {MAX_USERS:,} users, 1 to {MAX_BITS} bits, an integer seed and "
            "a positive epsilon"
        )
    return replace(plan, users=int(plan.users), bits=int(plan.bits), seed=int(plan.seed))


def checked_integers(values: Any, limit: int, what: str) -> np.ndarray:
    """The values as `uint64`. The error names none of them, since an item is private."""
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim == 1 and array.size == 0:
        return array.astype(np.uint64)
    kind = array.dtype.kind
    whole = kind in "iu" or (
        kind == "O" and all(issubclass(cls, Integral) for cls in set(map(type, array.flat)))
    )
    if not (array.ndim == 1 and whole and 0 <= int(array.min()) <= int(array.max()) < limit):
        raise ValueError(f"{what} must be a flat sequence of integers from 0 to {limit - 1}")
    return array.astype(np.uint64, copy=False)


def checked_users(users: Any, count: int, plan: Plan) -> np.ndarray:
    """The user of each of `count` entries. With no `users`, entry `i` is user `i`'s."""
    if users is None:
        if count > plan.users:
            raise ValueError(f"{count} entries are too many for the plan's {plan.users} users")
        return np.arange(count, dtype=np.uint64)
    numbers = checked_integers(users, plan.users, "users")
    if len(numbers) != count:
        raise ValueError(f"there are {len(numbers)} users for {count} entries")
    return numbers


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, count, BLOCK))


def _checked_reports(reports: Any) -> np.ndarray:
    problem = "reports must be pairs of bits, one pair a user"
    try:
        array = np.asarray(reports)
    except ValueError:  # they differ in length
        raise ValueError(problem) from None
    if array.shape == (0,):
        return np.empty((0, 2), bool)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "biu":
        raise ValueError(problem)
    bits = array.astype(bool, copy=False)
    if not np.array_equal(bits, array):
        raise ValueError(f"{problem}; report {np.argmax((bits != array).any(axis=1))} is not")
    return bits


class Server:
    """Takes reports in batches, in any order, and answers from those that it has."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan = checked_plan(plan)
        self._heard = np.zeros(plan.users, bool)
        self._reports = np.zeros(levels(plan) + 1, np.int64)  # by level; level 0 has everyone's
        self._sums = np.zeros((levels(plan) + 1, ROWS, columns(plan)), np.int32)

    def add(self, reports: Any, users: Any = None) -> None:
        """Count a batch: `reports[i]` is from `users[i]`, or else from user `i`.

        A batch with a malformed or repeated report raises `ValueError`, and none of it is counted.
        """
        bits = _checked_reports(reports)
        users = checked_users(users, len(bits), self.plan)
        ordered = np.sort(users, kind="stable")
        for repeated in (users[self._heard[users]], ordered[1:][ordered[1:] == ordered[:-1]]):
            if len(repeated):
                raise ValueError(f"user {repeated[0]} has more than one report")
        self._heard[users] = True
        self._reports[0] += len(users)
        sums, width = self._sums.reshape(-1), self._sums.shape[-1]
        for block in blocks(len(users)):
            level, row, hadamard_row = (x.astype(int) for x in assignment(users[block], self.plan))
            cell, signs = row * width + hadamard_row, 1 - 2 * bits[block].astype(np.int32)
            np.add.at(sums, level * (ROWS * width) + cell, signs[:, 0])
            np.add.at(sums, cell, signs[:, 1])
            self._reports += np.bincount(level, minlength=len(self._reports))

    def estimate(self, items: Any) -> np.ndarray:
        """How many of the users who have reported hold each item, without bias."""
        return self._estimate(checked_integers(items, 2**self.plan.bits, "items"), 0)

    def heavy_hitters(self, threshold: float) -> dict[int, float]:
        """Each item found with an estimated count of at least `threshold`, the commonest first."""
        if not threshold > 0:
            raise ValueError("the threshold must be positive")
        top = (self.plan.bits - 1) // STEP
        candidates = np.arange(2 ** (self.plan.bits - STEP * top), dtype=np.uint64)
        for level in range(top, 0, -1):
            deviation = self.deviation(level)
            could_be_heavy = int(self._reports[0] / max(threshold, deviation))
            survivors, _ = self._best(candidates, level, threshold - PRUNING_MARGIN * deviation)
            survivors = survivors[: max(SURVIVORS, could_be_heavy)]
            candidates = (survivors[:, None] << STEP | np.arange(2**STEP, dtype=np.uint64)).ravel()
        items, counts = self._best(candidates, 0, threshold)
        return dict(zip(items.tolist(), counts.tolist(), strict=True))

    def deviation(self, level: int = 0) -> float:
        """The standard deviation that the noise gives an estimate. Level 0 is the whole item."""
        return self._weight(level) * math.sqrt(self._reports[level])

    def _weight(self, level: int) -> float:
        """Makes up for the flips, and for the users who report on other levels."""
        share = int(self._reports[0]) / max(int(self._reports[level]), 1)
        return share / math.tanh(self.plan.epsilon / 4)

    def _best(self, prefixes: np.ndarray, level: int, bar: float) -> tuple[np.ndarray, np.ndarray]:
        counts = self._estimate(prefixes, level)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= bar)]
        return prefixes[order], counts[order]

    def _estimate(self, prefixes: np.ndarray, level: int) -> np.ndarray:
        """The mean over the rows of the sketch, each weighted by its number of users."""
        sketch = hadamard_transform(self._sums[level])
        totals = np.zeros(len(prefixes), np.int64)
        for block in blocks(len(prefixes)):
            for row in range(ROWS):
                column, negative = sketch_hash(prefixes[block], level, row, self.plan)
                totals[block] += sketch[row].take(column.view(int)) * (1 - 2 * negative.view(int))
        return totals * self._weight(level)


def heavy_hitters(reports: Any, plan: Plan, threshold: float) -> dict[int, float]:
    """`{item: estimated count}` for the items that reach `threshold`. Report `i` is user `i`'s."""
    server = Server(plan)
    server.add(reports)
    return server.heavy_hitters(threshold)
