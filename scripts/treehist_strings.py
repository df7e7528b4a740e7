"""TreeHist on strings: finds the common words, and compares their counts with the true ones."""

import argparse
import importlib.util
from collections import Counter
from pathlib import Path

import numpy as np

from dpverify.mechanisms import treehist

WIDTH = 8  # bytes of UTF-8 in an item; a longer word is cut
WORDS = (
    "apple banana cherry mango lemon peach grape orange melon plum "
    "fig lime pear kiwi papaya guava quince lychee apricot date"
)


def encode(word: str) -> int:
    return int.from_bytes(word.encode()[:WIDTH].ljust(WIDTH, b"\0"))


def decode(item: int) -> str:
    return item.to_bytes(WIDTH).rstrip(b"\0").decode(errors="replace")


def sample_words(users: int) -> list[str]:
    """Word number r is held in proportion to 1 / r."""
    words = WORDS.split()
    weights = 1 / np.arange(1, len(words) + 1)
    return np.random.default_rng(0).choice(words, users, p=weights / weights.sum()).tolist()


def plot(rows: list[tuple[str, int, float | None]], threshold: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    axes.bar(places - 0.2, [true for _, true, _ in rows], 0.4, label="true")
    axes.bar(places + 0.2, [estimate or 0 for _, _, estimate in rows], 0.4, label="estimated")
    axes.axhline(threshold, color="grey", linestyle="--", label="threshold")
    axes.set_xticks(places, [word for word, _, _ in rows], rotation=60, parse_math=False)
    axes.set_ylabel("users")
    axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="UTF-8 text; each word is one user's")
    parser.add_argument("--users", type=int, default=1_000_000, help="without a file")
    parser.add_argument("--epsilon", type=float, default=2.0)
    parser.add_argument("--threshold", type=float, help="default: 10 standard deviations")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="needs dpverify[plot]")
    options = parser.parse_args()
    if options.plot and importlib.util.find_spec("matplotlib") is None:
        parser.error("--plot needs Matplotlib: pip install 'dpverify[plot]'")

    try:
        if options.file:
            words = options.file.read_text("utf-8-sig").split()
        else:
            words = sample_words(options.users)
        items = [encode(word) for word in words]
        plan = treehist.Plan(len(items), bits=8 * WIDTH, epsilon=options.epsilon)
        server = treehist.Server(plan)
        server.add(treehist.report_all(items, plan))
        threshold = 10 * server.deviation() if options.threshold is None else options.threshold
        found = server.heavy_hitters(threshold)
    except (OSError, ValueError) as error:
        parser.error(f"{options.file}: {error}" if options.file else str(error))

    truth = Counter(items)
    shown = found.keys() | {item for item, count in truth.items() if count >= threshold / 2}
    rows = [(decode(x), truth[x], found.get(x)) for x in sorted(shown, key=lambda x: -truth[x])]
    print(f"{len(items):,} users, epsilon {plan.epsilon:g}, threshold {threshold:,.0f}")
    print(f"{'word':12} {'true':>9} {'estimated':>10}")
    for word, true, estimate in rows:
        print(f"{word!r:12} {true:9,} {'-' if estimate is None else f'{estimate:,.0f}':>10}")
    if options.plot:
        plot(rows, threshold, options.plot)


if __name__ == "__main__":
    main()
