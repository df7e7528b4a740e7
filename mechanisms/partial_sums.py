"""Sums over a stream in which one entry moves.

The CheckDP suite is that of Wang, Ding, Kifer and Zhang (2020).
"""

import dpverify as dp

__all__ = ["partial_sum", "smart_sum"]


@dp.mechanism(private={"answers": dp.one_entry(1)})
def partial_sum(answers: list[float], epsilon: float = 1.0) -> float:
    """The sum of the stream.

    Source: the CheckDP suite.
    Expected: proved
    """
    total = 0.0
    for answer in answers:
        total += answer
    return dp.laplace(total, 1 / epsilon)


@dp.mechanism(private={"answers": dp.one_entry(1)})
def wrong_partial_sum(answers: list[float], epsilon: float = 1.0) -> float:
    """NOT PRIVATE: half the noise that it needs.

    Source: the CheckDP suite.
    Expected: violated
    """
    total = 0.0
    for answer in answers:
        total += answer
    return dp.laplace(total, 1 / (2 * epsilon))


@dp.mechanism(
    private={"answers": dp.one_entry(1)},
    epsilon=lambda epsilon: 2 * epsilon,
    assume=lambda block: block >= 1,
)
def smart_sum(answers: list[float], block: int = 3, epsilon: float = 1.0) -> list[float]:
    """A running sum that sheds its noise at the end of each block, by summing the block afresh.

    Source: the CheckDP suite.
    Expected: proved
    """
    out = []
    latest = 0.0
    block_sum = 0.0
    for index, answer in enumerate(answers):
        block_sum += answer
        if (index + 1) % block == 0:
            latest = dp.laplace(block_sum, 1 / epsilon)
            block_sum = 0.0
        else:
            latest = dp.laplace(latest + answer, 1 / epsilon)
        out.append(latest)
    return out


@dp.mechanism(
    private={"answers": dp.one_entry(1)},
    epsilon=lambda epsilon: 2 * epsilon,
    assume=lambda block: block >= 1,
)
def wrong_smart_sum(answers: list[float], block: int = 3, epsilon: float = 1.0) -> list[float]:
    """NOT PRIVATE: a block's sum gets no noise.

    Source: the CheckDP suite.
    Expected: violated
    """
    out = []
    latest = 0.0
    block_sum = 0.0
    for index, answer in enumerate(answers):
        block_sum += answer
        if (index + 1) % block == 0:
            latest = block_sum
            block_sum = 0.0
        else:
            latest = dp.laplace(latest + answer, 1 / epsilon)
        out.append(latest)
    return out
