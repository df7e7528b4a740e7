"""The exponential mechanism."""

import dpverify as dp

__all__ = ["exponential_mechanism"]


@dp.mechanism(private={"scores": dp.linf(1)})
def exponential_mechanism(scores: list[float], epsilon: float = 1.0) -> int:
    """The index of a candidate with a high score.

    Source: textbook.
    Expected: proved
    """
    return dp.select(scores, 2 / epsilon)


@dp.mechanism(private={"scores": dp.linf(1)})
def wrong_exponential_mechanism(scores: list[float], epsilon: float = 1.0) -> int:
    """NOT PRIVATE: it drops the factor 2, which pays for the change in the total weight.

    Source: `exponential_mechanism`, altered.
    Expected: violated
    """
    return dp.select(scores, 1 / epsilon)
