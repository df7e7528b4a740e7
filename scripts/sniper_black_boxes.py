"""The 20 mechanisms of the DP-Sniper suite (Bichsel, Steffen, Bogunovic and Vechev, 2021) in NumPy.

Each does `n` runs a call, and the search sees nothing but its outputs.
"""

import math
import zlib

import numpy as np

import dpverify as dp

BOUNDS = (-10, 10)
NUMBER = dp.within(1, bounds=BOUNDS)
COUNTS = dp.one_entry(1, bounds=BOUNDS, length=5)
FIVE = dp.linf(1, bounds=BOUNDS, length=5)
TEN = dp.linf(1, bounds=BOUNDS, length=10)
EPSILON = 0.1
# In an array of released answers, these stand for an answer below the threshold or past the cutoff.
BELOW, STOPPED = -10_000.0, -20_000.0


def black_box(relation, epsilon=EPSILON):
    return dp.mechanism(
        private={"x": relation}, epsilon=epsilon, batch="n", proof=False, floating_point=False
    )


def generator():
    """Seeded from NumPy's global generator, which the search seeds."""
    return np.random.default_rng(np.random.randint(1 << 62))


def lap(scale, *shape):
    rng = generator()
    return scale * (rng.standard_exponential(shape) - rng.standard_exponential(shape))


def stopped(hits, cutoff):
    return hits.cumsum(axis=1, dtype=np.int8) - hits >= cutoff


def verdicts(hits, cutoff):
    return np.where(stopped(hits, cutoff), np.int8(-1), hits)


def released(values, hits, cutoff):
    return np.where(stopped(hits, cutoff), STOPPED, np.where(hits, values, BELOW))


def above(x, n, threshold, threshold_scale, answer_scale):
    noisy = x + lap(answer_scale / EPSILON, n, len(x))
    return noisy, noisy >= threshold + lap(threshold_scale / EPSILON, n, 1)


@black_box(NUMBER)
def laplace(x: float, n=1):
    return x + lap(1 / EPSILON, n)


@black_box(NUMBER)
def parallel_laplace(x: float, n=1):
    return x + lap(20 / EPSILON, n, 20)


@black_box(dp.within(1, bounds=(0, 5)), math.log(9 / 8))
def truncated_geometric(x: int, n=1):
    up, down = generator().geometric(1 / 9, (2, n))
    return np.clip(x + up - down, 0, 5)


@black_box(COUNTS)
def histogram(x: np.ndarray, n=1):
    return x + lap(1 / EPSILON, n, 5)


@black_box(COUNTS)
def wrong_histogram(x: np.ndarray, n=1):
    return x + lap(EPSILON, n, 5)


@black_box(FIVE)
def noisy_max(x: np.ndarray, n=1):
    return (x + lap(2 / EPSILON, n, 5)).argmax(axis=1)


@black_box(FIVE)
def noisy_max_exponential(x: np.ndarray, n=1):
    return (x + generator().exponential(2 / EPSILON, (n, 5))).argmax(axis=1)


@black_box(FIVE)
def wrong_noisy_max(x: np.ndarray, n=1):
    return (x[:, None] + lap(2 / EPSILON, 5, n)).max(axis=0)


@black_box(FIVE)
def wrong_noisy_max_exponential(x: np.ndarray, n=1):
    return (x[:, None] + generator().exponential(2 / EPSILON, (5, n))).max(axis=0)


@black_box(TEN)
def sparse_vector_1(x: np.ndarray, n=1):
    return verdicts(above(x, n, 0.5, 2, 4)[1], 1)


@black_box(TEN)
def sparse_vector_2(x: np.ndarray, n=1):
    """With a cutoff of 1, the threshold that is drawn after a hit is never used."""
    return verdicts(above(x, n, 1, 2, 4)[1], 1)


@black_box(TEN)
def wrong_sparse_vector_3(x: np.ndarray, n=1):
    return released(*above(x, n, 1, 2, 2), 1)


@black_box(TEN)
def wrong_sparse_vector_4(x: np.ndarray, n=1):
    return verdicts(above(x, n, 1, 4, 4 / 3)[1], 1)


@black_box(TEN)
def wrong_sparse_vector_5(x: np.ndarray, n=1):
    return x >= 1 + lap(2 / EPSILON, n, 1)


@black_box(TEN)
def wrong_sparse_vector_6(x: np.ndarray, n=1):
    return above(x, n, 1, 2, 2)[1]


@black_box(TEN)
def numeric_sparse_vector(x: np.ndarray, n=1):
    return released(x + lap(6 / EPSILON, n, 10), above(x, n, 1, 3, 12)[1], 2)


@black_box(TEN)
def wrong_sparse_vectors_3_and_4(x: np.ndarray, n=1):
    return np.hstack([released(*above(x, n, 1, 2, 4), 2), verdicts(above(x, n, 1, 4, 4 / 3)[1], 2)])


@black_box(TEN, 1.0)
def prefix_sums(x: np.ndarray, n=1):
    return (x + lap(1 / EPSILON, n, 10)).cumsum(axis=1)


def bloom_filter(value):
    bits = np.zeros(20, bool)
    bits[[zlib.crc32(str(4 * value + salt).encode()) % 20 for salt in range(4)]] = True
    return bits


def scrambled(bits, chance, n):
    return generator().random((n, 20), np.float32) < chance / 2 + (1 - chance) * bits


@black_box(NUMBER, 0.81)
def one_time_rappor(x: int, n=1):
    return scrambled(bloom_filter(x), 0.95, n)


@black_box(NUMBER, 0.41)
def rappor(x: int, n=1):
    chances = np.where(scrambled(bloom_filter(x), 0.75, n), np.float32(0.55), np.float32(0.45))
    return generator().random((n, 20), np.float32) < chances


# The highest bound published by DP-Sniper, StatDP or DP-Opt, at 90% confidence.
BEST_PEER = {
    laplace: 0.0998,
    parallel_laplace: 0.0350,
    truncated_geometric: 0.1169,
    histogram: 0.0994,
    wrong_histogram: 10.0,
    noisy_max: 0.0923,
    noisy_max_exponential: 0.0997,
    wrong_noisy_max: 0.2478,
    wrong_noisy_max_exponential: 0.804,
    sparse_vector_1: 0.0858,
    sparse_vector_2: 0.0859,
    wrong_sparse_vector_3: 0.182,
    wrong_sparse_vector_4: 0.1719,
    wrong_sparse_vector_5: 14.31,
    wrong_sparse_vector_6: 0.344,
    numeric_sparse_vector: 0.0343,
    wrong_sparse_vectors_3_and_4: 0.261,
    prefix_sums: 0.577,
    one_time_rappor: 0.598,
    rappor: 0.293,
}
