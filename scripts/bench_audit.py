"""The bounds of `dp.audit` on the DP-Sniper suite, beside the known losses and the best peer's.

python scripts/bench_audit.py [--seconds 10] [--witnesses] [PATTERN]
"""

import argparse
import math
import os
import re

from sniper_black_boxes import BEST_PEER

import dpverify as dp
from dpverify.mechanisms import sniper
from dpverify.mechanisms import sniper_sparse_vectors as sparse

# Each loss is exact, or is reached by a known witness.
KNOWN_LOSS = {
    sniper.laplace: 0.1,
    sniper.parallel_laplace: 0.1,
    sniper.truncated_geometric: 0.1178,
    sniper.histogram: 0.1,
    sniper.wrong_histogram: 10.0,
    sniper.noisy_max: 0.0946,
    sniper.noisy_max_exponential: 0.1,
    sniper.wrong_noisy_max: 0.25,
    sniper.wrong_noisy_max_exponential: math.inf,
    sparse.sparse_vector_1: 0.0994,
    sparse.sparse_vector_2: 0.0995,
    sparse.wrong_sparse_vector_3: 0.5,
    sparse.wrong_sparse_vector_4: 0.175,
    sparse.wrong_sparse_vector_5: math.inf,
    sparse.wrong_sparse_vector_6: 0.42,
    sparse.numeric_sparse_vector: 0.0805,
    sparse.wrong_sparse_vectors_3_and_4: 0.55,
    sniper.prefix_sums: 1.0,
    sniper.one_time_rappor: 0.8,
    sniper.rappor: 0.4,
}
PEERS = {function.__name__: bound for function, bound in BEST_PEER.items()}


def cpu_seconds():
    """Of this process and of its workers."""
    return sum(os.times()[:4])


def row(label, function, known, peer, options, **pinned):
    started = cpu_seconds()
    audit = dp.audit(function, seconds=options.seconds, pinned=pinned)
    seconds = cpu_seconds() - started
    upper = "-" if audit.epsilon_upper is None else f"{audit.epsilon_upper:.4f}"
    method = audit.witness.method if audit.witness else "-"
    lower = audit.epsilon_lower
    shown = math.floor(lower * 1e4) / 1e4 if math.isfinite(lower) else lower
    print(f"| {label} | {shown:.4f} | {upper} | {known} | {peer} | {method} | {seconds:.1f} |")
    if options.witnesses:
        print(audit)
    return lower


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only names that match this")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--witnesses", action="store_true", help="show each audit in full")
    options = parser.parse_args()
    chosen = {f: loss for f, loss in KNOWN_LOSS.items() if re.search(options.pattern, f.__name__)}
    print("| mechanism | lower | upper | known loss | best peer | method | CPU s |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    reached = 0
    for function, known in chosen.items():
        name = function.__name__
        reached += row(name, function, f"{known:g}", PEERS[name], options) >= 0.95 * known
    total = cpu_seconds()
    if sparse.wrong_sparse_vector_6 in chosen:
        label = "wrong_sparse_vector_6, 100 queries"
        row(label, sparse.wrong_sparse_vector_6, "-", "-", options, queries=100)
    print(f"\n{reached} of {len(chosen)} reach 95% of the known loss, in {total:.1f} CPU s")


if __name__ == "__main__":
    main()
