"""Mechanisms for the floating-point pass: `LEAKY` ones, and `SOUND` ones that look like them."""

import math
import random

import numpy as np

import dpverify as dp

LEAKY, SOUND = [], []
NUMBER = dp.within(1)
OWN_GENERATOR = np.random.default_rng(0)


def subject(group, relation, **options):
    def mark(function):
        group.append(dp.mechanism(private={"x": relation}, **options)(function))
        return group[-1]

    return mark


# Leaks in the bits of the output.


@subject(LEAKY, NUMBER)
def inverse_cdf(x: float, epsilon: float = 1.0):
    u = random.random() - 0.5
    return x - math.copysign(1, u) * math.log(1 - 2 * abs(u)) / epsilon


@subject(LEAKY, NUMBER)
def inverse_cdf_in_the_subset(x: float, epsilon: float = 1.0):
    noise = -math.log(dp.uniform(0, 1)) / epsilon
    return x + noise if dp.flip(0.5) else x - noise


@subject(LEAKY, NUMBER)
def single_precision(x: float, epsilon: float = 1.0):
    return np.float32(x) + np.float32(np.random.laplace(0, 1 / epsilon))


@subject(LEAKY, NUMBER)
def own_generator(x: float, epsilon: float = 1.0):
    return OWN_GENERATOR.laplace(x, 1 / epsilon)


@subject(LEAKY, NUMBER)
def gaussian_under_rho(x: float, rho: float = 0.5):
    return np.random.normal(x, 1 / math.sqrt(2 * rho))


@subject(LEAKY, NUMBER)
def deep_in_a_result(x: float, epsilon: float = 1.0):
    decoys = np.random.normal(size=30).tolist()
    return {"decoys": decoys, "parts": ("a", [None, x + np.random.laplace(0, 1 / epsilon)])}


@subject(LEAKY, NUMBER)
def scaled_afterwards(x: float, epsilon: float = 1.0):
    return (x + np.random.laplace(0, 1 / epsilon)) / 10


@subject(LEAKY, NUMBER, batch="n")
def batched(x: float, n: int, epsilon: float = 1.0):
    return x + np.random.laplace(0, 1 / epsilon, n)


@subject(LEAKY, dp.add_remove(bool))
def count_at_small_epsilon(x: list[bool], epsilon: float = 0.1):
    return sum(x) + np.random.laplace(0, 1 / epsilon)


@subject(LEAKY, dp.add_remove(dp.reals()), assume=lambda hi: hi > 0)
def noise_beside_a_sum(x: list[float], hi: float = 5.0, epsilon: float = 1.0):
    return sum(dp.clamp(value, 0, hi) for value in x) + dp.laplace(0, hi / epsilon)


@subject(LEAKY, dp.l1(1))
def noise_beside_each_entry(x: list[float], epsilon: float = 1.0):
    return [value + dp.laplace(0, 1 / epsilon) for value in x]


@subject(LEAKY, NUMBER)
def joined_on_one_branch(x: float, fast: bool = False, epsilon: float = 1.0):
    return x + dp.laplace(0, 1 / epsilon) if fast else dp.laplace(x, 1 / epsilon)


@subject(LEAKY, NUMBER)
def tenths_that_do_not_add_up(x: int, epsilon: float = 1.0):
    return x / 10 + dp.discrete_laplace(0, 1 / epsilon) / 10


@subject(LEAKY, NUMBER, epsilon=8)
def at_a_large_epsilon(x: float):
    return x + np.random.laplace(0, 1 / 8)


@subject(LEAKY, NUMBER)
def sign_of_zero(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon), 0.0 * x


# Leaks through the rounding of the input.


@subject(LEAKY, dp.replace(dp.reals()), assume=lambda lo, hi: lo < hi)
def clamped_far_out(x: list[float], lo: float = 2.0**53, hi: float = 2.0**53 + 2, epsilon=1.0):
    return dp.laplace(sum(dp.clamp(value, lo, hi) for value in x), (hi - lo) / epsilon)


@subject(LEAKY, dp.l1(1, bounds=(0, 2.0**53)))
def absorbed_by_a_large_entry(x: list[float], epsilon: float = 1.0):
    total = 0.0
    for value in x:
        total += value
    return dp.laplace(total, 1 / epsilon)


@subject(LEAKY, NUMBER)
def cancellation(x: float, epsilon: float = 1.0):
    return dp.laplace(x + 1e17 - 1e17, 1 / epsilon)


@subject(LEAKY, dp.within(1, bounds=(0, 2**60)))
def integer_to_double(x: int, epsilon: float = 1.0):
    return dp.laplace(float(x), 1 / epsilon)


@subject(LEAKY, NUMBER)
def cast_to_single(x: float, epsilon: float = 1.0):
    return dp.laplace(float(np.float32(x * 0.3)), 0.3 / epsilon)


@subject(LEAKY, dp.linf(1, length=2))
def cast_then_compared(x: np.ndarray, epsilon: float = 1.0):
    return int(np.argmax(x.astype(np.float32) + np.random.laplace(0, 2 / epsilon, 2)))


@subject(LEAKY, dp.replace(dp.reals(1e6, 1e6 + 1)))
def sum_in_single(x: np.ndarray, epsilon: float = 1.0):
    return dp.laplace(float(x.astype(np.float32).sum()), 1 / epsilon)


@subject(LEAKY, dp.add_remove(dp.reals(0, 1)))
def long_sum_in_single(x: np.ndarray, epsilon: float = 1.0):
    return dp.laplace(float(np.cumsum(np.append(x, 0), dtype=np.float32)[-1]), 1 / epsilon)


@subject(LEAKY, dp.add_remove(range(101)))
def wrapping_sum(x: np.ndarray, epsilon: float = 1.0):
    return dp.discrete_laplace(int(x.sum(dtype=np.int16)), 100 / epsilon)


@subject(LEAKY, NUMBER)
def wrapping_cast(x: int, epsilon: float = 1.0):
    return dp.discrete_laplace(int(np.int64(x).astype(np.int32)), 1 / epsilon)


@subject(LEAKY, dp.add_remove(float))
def nan_passes_the_clip(x: np.ndarray, epsilon: float = 1.0):
    return dp.laplace(float(np.clip(x, 0, 1).sum()), 1 / epsilon)


@subject(LEAKY, dp.add_remove(dp.reals(0, 1e308)))
def overflowing_sum(x: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(x) / 1e308, 1 / epsilon)


@subject(LEAKY, dp.linf(1, length=2))
def overflowing_weights(x: list[float], epsilon: float = 1.0):
    return dp.choice([0, 1], [math.exp(epsilon * score / 2) for score in x])


# No leak.


@subject(SOUND, NUMBER)
def laplace_call(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


@subject(SOUND, dp.l2(1))
def gaussian_call(x: list[float], rho: float = 0.5):
    return dp.gaussian(x, 1 / math.sqrt(2 * rho))


@subject(SOUND, NUMBER)
def post_processed(x: float, epsilon: float = 1.0):
    noisy = dp.laplace(x, 1 / epsilon)
    return noisy / 3 + 0.1, max(noisy, 0.0), noisy * 0.0


@subject(SOUND, NUMBER, proof=False)
def post_processed_by_numpy(x: float, epsilon: float = 1.0):
    noisy = dp.laplace(x, 1 / epsilon)
    return np.float32(noisy), np.round(noisy), np.tanh(noisy) + np.random.normal()


@subject(SOUND, NUMBER)
def discrete_call(x: int, epsilon: float = 1.0):
    return dp.discrete_laplace(x, 1 / epsilon) / 10


@subject(SOUND, NUMBER, proof=False)
def geometric_from_numpy(x: int, epsilon: float = 1.0):
    up, down = np.random.geometric(1 - math.exp(-epsilon), 2).tolist()
    return float(x + up - down)


@subject(SOUND, dp.add_remove(bool))
def count_beside_grid_noise(x: list[bool], epsilon: float = 1.0):
    return sum(x) + dp.laplace(0, 1 / epsilon)


@subject(SOUND, dp.add_remove(float))
def nan_is_clamped(x: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(dp.clamp(value, 0, 1) for value in x), 1 / epsilon)
