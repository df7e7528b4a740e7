"""The sparse vectors of the DP-Sniper suite (Bichsel, Steffen, Bogunovic and Vechev, 2021).

They are those of `lyu` and `sparse_vector`, at the suite's settings: epsilon = 0.1, and ten answers
in [-10, 10]. docs/audit.md has the figures.
"""

import dpverify as dp
from dpverify.mechanisms import lyu
from dpverify.mechanisms import sparse_vector as variants

__all__ = ["numeric_sparse_vector", "sparse_vector_1", "sparse_vector_2"]

TEN_ANSWERS = dp.linf(1, bounds=(-10, 10), length=10)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def sparse_vector_1(answers: list[float], epsilon: float = 0.1) -> list[bool]:
    """Algorithm 1, with a threshold of 0.5.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return variants.sparse_vector(answers, 0.5, 1, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def sparse_vector_2(answers: list[float], epsilon: float = 0.1) -> list[bool]:
    """Algorithm 2.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return lyu.lyu_2(answers, 1.0, 1, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def wrong_sparse_vector_3(answers: list[float], epsilon: float = 0.1) -> list[float | bool]:
    """NOT PRIVATE: Algorithm 3 costs 5 * epsilon on ten answers.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return lyu.wrong_lyu_3(answers, 1.0, 1, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def wrong_sparse_vector_4(answers: list[float], epsilon: float = 0.1) -> list[bool]:
    """NOT PRIVATE: Algorithm 4 costs 1.75 * epsilon.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return lyu.wrong_lyu_4(answers, 1.0, 1, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def wrong_sparse_vector_5(answers: list[float], epsilon: float = 0.1) -> list[bool]:
    """NOT PRIVATE: Algorithm 5 shows which of two answers is the larger.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return lyu.wrong_lyu_5(answers, 1.0, epsilon)


@dp.mechanism(private={"answers": dp.linf(1, bounds=(-10, 10), length=lambda queries: queries)})
def wrong_sparse_vector_6(
    answers: list[float], queries: int = 10, epsilon: float = 0.1
) -> list[bool]:
    """NOT PRIVATE: Algorithm 6 loses more with every query.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return lyu.wrong_lyu_6(answers, (1.0,) * queries, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def numeric_sparse_vector(answers: list[float], epsilon: float = 0.1) -> list[float | None]:
    """Releases up to two answers that pass the threshold.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return variants.numeric_sparse_vector(answers, 1.0, 2, epsilon)


@dp.mechanism(private={"answers": TEN_ANSWERS})
def wrong_sparse_vectors_3_and_4(
    answers: list[float], epsilon: float = 0.1
) -> tuple[list[float | bool], list[bool]]:
    """NOT PRIVATE: Algorithms 3 and 4 side by side, each with a cutoff of 2.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return lyu.wrong_lyu_3(answers, 1.0, 2, epsilon), lyu.wrong_lyu_4(answers, 1.0, 2, epsilon)
