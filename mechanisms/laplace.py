"""Counts, sums, means and histograms with Laplace noise, and ways to compose them."""

from typing import Any

import dpverify as dp

__all__ = ["bounded_sum", "count", "group_sums", "histogram", "mean", "running_budget", "user_sum"]

ROW = {"group": lambda groups: range(groups), "value": dp.reals(0, 1)}


@dp.mechanism(private={"votes": dp.add_remove(bool)})
def count(votes: list[bool], epsilon: float = 1.0) -> float:
    """The number of votes in favour.

    Source: textbook.
    Expected: proved
    """
    return dp.laplace(sum(votes), 1 / epsilon)


@dp.mechanism(private={"votes": dp.add_remove(bool)})
def wrong_count(votes: list[bool], epsilon: float = 1.0) -> float:
    """NOT PRIVATE: the scale is upside down, which no test at epsilon = 1 can see.

    Source: `count`, with the fault of the DP-Sniper suite's second histogram.
    Expected: violated
    """
    return dp.laplace(sum(votes), epsilon)


@dp.mechanism(private={"values": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def bounded_sum(
    values: list[float], lo: float = 10.0, hi: float = 20.0, epsilon: float = 1.0
) -> float:
    """The sum of the values, each clamped to [lo, hi].

    Source: textbook.
    Expected: proved
    """
    total = sum(dp.clamp(value, lo, hi) for value in values)
    return dp.laplace(total, max(abs(lo), abs(hi)) / epsilon)


@dp.mechanism(private={"values": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def wrong_bounded_sum(
    values: list[float], lo: float = 10.0, hi: float = 20.0, epsilon: float = 1.0
) -> float:
    """NOT PRIVATE: `hi - lo` is the sensitivity when a record is replaced, not when one is added.

    Source: `bounded_sum`, altered.
    Expected: violated
    """
    total = sum(dp.clamp(value, lo, hi) for value in values)
    return dp.laplace(total, (hi - lo) / epsilon)


@dp.mechanism(private={"values": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def mean(values: list[float], lo: float = 0.0, hi: float = 10.0, epsilon: float = 1.0) -> float:
    """A noisy sum over a noisy count, each at half the budget.

    Source: textbook.
    Expected: proved
    """
    total = bounded_sum(values, lo, hi, epsilon / 2)
    size = dp.laplace(len(values), 2 / epsilon)
    return total / max(size, 1.0)


@dp.mechanism(private={"values": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def wrong_mean(
    values: list[float], lo: float = 0.0, hi: float = 10.0, epsilon: float = 1.0
) -> float:
    """NOT PRIVATE: it divides by the true number of records, which is itself private.

    Source: `mean`, altered.
    Expected: violated
    """
    total = bounded_sum(values, lo, hi, epsilon)
    return total / max(len(values), 1)


@dp.mechanism(
    private={"values": dp.add_remove(lambda bins: range(bins))}, assume=lambda bins: bins >= 1
)
def histogram(values: list[int], bins: int = 5, epsilon: float = 1.0) -> list[float]:
    """How often each of 0, 1, ..., bins - 1 occurs.

    Source: textbook.
    Expected: proved
    """
    counts = [0] * bins
    for value in values:
        counts[value] += 1
    return dp.laplace(counts, 1 / epsilon)


@dp.mechanism(
    private={"values": dp.replace(lambda bins: range(bins))}, assume=lambda bins: bins >= 1
)
def wrong_histogram(values: list[int], bins: int = 5, epsilon: float = 1.0) -> list[float]:
    """NOT PRIVATE: a record that is replaced moves two bins, and the scale pays for one.

    Source: `histogram`, altered.
    Expected: violated
    """
    counts = [0] * bins
    for value in values:
        counts[value] += 1
    return dp.laplace(counts, 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(ROW)}, assume=lambda groups: groups >= 1)
def group_sums(rows: list[dict[str, Any]], groups: int = 3, epsilon: float = 1.0) -> list[float]:
    """One sum a group. The groups are disjoint, so each may use the whole budget.

    Source: textbook (parallel composition).
    Expected: proved
    """
    out = []
    for group in range(groups):
        total = sum(row["value"] for row in rows if row["group"] == group)
        out.append(dp.laplace(total, 1 / epsilon))
    return out


@dp.mechanism(private={"rows": dp.add_remove(ROW)}, assume=lambda groups: groups >= 1)
def wrong_group_sums(
    rows: list[dict[str, Any]], groups: int = 3, epsilon: float = 1.0
) -> list[float]:
    """NOT PRIVATE: the sums are cumulative, so one row can be in all of them.

    Source: `group_sums`, altered.
    Expected: violated
    """
    out = []
    for group in range(groups):
        total = sum(row["value"] for row in rows if row["group"] <= group)
        out.append(dp.laplace(total, 1 / epsilon))
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda price: price > 0)
def running_budget(answers: list[float], price: float = 0.5, epsilon: float = 1.0) -> list[float]:
    """Releases answers at `price` each, for as long as the budget can pay for the next.

    Source: textbook (sequential composition).
    Expected: proved
    """
    out = []
    spent = 0.0
    for answer in answers:
        if spent + price > epsilon:
            break
        out.append(dp.laplace(answer, 1 / price))
        spent += price
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda price: price > 0)
def wrong_running_budget(
    answers: list[float], price: float = 0.5, epsilon: float = 1.0
) -> list[float]:
    """NOT PRIVATE: it stops only once the budget is already overspent.

    Source: `running_budget`, altered.
    Expected: violated
    """
    out = []
    spent = 0.0
    for answer in answers:
        if spent > epsilon:
            break
        out.append(dp.laplace(answer, 1 / price))
        spent += price
    return out


@dp.mechanism(
    private={"values": dp.add_remove(dp.reals(0, 1), records=lambda k: k)}, assume=lambda k: k >= 1
)
def user_sum(values: list[float], k: int = 3, epsilon: float = 1.0) -> float:
    """A sum that protects a user who owns up to `k` of the records.

    Source: textbook (group privacy).
    Expected: proved
    """
    return dp.laplace(sum(values), k / epsilon)


@dp.mechanism(
    private={"values": dp.add_remove(dp.reals(0, 1), records=lambda k: k)}, assume=lambda k: k >= 1
)
def wrong_user_sum(values: list[float], k: int = 3, epsilon: float = 1.0) -> float:
    """NOT PRIVATE: the scale protects one record, and a user owns `k`.

    Source: `user_sum`, altered.
    Expected: violated
    """
    return dp.laplace(sum(values), 1 / epsilon)
