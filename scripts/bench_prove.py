"""CPU time to lower and prove each right entry of the gallery, start-up aside."""

import statistics
import time
from importlib import import_module

import click

from dpverify import gallery
from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.proofs import Proof
from dpverify.prove.prover import prove


@click.command(help=__doc__)
@click.option("--repeats", default=3, help="The median of this many is shown.")
def main(repeats: int) -> None:
    for example in gallery.examples():
        if example.expected == "proved":
            module = import_module(f"dpverify.mechanisms.{example.module}")
            mechanism, times = mechanism_of(getattr(module, example.name)), []
            assert mechanism is not None
            for _ in range(repeats):
                started = time.process_time()
                answer = prove(mechanism, lower(mechanism.function), {}, seconds=60)
                times.append(time.process_time() - started)
            cost = answer.cost if isinstance(answer, Proof) else f"NO PROOF: {answer.reason}"
            name = f"{example.module}.{example.name}"
            click.echo(f"{name:50}{statistics.median(times):6.2f} s  {cost}")


if __name__ == "__main__":
    main()
