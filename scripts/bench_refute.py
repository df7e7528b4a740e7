"""The CPU time of refuting each wrong entry of the gallery, and the memory that sampling takes.

python scripts/bench_refute.py [--seeds 3] [--runs 1e8] [PATTERN]
"""

import argparse
import importlib
import os
import re
import resource
import statistics
import time
from functools import partial

import numpy as np

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.check import ENGINES
from dpverify.gallery import examples
from dpverify.lang.lower import lower
from dpverify.mechanisms.sniper import parallel_laplace
from dpverify.mechanisms.sniper_sparse_vectors import sparse_vector_1
from dpverify.sample.runner import Case, Runner
from dpverify.search.run import sampled_search
from dpverify.search.trials import study
from dpverify.settings import Settings

LIMIT = 1.5  # CPU seconds
OTHER_PASSES = ("floating_point", "timing")  # modules whose faults this search does not look for
LYU = re.compile(r"wrong_lyu_\d")


def cpu_seconds():
    """Of this process and of its workers."""
    return sum(os.times()[:4])


def checked(function, seed, only=None):
    """The CPU time of a check, any failed proof included, and its first violation."""
    started = cpu_seconds()
    violations = dp.check(function, seed=seed, only=only).violations
    return cpu_seconds() - started, violations[0] if violations else None


def sampled(function, seed):
    mechanism, started = mechanism_of(function), cpu_seconds()
    witness = sampled_search(mechanism, lower(mechanism.function), Settings(seed=seed)).witness
    return cpu_seconds() - started, witness


def row(label, refute, function, seeds):
    """Prints the worst time over the seeds. Returns it, or infinity if some seed found nothing."""
    times, witnesses = zip(*(refute(function, seed) for seed in range(seeds)), strict=True)
    found = {f"{w.method} {w.kind}" if w else "NOT REFUTED" for w in witnesses}
    print(f"| {label} | {', '.join(sorted(found))} | {max(times):.2f} |", flush=True)
    return max(times) if all(witnesses) else float("inf")


def refutations(pattern, seeds):
    entries = {
        name: getattr(importlib.import_module(f"dpverify.mechanisms.{e.module}"), e.name)
        for e in examples()
        if e.expected == "violated" and e.module not in OTHER_PASSES
        if re.search(pattern, name := f"{e.module}.{e.name}")
    }
    stages = {
        "check": (checked, [*entries]),
        "search alone": (partial(checked, only="search"), [*entries]),
        "sampling alone": (sampled, [*filter(LYU.search, entries)]),
    }
    for label, (refute, names) in stages.items():
        print(f"| {label} | witness | CPU s |\n| --- | --- | --- |")
        if times := [row(name, refute, entries[name], seeds) for name in names]:
            print(
                f"\n{label}: {sum(t <= LIMIT for t in times)} of {len(times)} in at most {LIMIT} "
                f"CPU s on every seed; median {statistics.median(times):.2f}, "
                f"most {max(times):.2f}\n"
            )


def memory(most_runs):
    """Learns an event and counts it, on ever more runs of a narrow outcome and of a wide one."""
    inputs = {
        sparse_vector_1: ({"answers": [0.0] * 10}, {"answers": [1.0] * 9 + [-1.0]}),
        parallel_laplace: ({"answer": 0.0}, {"answer": 1.0}),
    }
    print("| mechanism | runs | peak MB so far | CPU s |\n| --- | --- | --- | --- |")
    for function, pair in inputs.items():
        mechanism, case = mechanism_of(function), Case(pair, {"epsilon": 0.1})
        runner, runs = Runner(mechanism, lower(mechanism.function)), 10**6
        while runs <= most_runs:
            started = time.process_time()
            study(runner, np.random.default_rng(0), float("inf"), case, runs // 2)
            seconds = time.process_time() - started
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {function.__name__} | {runs:.0e} | {megabytes:.0f} | {seconds:.1f} |")
            runs *= 10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only entries that match this")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--runs", type=float, default=1e8, help="the most in the test of memory")
    options = parser.parse_args()
    for engine in ENGINES:  # start-up is not counted
        importlib.import_module(engine)
    refutations(options.pattern, options.seeds)
    memory(options.runs)


if __name__ == "__main__":
    main()
