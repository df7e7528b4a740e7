"""Randomized response: each person perturbs their own answer."""

import math

import dpverify as dp

__all__ = ["k_randomized_response", "randomized_response"]


@dp.mechanism(private={"truth": dp.local(bool)})
def randomized_response(truth: bool, epsilon: float = 1.0) -> bool:
    """The truth or its opposite, at odds of exp(epsilon) to 1.

    Source: textbook.
    Expected: proved
    """
    honest = dp.flip(math.exp(epsilon) / (1 + math.exp(epsilon)))
    return truth if honest else not truth


@dp.mechanism(private={"truth": dp.local(bool)})
def wrong_randomized_response(truth: bool, epsilon: float = 1.0) -> bool:
    """NOT PRIVATE: in place of a lie it tosses a coin, which tells the truth half the time.

    Source: `randomized_response`, altered.
    Expected: violated
    """
    honest = dp.flip(math.exp(epsilon) / (1 + math.exp(epsilon)))
    return truth if honest else dp.flip(0.5)


@dp.mechanism(private={"truth": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def k_randomized_response(truth: int, k: int = 4, epsilon: float = 1.0) -> int:
    """One of `k` answers: the truth, or else any of them at random.

    Source: textbook.
    Expected: proved
    """
    if dp.flip((math.exp(epsilon) - 1) / (math.exp(epsilon) + k - 1)):
        return truth
    return dp.randrange(k)


@dp.mechanism(private={"truth": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def wrong_k_randomized_response(truth: int, k: int = 4, epsilon: float = 1.0) -> int:
    """NOT PRIVATE: this chance is right only if the random answer is never the truth.

    Source: `k_randomized_response`, altered.
    Expected: violated
    """
    if dp.flip(math.exp(epsilon) / (math.exp(epsilon) + k - 1)):
        return truth
    return dp.randrange(k)
