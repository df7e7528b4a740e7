"""Measures the floating-point and timing passes. docs/floating-point.md has the results.

python scripts/bench_floats.py [--seeds 100] [textbook audit overhead alarms timing gap]
"""

import argparse
import importlib
import json
import math
import multiprocessing
import resource
import statistics
import subprocess
import sys
import time

import numpy as np

import dpverify as dp
from dpverify import gallery
from dpverify.api.decorator import mechanism_of
from dpverify.events.nodes import Number, OnGrid
from dpverify.floats.rounding import FloatingPointPass
from dpverify.floats.run import audit as audit_floats
from dpverify.floats.timing import TimingPass
from dpverify.lang.lower import lower
from dpverify.mechanisms import floating_point, laplace, sparse_vector
from dpverify.mechanisms import timing as timed
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.certify import Certifier
from dpverify.settings import Settings

NUMBER = {"x": dp.within(1)}


@dp.mechanism(private=NUMBER)
def laplace_call(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


@dp.mechanism(private=NUMBER)
def gaussian_call(x: float, rho: float = 0.5):
    return dp.gaussian(x, 1 / math.sqrt(2 * rho))


@dp.mechanism(private=NUMBER)
def post_processed(x: float, epsilon: float = 1.0):
    noisy = dp.laplace(x, 1 / epsilon)
    return noisy / 3 + 0.1, np.float32(noisy), round(noisy, 0)


@dp.mechanism(private=NUMBER)
def integer_noise(x: int, epsilon: float = 1.0):
    return (x + dp.discrete_laplace(0, 1 / epsilon)) / 10


@dp.mechanism(private={"x": dp.add_remove(range(1000), records=200)}, epsilon=0.01, timing=True)
def ignores_its_input(x: list[int]):
    return dp.flip(0.5)


def textbook(_):
    target = f"{floating_point.__file__}::wrong_textbook_laplace"
    command = [sys.executable, "-m", "dpverify", "check", target, "--no-cache", "--format", "json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    [result] = json.loads(subprocess.run(command, capture_output=True).stdout)["mechanisms"]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    kinds = [violation["kind"] for violation in result["violations"]]
    print(f"textbook Laplace: {result['verdict']} {kinds}, {seconds:.2f} CPU s with start-up")


def audit(_):
    function = floating_point.wrong_textbook_laplace
    alone = audit_floats(mechanism_of(function), None, Settings(seconds=5)).highest
    print(f"audit in 5 s, this pass alone: {alone.epsilon_lower:.2f} on {alone.runs[0]:,} runs")
    print(f"audit in 5 s, all engines: {dp.audit(function, seconds=5).epsilon_lower:.2f}")


def overhead(_):
    took = {}
    for entry in gallery.examples():
        module = importlib.import_module(f"dpverify.mechanisms.{entry.module}")
        mechanism = mechanism_of(getattr(module, entry.name))
        if entry.expected == "proved" and mechanism.floating_point:
            program, started = lower(mechanism.function), time.process_time()
            floats = FloatingPointPass(mechanism, program, Settings(), is_proved=True)
            assert floats.least(60) is None
            if not floats.may_join:
                assert not floats.wants_more or floats.further(1.2) is None
                took[entry.name, entry.module] = time.process_time() - started
    slowest = max(took, key=took.get)
    print(
        f"on {len(took)} proved entries with no join: median "
        f"{statistics.median(took.values()):.2f} CPU s, most {took[slowest]:.2f} ({slowest[0]})"
    )


def alarms(seeds):
    """Each is taken for a black box, which gets the widest search."""
    sound = (laplace_call, gaussian_call, post_processed, integer_noise, laplace.mean)
    for function in (floating_point.snapping, *sound):
        found = runs = 0
        for seed in range(seeds):
            floats = FloatingPointPass(mechanism_of(function), None, Settings(seed=seed))
            found += bool(floats.least(60) or floats.further(0.2))
            runs += floats.bench.runs
        print(f"{function.__name__}: {found} alarms in {seeds} seeds, {runs:,} runs", flush=True)


def timing(seeds):
    rival = multiprocessing.Process(target=_keep_busy, daemon=True)
    rival.start()
    wrong = (timed.wrong_timed_count, timed.wrong_coin_by_coin)
    for function in (timed.padded_count, ignores_its_input, *wrong):
        found = 0
        for seed in range(seeds):
            settings = Settings(seed=seed, seconds=2 if function in wrong else 0.5)
            found += bool(TimingPass(mechanism_of(function), None, settings).run())
        print(
            f"{function.__name__}, beside a busy core: {found} alarms in {seeds} seeds", flush=True
        )
    rival.terminate()


def gap(_):
    """Eight misses, and then a gap whose last bit says that the noisy threshold was low."""
    mechanism = mechanism_of(sparse_vector.gap_sparse_vector)
    certifier = Certifier(mechanism, 1e-6, Bench(mechanism, None, Settings(seconds=600)).tally)
    for threshold in (8192.0, 0.0):
        sides = [{"answers": [threshold + step] * 8 + [threshold + 20]} for step in (-1, 0)]
        case = Case(tuple(sides), {**mechanism.defaults(), "threshold": threshold})
        witness = certifier.look(case, OnGrid(Number("out[8]"), -39, False), 300_000)
        print(f"gap at threshold {threshold:g}: {witness.epsilon_lower:.2f}, {witness.counts}")


def _keep_busy():
    """In bursts, which disturb more than a steady load does."""
    rng = np.random.default_rng(0)
    while True:
        np.sort(rng.random(rng.integers(1, 1 << 21)))
        time.sleep(rng.exponential(0.002))


def main():
    parts = {part.__name__: part for part in (textbook, audit, overhead, alarms, timing, gap)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}")
    for name in options.parts or parts:
        parts[name](options.seeds)


if __name__ == "__main__":
    main()
