"""Looks for a mechanism that is both proved and violated: `python -m scripts.cross_check`."""

import sys
from collections import Counter
from collections.abc import Iterator

import click
from joblib import Parallel, delayed

from tests.prove.crossing import at_least_claim, crossed
from tests.prove.mutants import mutants
from tests.prove.random_mechanisms import random_source


def of_random(seed: int, seconds: float) -> tuple[str, str, str]:
    source = at_least_claim(random_source(seed))
    return "random", crossed(source, "f", seconds) if source else "unproved", source or ""


def of_mutant(name: str, source: str, seconds: float) -> tuple[str, str, str]:
    return "mutant", crossed(source, name, seconds), source


@click.command(help=__doc__)
@click.option("--programs", default=10_000, help="How many random mechanisms.")
@click.option("--first", default=0, help="The seed of the first.")
@click.option("--mutants/--no-mutants", "mutate", default=True, help="Also mutate the gallery.")
@click.option("--seconds", default=0.25, help="Of search on each that is proved.")
@click.option("--jobs", default=-1)
def main(programs: int, first: int, mutate: bool, seconds: float, jobs: int) -> None:
    def tasks() -> Iterator[object]:
        yield from (delayed(of_mutant)(*each, seconds) for each in (mutants() if mutate else ()))
        yield from (delayed(of_random)(seed, seconds) for seed in range(first, first + programs))

    counts: Counter[tuple[str, str]] = Counter()
    for family, verdict, source in Parallel(jobs, return_as="generator")(tasks()):
        counts[family, verdict] += 1
        if verdict == "both":
            click.echo(f"# both proved and violated\n{source}")
    for (family, verdict), count in sorted(counts.items()):
        click.echo(f"{family:8}{verdict:10}{count:6}")
    sys.exit(any(verdict == "both" for _, verdict in counts))


if __name__ == "__main__":
    main()
