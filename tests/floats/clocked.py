"""Mechanisms that spend time on a made-up clock, so that no test depends on the real one."""

import math
import random

import dpverify as dp

NUMBER = {"x": dp.within(1)}


class Clock:
    """Nanoseconds, on a machine that jitters, stalls, and changes its speed for long spells."""

    def __init__(self):
        self.reset(0)

    def reset(self, seed):
        self._now, self._speed, self._rng = 0.0, 1.0, random.Random(seed)

    def spend(self, microseconds):
        if self._rng.random() < 0.002:
            self._speed = self._rng.uniform(1, 1.3)
        stall = 500 * (self._rng.random() < 0.01)
        self._now += 1000 * (microseconds * self._speed + self._rng.expovariate(20) + stall)

    def __call__(self):
        return self._now


CLOCK = Clock()


@dp.mechanism(private=NUMBER, timing=True)
def loops_over_its_input(x: int, epsilon: float = 1.0):
    CLOCK.spend(2 + 3 * min(abs(x), 50))
    return dp.discrete_laplace(x, 1 / epsilon)


@dp.mechanism(private=NUMBER, timing=True)
def slow_on_large_noise(x: int, epsilon: float = 1.0):
    noise = dp.discrete_laplace(0, 1 / epsilon)
    CLOCK.spend(2 + 3 * abs(noise))
    return x + noise


@dp.mechanism(private=NUMBER, timing=True)
def slow_on_subnormals(x: float, epsilon: float = 1.0):
    CLOCK.spend(20 if 0 < abs(x) < 2.0**-1022 else 2)
    return dp.laplace(x, 1 / epsilon)


@dp.mechanism(private=NUMBER, timing=True, batch="n")
def slow_batch(x: int, n: int, epsilon: float = 1.0):
    CLOCK.spend(2 + 3 * (x % 2))
    return dp.discrete_laplace([x] * n, 1 / epsilon)


@dp.mechanism(private=NUMBER, timing=True)
def constant(x: float, epsilon: float = 1.0):
    CLOCK.spend(2)
    return dp.laplace(x, 1 / epsilon)


@dp.mechanism(private=NUMBER, timing=True)
def slow_on_large_results(x: int, epsilon: float = 1.0):
    """Time that follows the result is post-processing."""
    result = dp.discrete_laplace(x, 1 / epsilon)
    CLOCK.spend(2 + math.log1p(abs(result)) * 5)
    return result


@dp.mechanism(private=NUMBER, timing=True)
def within_the_resolution(x: int, epsilon: float = 1.0):
    CLOCK.spend(2 + 0.1 * (x % 2))
    return dp.discrete_laplace(x, 1 / epsilon)
