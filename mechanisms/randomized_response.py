"""Randomized response: each person perturbs their own answer."""

import math
from collections import Counter
from collections.abc import Sequence

import dpverify as dp

__all__ = [
    "estimate_k_randomized_response",
    "estimate_randomized_response",
    "estimate_two_coin_survey",
    "estimate_warner",
    "k_randomized_response",
    "randomized_response",
    "two_coin_survey",
    "unbiased_count",
    "warner",
]


def unbiased_count(hits: float, people: int, if_held: float, if_not: float) -> float:
    """How many people hold a value, from the chance of a hit if one holds it and if not."""
    if if_held == if_not:
        raise ValueError("these reports say nothing about the true values")
    return (hits - people * if_not) / (if_held - if_not)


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


def estimate_randomized_response(answers: Sequence[bool], epsilon: float = 1.0) -> float:
    """The number of people whose truth is True, without bias."""
    return estimate_warner(answers, 1 / (1 + math.exp(-epsilon)))


@dp.mechanism(
    private={"member": dp.local(bool)},
    epsilon=lambda p: math.log(p / (1 - p)),
    assume=lambda p: 0.5 < p < 1,
)
def warner(member: bool, p: float = 0.7) -> bool:
    """A hidden spinner points at the group with chance `p`, else at the rest. Is it right?

    Source: Warner, 1965.
    Expected: proved
    """
    return dp.flip(p) == member


@dp.mechanism(
    private={"member": dp.local(bool)},
    epsilon=lambda p: math.log(2 * p),
    assume=lambda p: 0.5 < p < 1,
)
def wrong_warner(member: bool, p: float = 0.7) -> bool:
    """NOT PRIVATE: the claim compares an answer with a fair coin, not with the other truth.

    Source: `warner`, altered.
    Expected: violated
    """
    return dp.flip(p) == member


def estimate_warner(answers: Sequence[bool], p: float = 0.7) -> float:
    """The number of members, without bias."""
    return unbiased_count(sum(answers), len(answers), p, 1 - p)


@dp.mechanism(private={"truth": dp.local(bool)}, epsilon=math.log(3))
def two_coin_survey(truth: bool) -> bool:
    """On tails, the truth; on heads, what a second coin says.

    Source: Dwork and Roth, 2014.
    Expected: proved
    """
    if dp.flip(0.5):
        return dp.flip(0.5)
    return truth


@dp.mechanism(private={"truth": dp.local(bool)}, epsilon=math.log(3))
def wrong_two_coin_survey(truth: bool) -> bool:
    """NOT PRIVATE: with "yes" in place of the second coin, a "no" is always true.

    Source: `two_coin_survey`, altered.
    Expected: violated
    """
    if dp.flip(0.5):
        return True
    return truth


def estimate_two_coin_survey(answers: Sequence[bool]) -> float:
    """The number of people whose truth is True, without bias."""
    return estimate_warner(answers, 0.75)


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


def estimate_k_randomized_response(
    answers: Sequence[int], k: int = 4, epsilon: float = 1.0
) -> list[float]:
    """The number of people who hold each of the `k` values, without bias."""
    other = 1 / (math.exp(epsilon) + k - 1)
    hits = Counter(answers)
    return [
        unbiased_count(hits[value], len(answers), math.exp(epsilon) * other, other)
        for value in range(k)
    ]
