"""The DP-Sniper suite (Bichsel, Steffen, Bogunovic and Vechev, 2021), but for its sparse vectors.

Testers are compared by the loss that they certify on these, at epsilon = 0.1 and with inputs of a
fixed length in [-10, 10]. docs/audit.md has the figures.
"""

import math
import zlib

import dpverify as dp
from dpverify.mechanisms import noisy_max as maxima

__all__ = [
    "histogram",
    "laplace",
    "noisy_max",
    "noisy_max_exponential",
    "one_time_rappor",
    "parallel_laplace",
    "prefix_sums",
    "rappor",
    "truncated_geometric",
]

BOUNDS = (-10, 10)
NUMBER = dp.within(1, bounds=BOUNDS)
FIVE_COUNTS = dp.one_entry(1, bounds=BOUNDS, length=5)
FIVE_ANSWERS = dp.linf(1, bounds=BOUNDS, length=5)
BITS = 20
HASHES = 4


@dp.mechanism(private={"answer": NUMBER})
def laplace(answer: float, epsilon: float = 0.1) -> float:
    """One number with Laplace noise.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return dp.laplace(answer, 1 / epsilon)


@dp.mechanism(private={"answer": NUMBER})
def parallel_laplace(answer: float, epsilon: float = 0.1) -> list[float]:
    """The same number 20 times, each for a twentieth of the budget.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return [dp.laplace(answer, 20 / epsilon) for _ in range(20)]


@dp.mechanism(private={"count": dp.within(1, bounds=(0, 5))}, epsilon=math.log(9 / 8))
def truncated_geometric(count: int) -> int:
    """A count from 0 to 5, with geometric noise of ratio 9/8, moved back into that range.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return int(dp.clamp(dp.discrete_laplace(count, 1 / math.log(9 / 8)), 0, 5))


@dp.mechanism(private={"counts": FIVE_COUNTS})
def histogram(counts: list[float], epsilon: float = 0.1) -> list[float]:
    """Five counts, of which one may move.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return dp.laplace(counts, 1 / epsilon)


@dp.mechanism(private={"counts": FIVE_COUNTS})
def wrong_histogram(counts: list[float], epsilon: float = 0.1) -> list[float]:
    """NOT PRIVATE: the scale is upside down, so it costs 1 / epsilon.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return dp.laplace(counts, epsilon)


@dp.mechanism(private={"answers": FIVE_ANSWERS})
def noisy_max(answers: list[float], epsilon: float = 0.1) -> int:
    """The index of the largest of five answers, after Laplace noise.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return maxima.noisy_max(answers, epsilon)


@dp.mechanism(private={"answers": FIVE_ANSWERS})
def noisy_max_exponential(answers: list[float], epsilon: float = 0.1) -> int:
    """The index of the largest of five answers, after exponential noise.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return maxima.noisy_max_exponential(answers, epsilon)


@dp.mechanism(private={"answers": FIVE_ANSWERS})
def wrong_noisy_max(answers: list[float], epsilon: float = 0.1) -> float:
    """NOT PRIVATE: the largest of five noisy answers costs 2.5 * epsilon.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return maxima.wrong_noisy_max(answers, epsilon)


@dp.mechanism(private={"answers": FIVE_ANSWERS})
def wrong_noisy_max_exponential(answers: list[float], epsilon: float = 0.1) -> float:
    """NOT PRIVATE: a value just above the largest answer is impossible if that answer grows.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return maxima.wrong_noisy_max_exponential(answers, epsilon)


@dp.mechanism(
    private={"answers": dp.linf(1, bounds=BOUNDS, length=10)}, epsilon=lambda epsilon: 10 * epsilon
)
def prefix_sums(answers: list[float], epsilon: float = 0.1) -> list[float]:
    """The running sums of ten answers, each of which has its own noise.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    out = []
    total = 0.0
    for answer in answers:
        total += dp.laplace(answer, 1 / epsilon)
        out.append(total)
    return out


def _bloom_filter(value: int) -> list[bool]:
    bits = [False] * BITS
    for salt in range(HASHES):
        bits[zlib.crc32(str(value * HASHES + salt).encode()) % BITS] = True
    return bits


def _scrambled(bits: list[bool], chance: float) -> list[bool]:
    return [dp.flip(0.5) if dp.flip(chance) else bit for bit in bits]


@dp.mechanism(private={"value": NUMBER}, epsilon=2 * HASHES * math.log(0.525 / 0.475))
def one_time_rappor(value: int) -> list[bool]:
    """A Bloom filter in which each bit is replaced by a fair coin with probability 0.95.

    Source: the DP-Sniper suite.
    Expected: proved
    """
    return _scrambled(_bloom_filter(value), 0.95)


@dp.mechanism(private={"value": NUMBER}, epsilon=2 * HASHES * math.log(0.5125 / 0.4875))
def rappor(value: int) -> list[bool]:
    """As `one_time_rappor` with probability 0.75, and then each bit is perturbed once more.

    Source: the DP-Sniper suite.
    Expected: unproved
    """
    return [dp.flip(0.55 if bit else 0.45) for bit in _scrambled(_bloom_filter(value), 0.75)]
