"""Runs a CPU second on lanes, the cost of a small sample, and the most memory used.

python scripts/bench_lanes.py [--gallery] [--seconds 0.2] [PATTERN]
"""

import argparse
import importlib
import pkgutil
import random
import re
import resource
import time

import numpy as np

import dpverify.mechanisms
from dpverify.api.decorator import mechanism_of
from dpverify.api.domains import Reals
from dpverify.api.formulas import resolve
from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Replace, Within
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.mechanisms import lyu, noisy_max, partial_sums, sparse_vector
from dpverify.sample.lanes import Lanes

TEN, THOUSAND = [0.0] * 10, [0.0] * 1000
HEADLINES = {
    "lyu_1, 10 queries": (lyu.lyu_1, {"answers": TEN, "epsilon": 0.1}),
    "lyu_1, 10 queries, cutoff 3": (lyu.lyu_1, {"answers": TEN, "epsilon": 0.1, "cutoff": 3}),
    "noisy_max, 10 queries": (noisy_max.noisy_max, {"answers": TEN}),
    "sparse_vector, 1,000 queries": (
        sparse_vector.sparse_vector,
        {"answers": THOUSAND, "threshold": 25.0},
    ),
    "noisy_max, 1,000 queries": (noisy_max.noisy_max, {"answers": THOUSAND}),
    "smart_sum, 1,000 queries": (partial_sums.smart_sum, {"answers": THOUSAND}),
}
MOST_NUMBERS = 2**23  # in the outcomes of one call


def gallery():
    """Each entry of the gallery that is in the subset, with an input: lists have ten entries."""
    found = {}
    for module in pkgutil.iter_modules(dpverify.mechanisms.__path__, "dpverify.mechanisms."):
        for name, function in vars(importlib.import_module(module.name)).items():
            if getattr(function, "__module__", None) != module.name:
                continue
            if (mechanism := mechanism_of(function)) and is_in_subset(function):
                public = mechanism.defaults() | dict(*mechanism.examples[:1])
                choose = random.Random(name)
                private = {
                    parameter: an_input(relation, public, choose)
                    for parameter, relation in mechanism.private.items()
                }
                found[f"{module.name.split('.')[-1]}.{name}"] = function, private | public
    return found


def is_in_subset(function):
    try:
        lower(function)
    except OutsideSubset:
        return False
    return True


def an_input(relation, public, choose):
    match relation:
        case Within():
            return 1
        case Moves(length=length):
            return [float(choose.randrange(2)) for _ in range(resolve(length, public) or 10)]
        case AddRemove(domain) | Replace(domain):
            return [a_member(domain, public, choose) for _ in range(10)]
        case Local(domain):
            return a_member(domain, public, choose)
        case Pairs(source):
            return source[0][0]


def a_member(domain, public, choose):
    match domain:
        case type():
            return domain(choose.randrange(2))
        case Reals(lo, hi):
            return choose.uniform(resolve(lo, public) or 0, resolve(hi, public) or 1)
        case dict():
            return {name: a_member(field, public, choose) for name, field in domain.items()}
        case tuple():
            return tuple(a_member(field, public, choose) for field in domain)
        case range() | list():
            return choose.choice(domain)
    return a_member(resolve(domain, public), public, choose)


def timed(lanes, arguments, count, seconds):
    """CPU seconds a call, and the blocks of the last."""
    rng = np.random.default_rng(0)
    calls, started = 0, time.process_time()
    while not calls or time.process_time() - started < seconds:
        blocks = lanes.sample(arguments, count, rng)
        calls += 1
    return (time.process_time() - started) / calls, blocks


def measure(function, given, seconds):
    mechanism = mechanism_of(function)
    arguments = mechanism.defaults() | given
    lanes = Lanes(lower(mechanism.function))
    small, blocks = timed(lanes, arguments, 1000, seconds / 4)
    widest = max(len(block.columns) for block in blocks)
    count = int(max(min(MOST_NUMBERS // (widest + 8), 4000 * seconds / small), 1000))
    large, blocks = timed(lanes, arguments, count, seconds)
    return f"{count / large / 1e6:10.3f}{count:10}{len(blocks):8}{small * 1e3:14.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only names that match this")
    parser.add_argument("--gallery", action="store_true", help="every entry of the gallery")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each figure")
    options = parser.parse_args()
    print(f"{'':56}{'M runs/s':>10}{'a call':>10}{'blocks':>8}{'ms for 1,000':>14}")
    for name, (function, given) in (gallery() if options.gallery else HEADLINES).items():
        if re.search(options.pattern, name):
            try:
                print(f"{name:56}{measure(function, given, options.seconds)}", flush=True)
            except OutsideSubset as outside:
                print(f"{name:56}line {outside.position.line}: {outside.reason}")
    if not options.gallery and not options.pattern:
        function, given = HEADLINES["lyu_1, 10 queries"]
        mechanism = mechanism_of(function)
        seconds, _ = timed(Lanes(lower(mechanism.function)), mechanism.defaults() | given, 10**8, 0)
        print(f"lyu_1, 100 M runs in one call: {100 / seconds:.1f} M runs/s")
    print(f"most memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
