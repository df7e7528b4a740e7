"""Hadamard response: one noisy entry of the item's column in a Hadamard matrix."""

import math
from collections.abc import Iterable
from typing import Any

import dpverify as dp

__all__ = ["estimate_hadamard_response", "hadamard_response", "hadamard_transform", "parity"]

ITEM = {"item": dp.local(lambda bits: range(2**bits))}


def parity(x: Any) -> Any:
    """1 if an odd number of the low 32 bits are set, else 0. For an integer or an array of them.

    The Hadamard matrix has -1 where `parity(row & column)` is 1, and 1 elsewhere.
    """
    x = x ^ (x >> 16)
    x = x ^ (x >> 8)
    x = x ^ (x >> 4)
    x = x ^ (x >> 2)
    return (x ^ (x >> 1)) & 1


@dp.mechanism(private=ITEM, assume=lambda bits: 1 <= bits <= 32)
def hadamard_response(item: int, bits: int = 3, epsilon: float = 1.0) -> tuple[int, bool]:
    """A random row, and by randomized response whether the item's entry in it is negative.

    Source: the one-bit form of Acharya and Sun, 2019.
    Expected: proved
    """
    row = dp.randrange(2**bits)
    negative = parity(row & item) == 1
    return row, negative != dp.flip(1 / (1 + math.exp(epsilon)))


@dp.mechanism(private=ITEM, assume=lambda bits: 1 <= bits <= 32)
def wrong_hadamard_response(item: int, bits: int = 3, epsilon: float = 1.0) -> tuple[int, bool]:
    """NOT PRIVATE: it sends the row after masking it with the item, whose clear bits then show.

    Source: `hadamard_response`, altered.
    Expected: violated
    """
    row = dp.randrange(2**bits) & item
    negative = parity(row) == 1
    return row, negative != dp.flip(1 / (1 + math.exp(epsilon)))


def hadamard_transform(table: Any) -> Any:
    """An array times the Hadamard matrix, along a last axis whose length is a power of two."""
    result = table.copy()
    half = 1
    while half < table.shape[-1]:
        pairs = result.reshape(-1, 2, half)
        pairs[:, 0], pairs[:, 1] = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]
        half *= 2
    return result


def estimate_hadamard_response(
    reports: Iterable[tuple[int, bool]], bits: int = 3, epsilon: float = 1.0
) -> list[float]:
    """The number of people who hold each of the `2**bits` items, without bias."""
    import numpy as np  # a client has no need of it

    sums = np.zeros(2**bits)
    for row, negative in reports:
        sums[row] += -1 if negative else 1
    return [float(count) for count in hadamard_transform(sums) / math.tanh(epsilon / 2)]
