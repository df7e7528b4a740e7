"""TreeHist's accuracy, CPU time and memory, with secure noise.

Ten random 32-bit items are held by 10% down to 2.5% of the users, and the rest hold uniform items.
"""

import argparse
import resource
import sys
import time

import numpy as np

from dpverify.mechanisms import treehist

SHARES = (0.1, 0.08, 0.06, 0.05, 0.04, 0.035, 0.03, 0.03, 0.025, 0.025)
THRESHOLD = 0.02


def population(users: int, rng: np.random.Generator) -> tuple[np.ndarray, dict[int, int]]:
    heavy = rng.choice(2**32, len(SHARES), replace=False)
    planted = np.repeat(heavy, [round(share * users) for share in SHARES])
    items = np.concatenate([planted, rng.integers(2**32, size=users - len(planted))])
    rng.shuffle(items)
    return items, {int(item): int(np.count_nonzero(items == item)) for item in heavy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--epsilon", type=float, default=2.0)
    options = parser.parse_args()

    errors: list[float] = []
    false_items, clients, server = 0, 0.0, 0.0
    for seed in range(options.runs):
        items, truth = population(options.users, np.random.default_rng(seed))
        plan = treehist.Plan(options.users, bits=32, epsilon=options.epsilon, seed=seed)
        start = time.process_time()
        reports = treehist.report_all(items, plan)
        reported = time.process_time()
        found = treehist.heavy_hitters(reports, plan, THRESHOLD * options.users)
        server += time.process_time() - reported
        clients += reported - start
        errors += [count - truth[item] for item, count in found.items() if item in truth]
        false_items += len(found.keys() - truth.keys())

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{options.users:,} users, epsilon {options.epsilon:g}, {options.runs} runs")
    print(f"recall       {len(errors) / (len(SHARES) * options.runs):.3f}")
    print(f"false items  {false_items}")
    if errors:
        rms, worst = np.sqrt(np.mean(np.square(errors))), np.max(np.abs(errors))
        print(f"count error  RMS {rms:,.0f}, worst {worst:,.0f}")
    print(f"CPU s a run  clients {clients / options.runs:.2f}, server {server / options.runs:.2f}")
    print(f"peak memory  {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB")


if __name__ == "__main__":
    main()
