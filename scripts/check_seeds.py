"""Checks the whole gallery at many seeds, and lists each verdict that is not the expected one."""

import json
import subprocess
import sys
from pathlib import Path

import click

from dpverify import gallery


@click.command(help=__doc__)
@click.option("--seeds", default=20)
def main(seeds: int) -> None:
    expected = {(entry.module, entry.name): entry.expected for entry in gallery.examples()}
    surprises = 0
    for seed in range(seeds):
        command = [sys.executable, "-m", "dpverify", "check", str(gallery.FOLDER), "--no-cache"]
        ran = subprocess.run([*command, "--format=json", f"--seed={seed}"], capture_output=True)
        results = json.loads(ran.stdout)["mechanisms"]
        found = {(Path(x["file"]).stem, x["name"]): x["verdict"] for x in results}
        odd = {key: found.get(key) for key in expected if found.get(key) != expected[key]}
        click.echo(f"seed {seed}: {len(expected) - len(odd)} of {len(expected)} as expected {odd}")
        surprises += len(odd)
    sys.exit(surprises > 0)


if __name__ == "__main__":
    main()
