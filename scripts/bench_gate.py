"""Times `dpverify check` as a gate: on a throwaway project, cold, warm, and after a bad edit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

HELPER = """\
import dpverify as dp


def noisy(value, sensitivity, epsilon):
    return dp.laplace(value, {factor} * sensitivity / epsilon)
"""
HEADER = "import dpverify as dp\n\nfrom .helper import noisy\n"
KINDS = [
    """
@dp.mechanism(private=dict(xs=dp.add_remove(dp.reals())))
def total_{n}(xs: list[float], epsilon: float = 1.0):
    return noisy(sum(dp.clamp(x, -1, {n}) for x in xs), {n}, epsilon)
""",
    """
@dp.mechanism(private=dict(qs=dp.linf(1)), assume=lambda c: c >= 1)
def above_{n}(qs: list[float], c: int = 2, epsilon: float = 1.0):
    bar, found = noisy({n}, 2, epsilon), []
    for i, q in enumerate(qs):
        if len(found) < c and noisy(q, 4 * c, epsilon) >= bar:
            found.append(i)
    return found
""",
    """
@dp.mechanism(private=dict(xs=dp.add_remove(range({n} + 1))))
def commonest_{n}(xs: list[int], epsilon: float = 1.0):
    counts = [0] * ({n} + 1)
    for x in xs:
        counts[x] += 1
    return dp.argmax(dp.gumbel(counts, 1 / epsilon))
""",
]


def check(label: str, folder: Path) -> None:
    command = [sys.executable, "-m", "dpverify", "check", "shop", "--format", "json"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    started = time.monotonic()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    seconds, results = time.monotonic() - started, json.loads(ran.stdout)["mechanisms"]
    verdicts = dict(Counter(result["verdict"] for result in results))
    stops = [result["no_proof"] for result in results if result["verdict"] == "violated"]
    faults = sorted({f"{stop['file']}:{stop['line']}" for stop in stops})
    click.echo(f"{label:12}{seconds:6.1f} s  exit {ran.returncode}  {verdicts}  {' '.join(faults)}")


@click.command(help=__doc__)
@click.option("--files", default=10, help="Each holds three mechanisms.")
def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        package = Path(name, "shop")
        package.mkdir()
        (package / "__init__.py").touch()
        (package / "helper.py").write_text(HELPER.format(factor=1.0))
        for n in range(1, files + 1):
            (package / f"part_{n}.py").write_text(HEADER + "".join(KINDS).format(n=n))
        check("cold", package.parent)
        check("warm", package.parent)
        (package / "helper.py").write_text(HELPER.format(factor=0.5))
        check("half scale", package.parent)


if __name__ == "__main__":
    main()
