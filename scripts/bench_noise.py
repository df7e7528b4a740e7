"""CPU time of the noise calls, beside OpenDP's in the same run. Needs `pip install opendp`."""

import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import numpy as np
import opendp.prelude as opendp

import dpverify as dp

MANY = 100_000
SCALE = 2.5


def microseconds(call: Callable[[], object], values: int = 1) -> float:
    """CPU time for each value, over at least a second. Rare slow draws count in full."""
    calls, batch, start = 0, 1, time.process_time()
    while (spent := time.process_time() - start) < 1:
        for _ in range(batch):
            call()
        calls += batch
        batch *= 2
    return spent / calls / values * 1e6


def compare(name: str, cls: type) -> None:
    ours = getattr(dp, name if cls is float else f"discrete_{name}")
    make = getattr(opendp.m, f"make_{name}")
    atom = opendp.atom_domain(T=float, nan=False) if cls is float else opendp.atom_domain(T=int)
    distance = opendp.l1_distance if name == "laplace" else opendp.l2_distance
    on_one = make(atom, opendp.absolute_distance(T=cls), SCALE)
    on_many = make(opendp.vector_domain(atom), distance(T=cls), SCALE)
    many = [cls(x) for x in np.random.default_rng(0).uniform(0, 100, MANY)]
    for label, value, theirs, count in (
        ("one number", many[0], on_one, 1),
        (f"list of {MANY:,}", many, on_many, MANY),
    ):
        our_time = microseconds(partial(ours, value, SCALE), count)
        their_time = microseconds(partial(theirs, value), count)
        ratio = their_time / our_time
        print(f"{ours.__name__:18} {label:16} {our_time:8.2f} {their_time:8.1f} {ratio:6.0f}x")


def main() -> None:
    opendp.enable_features("contrib")
    dp.laplace(np.zeros(MANY), SCALE)  # the lazy imports
    print(f"microseconds a value, beside OpenDP {version('opendp')}")
    print(f"{'':35} {'dpverify':>8} {'OpenDP':>8}")
    for cls in (float, int):
        for name in ("laplace", "gaussian"):
            compare(name, cls)
    for label, call in {
        "exponential": partial(dp.exponential, 3.3, SCALE),
        "gumbel": partial(dp.gumbel, 3.3, SCALE),
        "flip": partial(dp.flip, 0.3),
        "randrange": partial(dp.randrange, 10),
        "uniform": partial(dp.uniform, 0.0, 1.0),
        "choice, 5 weights": partial(dp.choice, "abcde", [1.0, 2.0, 3.0, 4.0, 5.0]),
        "select, 5 scores": partial(dp.select, [1.0, 2.0, 3.0, 4.0, 5.0], SCALE),
    }.items():
        print(f"{label:35} {microseconds(call):8.2f}")


if __name__ == "__main__":
    main()
