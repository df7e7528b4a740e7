"""CPU time to prove the gallery and long mechanisms: `python -m scripts.bench_prove`."""

import statistics
import time
from collections.abc import Iterator
from importlib import import_module

import click

from dpverify import gallery
from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.proofs import Proof
from dpverify.prove.prover import prove
from tests.programs.long_mechanisms import STEPS, long_source
from tests.programs.sources import define


def functions() -> Iterator[tuple[str, object]]:
    for example in gallery.examples():
        if example.expected == "proved":
            module = import_module(f"dpverify.mechanisms.{example.module}")
            yield f"{example.module}.{example.name}", getattr(module, example.name)
    yield from ((name, define(long_source(name))) for name in STEPS)


@click.command(help=__doc__)
@click.option("--repeats", default=3, help="The median of this many is shown.")
def main(repeats: int) -> None:
    for name, function in functions():
        mechanism, times = mechanism_of(function), []
        assert mechanism is not None
        for _ in range(repeats):
            started = time.process_time()
            answer = prove(mechanism, lower(mechanism.function), {}, seconds=60)
            times.append(time.process_time() - started)
        cost = answer.cost if isinstance(answer, Proof) else f"NO PROOF: {answer.reason}"
        click.echo(f"{name:50}{statistics.median(times):6.2f} s  {cost}")


if __name__ == "__main__":
    main()
