"""Times every feature, cold, through the command line and through Python, small and large.

python scripts/bench.py [PATTERN]
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import workloads

GALLERY = Path(__file__).resolve().parents[1] / "mechanisms"
CALL = """
import time
started = time.monotonic()
import dpverify as dp
{setup}
found = {call}
print(time.monotonic() - started)
"""
BELIEF = (
    "belief = dp.Belief.uniform(x=range({size}), y=range({size}))\n"
    "def near(x, y): return abs(x - y) < {size} // 10 or dp.flip(0.2)"
)


def timed(*arguments):
    """Wall seconds, CPU seconds, and what a new Python process prints."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    ran = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.monotonic() - started, cpu, ran.stdout or ran.stderr


def command(*arguments):
    wall, cpu, printed = timed("-m", "dpverify", *arguments, "--format", "json")
    report = json.loads(printed)
    if "mechanisms" not in report:
        return wall, cpu, f"Bayes risk {report['bayes_risk']:.3f}"
    first = report["mechanisms"][0]
    if "verdict" not in first:
        upper = first["epsilon_upper"]
        return wall, cpu, f"{float(first['epsilon_lower']):.3g} to {upper and f'{upper:.3g}'}"
    counts = Counter(result["verdict"] for result in report["mechanisms"])
    return wall, cpu, ", ".join(f"{f'{n} ' * (n > 1)}{verdict}" for verdict, n in counts.items())


def in_python(call, setup=""):
    Path("call.py").write_text(CALL.format(setup=setup, call=call))
    return float(timed("call.py")[2])


def show(label, wall=None, cpu=None, found="", python=None):
    cells = ("-" if each is None else f"{each:.2f}" for each in (wall, cpu, python))
    print(f"| {label} | {' | '.join(cells)} | {found} |", flush=True)


def both(verb, label, module, name, *flags, options=""):
    results = command(verb, f"{module}.py::{name}", *flags)
    show(label, *results, in_python(f"dp.{verb}({name}{options})", f"from {module} import {name}"))


def check(label, module, name):
    both("check", f"check {label}", module, name, "--no-cache")


def start_up():
    show("`--help`", *min(timed("-m", "dpverify", "--help") for _ in range(5))[:2])
    files = [GALLERY / f"{name}.py" for name in ("lyu", "sparse_vector", "noisy_max")]
    targets = [
        f"{file}::{name}"
        for file in files
        for name in re.findall(r"^def ([a-z]\w+)", file.read_text(), re.MULTILINE)
    ]
    runs = sorted((command("check", target, "--no-cache"), target) for target in targets)
    label = f"check one of the gallery's {len(runs)} sparse vectors and noisy maxes"
    show(f"{label}: median", *(statistics.median(run[n] for run, _ in runs) for n in (0, 1)))
    show(f"the slowest, `{runs[-1][1].partition('::')[2]}`", *runs[-1][0])


def sizes(module, stem, noun, *counts):
    for count in counts:
        for prefix, kind in (("", "right"), ("wrong_", "wrong")):
            check(f"{count:,} {noun}, {kind}", module, f"{prefix}{stem}_{count}")


def black_boxes():
    for count in (100, 1000):
        check(f"{count:,} bins in NumPy, wrong", "fresh_bins", f"wrong_array_{count}")
    check("a floating-point leak", "fresh_others", "wrong_by_hand")
    command("check", "fresh_others.py", "--witnesses", "saved")
    show("replay its witness", *command("replay", next(Path("saved").iterdir())))


def folders():
    for count in (21, 201):
        workloads.write_project(Path(f"shop_{count}"), count)
        show(f"check a folder of {count}", *command("check", f"shop_{count}"))
        show("again, from the cache", *command("check", f"shop_{count}"))
    workloads.write_project(Path("shop_21"), 21, factor=0.5)
    show("the 21, with a helper's noise halved", *command("check", "shop_21"))


def audits():
    for count in (100, 1000):
        both("audit", f"audit {count:,} queries, wrong", "fresh_sparse", f"wrong_alarms_{count}")
        both("audit", f"audit {count:,} bins, right", "fresh_bins", f"bins_{count}")


def leakage():
    for rows in (100_000, 10_000_000):
        workloads.write_samples("samples.csv", rows)
        python = in_python("dp.leakage('samples.csv')")
        show(f"leakage of {rows:,} rows", *command("leakage", "samples.csv"), python)
    for size in (100, 1000):
        workloads.write_matrix("matrix.csv", size)
        python = in_python("dp.channel_matrix('matrix.csv').leakage()")
        results = command("leakage", "--channel", "matrix.csv")
        show(f"leakage of a matrix of {size:,} by {size:,}", *results, python)
    for size in (256, 65_536):
        label, pins = f"leakage of a function of {size:,} secrets", f", pinned=dict(size={size})"
        both("leakage", label, "fresh_others", "low_bits", "--set", f"size={size}", options=pins)


def beliefs():
    for size in (100, 10**6):
        python = in_python("belief.worst_case(near)", BELIEF.format(size=size))
        show(f"a belief over {size**2:.0e} states", python=python)


PARTS = {
    "start": start_up,
    "queries": lambda: sizes("fresh_sparse", "alarms", "queries", 100, 1000),
    "bins": lambda: sizes("fresh_bins", "bins", "bins", 100, 1000),
    "lines": lambda: sizes("fresh_report", "report", "lines", 30, 300),
    "black-box": black_boxes,
    "folder": folders,
    "audit": audits,
    "leakage": leakage,
    "belief": beliefs,
}


def main(pattern=""):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        workloads.write_mechanisms(Path(folder))
        print("| task | command, s | its CPU s | Python, s | result |")
        print("| --- | --- | --- | --- | --- |")
        for name, part in PARTS.items():
            if re.search(pattern, name):
                part()


if __name__ == "__main__":
    main(*sys.argv[1:])
