"""The loss that sampling alone certifies on the DP-Sniper suite, beside the best peer's.

python scripts/bench_black_box.py [--seconds 30] [PATTERN]
"""

import argparse
import re
import resource
import time

from sniper_black_boxes import BEST_PEER

from dpverify.api.decorator import mechanism_of
from dpverify.search.run import audit
from dpverify.settings import Settings


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only names that match this")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--witnesses", action="store_true", help="show the pair and the event")
    options = parser.parse_args()
    settings = Settings(seconds=options.seconds, alpha=0.1, seed=options.seed)
    chosen = {f: peer for f, peer in BEST_PEER.items() if re.search(options.pattern, f.__name__)}
    reached = 0
    print(f"{'mechanism':30}{'bound':>9}{'peer':>9}{'share':>7}{'M runs':>8}{'CPU s':>7}")
    for function, peer in chosen.items():
        started = time.process_time()
        result = audit(mechanism_of(function), None, settings)
        seconds = time.process_time() - started
        found = result.highest
        bound = found.epsilon_lower if found else 0.0
        reached += bound >= 0.95 * peer
        figures = f"{bound:9.4f}{peer:9.4f}{bound / peer:7.0%}{result.runs / 1e6:8.0f}"
        print(f"{function.__name__:30}{figures}{seconds:7.1f}", flush=True)
        if options.witnesses and found:
            print(f"    {found.inputs}\n    {found.counts} of {found.runs[0]}: {found.event[:200]}")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{reached} of {len(chosen)} reach 95% of the best peer; peak memory {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
