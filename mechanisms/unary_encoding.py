"""Unary encoding: one noisy bit for each possible item. Two items differ in only two bits."""

import math
from collections.abc import Sequence

import dpverify as dp
from dpverify.mechanisms.randomized_response import unbiased_count

__all__ = [
    "estimate_optimised_unary",
    "estimate_symmetric_unary",
    "estimate_unary",
    "optimised_unary",
    "symmetric_unary",
]

ITEM = {"item": dp.local(lambda k: range(k))}


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def symmetric_unary(item: int, k: int = 4, epsilon: float = 1.0) -> list[bool]:
    """The item as `k` bits with one set, each sent by randomized response at half the budget.

    Source: Wang, Blocki, Li and Jha, 2017.
    Expected: proved
    """
    lie = 1 / (1 + math.exp(epsilon / 2))
    bits = [False] * k
    bits[item] = True
    return [bit != dp.flip(lie) for bit in bits]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def wrong_symmetric_unary(item: int, k: int = 4, epsilon: float = 1.0) -> list[bool]:
    """NOT PRIVATE: it pays for one bit, but a change of item clears one and sets another.

    Source: `symmetric_unary`, altered.
    Expected: violated
    """
    lie = 1 / (1 + math.exp(epsilon))
    bits = [False] * k
    bits[item] = True
    return [bit != dp.flip(lie) for bit in bits]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def optimised_unary(item: int, k: int = 4, epsilon: float = 1.0) -> list[bool]:
    """The item's bit is a fair coin, and the whole budget keeps the many other bits clear.

    Source: Wang, Blocki, Li and Jha, 2017.
    Expected: proved
    """
    stray = 1 / (1 + math.exp(epsilon))
    return [dp.flip(0.5 if place == item else stray) for place in range(k)]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def wrong_optimised_unary(item: int, k: int = 4, epsilon: float = 1.0) -> list[bool]:
    """NOT PRIVATE: it bounds the ratio for a bit that is set, and forgets the one that is clear.

    Source: `optimised_unary`, altered.
    Expected: violated
    """
    stray = 0.5 / math.exp(epsilon)
    return [dp.flip(0.5 if place == item else stray) for place in range(k)]


def estimate_unary(
    reports: Sequence[Sequence[bool]], if_set: float, if_clear: float
) -> list[float]:
    """How many people have each bit set, from the chance that it is sent as True in each case."""
    return [
        unbiased_count(sum(column), len(reports), if_set, if_clear)
        for column in zip(*reports, strict=True)
    ]


def estimate_symmetric_unary(
    reports: Sequence[Sequence[bool]], epsilon: float = 1.0
) -> list[float]:
    """The number of people who hold each item, without bias."""
    lie = 1 / (1 + math.exp(epsilon / 2))
    return estimate_unary(reports, 1 - lie, lie)


def estimate_optimised_unary(
    reports: Sequence[Sequence[bool]], epsilon: float = 1.0
) -> list[float]:
    """The number of people who hold each item, without bias."""
    return estimate_unary(reports, 0.5, 1 / (1 + math.exp(epsilon)))
