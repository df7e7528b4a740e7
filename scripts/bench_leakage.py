"""Measures `dpverify leakage`: exactness, the estimators' errors, false alarms, time and memory."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import dpverify as dp
from dpverify.grouping import joint_codes
from dpverify.leakage.information import estimates
from dpverify.mechanisms import topics
from tests.leakage.subjects import BITS, SUBJECTS, draw

SHARES = (0.5, 1, 2, 5)  # samples a secret, over the possible observations
FBLEAU_RISK = 0.456


def exact(_):
    worst, slowest = 0.0, (0.0, "")
    for program, n in SUBJECTS:
        started = time.process_time()
        found = dp.channel_matrix(program, n=n).leakage()
        slowest = max(slowest, (time.process_time() - started, f"{program.__name__}-{n}"))
        worst = max(worst, abs(found.mutual_information - BITS[program][n]))
    print(f"22 programs: largest error {worst:.1e} bits; slowest {slowest[1]}, {slowest[0]:.2f} s")
    for m in (349, 469):
        started = time.process_time()
        found = dp.channel_matrix(topics.topics_api, m=m).leakage()
        print(
            f"Topics, m = {m}: capacity {found.bayes_capacity:.4f} ({0.05 + m * 0.95 / 5:.4f}), "
            f"epsilon {found.epsilon:.4f} ({math.log(1 + m * 0.95 / 0.25):.4f}), "
            f"{time.process_time() - started:.2f} s"
        )


def other_channels(rng):
    """Channels of kinds that the subject programs do not have."""
    for secrets, width in ((4, 8), (10, 30), (50, 20), (30, 100), (200, 50)):
        for concentration in (0.1, 1, 10):
            yield rng.dirichlet([concentration] * width, secrets)
        distances = np.abs(np.linspace(0, width, secrets)[:, None] - np.arange(width))
        for rows in (np.exp(-distances), np.exp(-((distances / 5) ** 2)), 1 / (1 + distances)):
            yield rows / rows.sum(axis=1, keepdims=True)
        yield 0.5 * np.eye(width)[np.arange(secrets) % width] + 0.5 / width
        yield np.tile(rng.dirichlet([1] * width), (secrets, 1))


def information(_):
    rng = np.random.default_rng(1)
    programs = [dp.channel_matrix(program, n=n).probabilities for program, n in SUBJECTS]
    for title, matrices in (("programs", programs), ("other channels", [*other_channels(rng)])):
        errors = {}
        for matrix in matrices:
            truth = dp.ChannelMatrix(matrix).leakage()
            for share in SHARES:
                runs = []
                for _ in range(10):
                    secrets, seen = draw(matrix, math.ceil(share * matrix.shape[1]), rng)
                    runs.append(estimates(secrets, joint_codes(seen), rng))
                    runs[-1]["default"] = min(max(runs[-1]["chao_sec"], 0), truth.entropy)
                for name in runs[0]:
                    found = [run[name] - truth.mutual_information for run in runs]
                    errors.setdefault(name, []).append(found)
        print(f"{len(matrices)} {title}, {len(SHARES)} sizes, 10 runs each")
        for name, table in errors.items():
            print(
                f"  {name:10} squared error {np.square(table).mean():.4f}; too low in "
                f"{(np.mean(table, axis=1) < 0).mean():.1%} of settings, "
                f"{np.less(table, 0).mean():.1%} of runs"
            )


def alarms(_):
    rng = np.random.default_rng(2)
    kinds = (
        lambda n: rng.integers(20, size=n),
        lambda n: rng.normal(size=n),
        lambda n: rng.laplace(size=(n, 3)),
    )
    cases = [(kind, n, s) for kind in kinds for n in (50, 500, 2000) for s in (2, 30)] * 25
    for alpha in (1e-6, 0.2):
        found = [dp.leakage(rng.integers(s, size=n), kind(n), alpha=alpha) for kind, n, s in cases]
        print(f"noise at alpha = {alpha}: {sum(f.leaks for f in found)} alarms in {len(found)}")
    programs = {program.__name__: program for program in BITS}
    for name, n, rows in (("smart_grid", 1, 2000), ("window", 20, 20_000)):
        matrix = dp.channel_matrix(programs[name], n=n).probabilities
        hits = sum(dp.leakage(*draw(matrix, rows // len(matrix), rng)).leaks for _ in range(20))
        print(f"{name}-{n} in {rows:,} rows: found {hits} times of 20")


def command(title, *arguments):
    line = [sys.executable, "-m", "dpverify", "leakage", "--format", "json", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    print(
        f"{title}: {usage.ru_utime + usage.ru_stime:.2f} CPU s, {usage.ru_maxrss / 1024:.0f} MB; "
        f"Bayes risk {report['bayes_risk']:.4f}"
    )


def risk(fbleau):
    if fbleau is None:
        return print("skipped: no --fbleau")
    files = sorted(fbleau.glob("*.csv"))
    for some in [*([file] for file in files), files]:
        command(" and ".join(file.name for file in some), *some)
    rows = np.concatenate([np.loadtxt(file, delimiter=",") for file in files])
    risks = [dp.leakage(rows[:, 0], rows[:, 1:], seed=seed).bayes_risk for seed in range(20)]
    print(f"all rows, 20 seeds: {min(risks):.4f} to {max(risks):.4f}; the truth is {FBLEAU_RISK}")


def write_samples(file, rows, kind):
    """In pieces: a child process starts with the peak memory of its parent."""
    rng = np.random.default_rng(3)
    with file.open("w") as out:
        for _ in range(rows // 100_000):
            secrets = rng.integers(100, size=100_000)
            x, y = (part + rng.laplace(0, 0.5, len(secrets)) for part in np.divmod(secrets, 10))
            row = {"integers": "{},{:.0f},{:.0f}\n", "reals": "{},{:.6f},{:.6f}\n"}.get(
                kind, "place {},{:.0f},{:.0f}\n"
            )
            out.writelines(map(row.format, secrets.tolist(), (10 * x).tolist(), (10 * y).tolist()))


def speed(_, sizes=(100_000, 1_000_000)):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        for rows in sizes:
            for kind in ("integers", "reals", "text secrets"):
                write_samples(file, rows, kind)
                command(f"{rows:,} rows, {kind}", file)


def wide(_):
    rng = np.random.default_rng(4)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        np.savetxt(file, rng.dirichlet([1] * 1000, 1000), delimiter=",")
        command("matrix, 1000 by 1000", file, "--channel")
        for columns in (8, 50):
            secrets = rng.integers(2, size=(100_000, 1))
            rows = np.hstack([secrets, rng.normal(secrets / 2, size=(len(secrets), columns))])
            np.savetxt(file, rows, delimiter=",", fmt="%.4f")
            command(f"100,000 rows, {columns} columns of reals", file)


def huge(_):
    speed(_, [10_000_000])


PARTS = {part.__name__: part for part in (speed, huge, risk, wide, exact, information, alarms)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--fbleau",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The examples folder of F-BLEAU, with its geometric-4 files.",
)
def main(parts, fbleau):
    for name in parts or PARTS:
        print(f"== {name}")
        PARTS[name](fbleau)


if __name__ == "__main__":
    main()
