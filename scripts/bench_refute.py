"""The CPU time of refuting each wrong entry of the gallery, and the memory that sampling takes.

python scripts/bench_refute.py [--seeds 3] [--runs 1e9] [PATTERN]
"""

import argparse
import importlib
import os
import re
import resource
import statistics
import time

import numpy as np

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.check import ENGINES
from dpverify.gallery import examples
from dpverify.lang.lower import lower
from dpverify.mechanisms.sniper_sparse_vectors import sparse_vector_1
from dpverify.sample.runner import Case, Runner
from dpverify.search.run import sampled_search
from dpverify.search.trials import study
from dpverify.settings import Settings

LIMIT = 1.5  # CPU seconds
LYU = re.compile(r"wrong_lyu_\d")


def cpu_seconds():
    """Of this process and of its workers."""
    return sum(os.times()[:4])


def checked(function, seed):
    """The CPU time of a whole check, the failed proof included, and the first violation."""
    started = cpu_seconds()
    violations = dp.check(function, seed=seed).violations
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
        if e.expected == "violated" and re.search(pattern, name := f"{e.module}.{e.name}")
    }
    print("| entry | witness | CPU s |\n| --- | --- | --- |")
    times = [row(name, checked, function, seeds) for name, function in entries.items()]
    for name in filter(LYU.search, entries):
        row(f"{name}, by sampling alone", sampled, entries[name], seeds)
    if times:
        print(
            f"\n{sum(t <= LIMIT for t in times)} of {len(times)} in at most {LIMIT} CPU s on all "
            f"{seeds} seeds; median {statistics.median(times):.2f}, most {max(times):.2f}\n"
        )


def memory(most_runs):
    """Learns an event and counts it, on ever more runs of sparse vector 1."""
    mechanism = mechanism_of(sparse_vector_1)
    runner = Runner(mechanism, lower(mechanism.function))
    case = Case(({"answers": [0.0] * 10}, {"answers": [1.0] * 9 + [-1.0]}), {"epsilon": 0.1})
    print("| runs | peak MB | CPU s |\n| --- | --- | --- |")
    runs = 10**5
    while runs <= most_runs:
        started = time.process_time()
        study(runner, np.random.default_rng(0), float("inf"), case, runs // 2)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {runs:.0e} | {megabytes:.0f} | {time.process_time() - started:.1f} |", flush=True)
        runs *= 10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only entries that match this")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--runs", type=float, default=1e9, help="the most in the test of memory")
    options = parser.parse_args()
    for engine in ENGINES:  # start-up is not counted
        importlib.import_module(engine)
    refutations(options.pattern, options.seeds)
    memory(options.runs)


if __name__ == "__main__":
    main()
