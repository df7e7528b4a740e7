"""Mechanisms whose results are private, and whose running time is or is not."""

import hashlib
import math

import dpverify as dp

__all__ = ["padded_count"]

VOTES = dp.replace(bool, length=4)


def _receipt(vote: bool) -> bytes:
    """Stands for any slow work on one record."""
    return hashlib.pbkdf2_hmac("sha256", bytes([vote]), b"receipt", 100)


@dp.mechanism(private={"votes": VOTES}, timing=True)
def wrong_timed_count(votes: list[bool], epsilon: float = 1.0) -> int:
    """NOT PRIVATE: only votes in favour cost time, so the time gives the exact count.

    Source: textbook.
    Expected: violated
    """
    receipts = [_receipt(vote) for vote in votes if vote]
    return dp.discrete_laplace(len(receipts), 1 / epsilon)


@dp.mechanism(private={"votes": VOTES}, timing=True, proof=False)
def padded_count(votes: list[bool], epsilon: float = 1.0) -> int:
    """Every vote costs the same work, beside which the time of the noise call is small.

    Source: `wrong_timed_count`, repaired.
    Expected: unproved
    """
    for vote in votes:
        _receipt(vote)
    return dp.discrete_laplace(sum(votes), 1 / epsilon)


@dp.mechanism(private={"count": dp.within(1)}, timing=True)
def wrong_coin_by_coin(count: int, epsilon: float = 1.0) -> int:
    """NOT PRIVATE: the time tells the size of the noise, and with the result that tells the count.

    Source: textbook (geometric noise from coin flips).
    Expected: violated
    """
    while True:
        size = 0
        while dp.flip(math.exp(-epsilon)):
            size += 1
        if dp.flip(0.5):
            return count + size
        if size:
            return count - size
