"""What sampling a black box costs beyond the call itself, and what a second worker adds.

python scripts/bench_workers.py [--seconds 10]
"""

import argparse
import math
import random
import time

import numpy as np

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.events.nodes import Between, Number
from dpverify.sample.runner import Case, Runner
from dpverify.search.bench import Bench
from dpverify.search.trials import tally
from dpverify.settings import Settings

RUNS = 200_000
SEEDS = range(3)
CLAIM = {"epsilon": 1.0, "proof": False, "floating_point": False}


@dp.mechanism(private={"x": dp.within(1)}, **CLAIM)
def number(x: float):
    return x + random.expovariate(1) - random.expovariate(1)


@dp.mechanism(private={"x": dp.l1(1, length=5)}, **CLAIM)
def short_list(x: list[float]):
    return [each + random.expovariate(1) - random.expovariate(1) for each in x]


@dp.mechanism(private={"x": dp.add_remove(dp.reals())}, **CLAIM)
def numpy_sum(x: np.ndarray):
    return np.clip(x, 0, 1).sum() + np.random.laplace()


def overhead(function, first, second, path):
    """Microseconds a call for copying the input, picking a side, and counting an event."""
    mechanism, best = mechanism_of(function), [math.inf, math.inf]
    case, event = Case(({"x": first}, {"x": second}), {}), Between(Number(path), 0.0, 1.0)
    for _ in range(3):
        started = time.process_time()
        for _ in range(2 * RUNS):
            mechanism.function(first)
        middle = time.process_time()
        tally(Runner(mechanism), np.random.default_rng(0), math.inf, case, event, RUNS)
        best = [min(best[0], middle - started), min(best[1], time.process_time() - middle)]
    return (best[1] - best[0]) / (2 * RUNS) * 1e6


def tally_seconds(jobs):
    """For a fixed number of runs, once the workers have started."""
    bench = Bench(mechanism_of(numpy_sum), None, Settings(seconds=600, jobs=jobs))
    case, event = Case(({"x": []}, {"x": [1.0]}), {}), Between(Number("out"), 0.0, 1.0)
    while bench.width < jobs:
        bench.tally(case, event, 1000)
    for _ in range(2):
        bench.tally(case, event, RUNS)
    bench.close()
    return bench.last_tally


def runs(function, seconds, jobs, seed):
    return dp.check(function, seconds=seconds, jobs=jobs, seed=seed).searched.runs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=10)
    seconds = parser.parse_args().seconds
    print(f"overhead, a number:     {overhead(number, 0.0, 1.0, 'out'):.2f} microseconds a call")
    lists = [0.0] * 5, [1.0] + [0.0] * 4
    print(f"overhead, a list of 5:  {overhead(short_list, *lists, 'out[0]'):.2f}")
    print(f"two workers sample {tally_seconds(1) / tally_seconds(2):.2f} times as fast as one")
    for function in (number, short_list, numpy_sum):
        one, two = (sum(runs(function, seconds, jobs, seed) for seed in SEEDS) for jobs in (1, 2))
        print(
            f"{function.__name__:12}{one:12,} runs with one job,{two:12,} with two: {two / one:.2f}"
        )


if __name__ == "__main__":
    main()
