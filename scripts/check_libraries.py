"""Installs published DP libraries in a scratch environment, and checks calls with known verdicts.

python scripts/check_libraries.py [--venv FOLDER] [FLAGS OF dpverify check]

The calls are in scripts/libraries/. Exits with 1 if a fault is missed or a right call is flagged.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What to install, the file of calls, and those among them that are wrong.
ROUNDS = [
    (
        "diffprivlib==0.6.6 scikit-learn==1.5.2",
        "calls_diffprivlib.py",
        {"linear_regression", "laplace_bits", "sum_of_nan"},
    ),
    (
        "opendp==0.16.0 polars==1.36.1 pyarrow",
        "calls_opendp.py",
        {"bins_coded_by_the_data", "groups_overwritten"},
    ),
    ("python-dp==1.1.5", "calls_pydp.py", set()),
    ("pure-ldp==1.1.2 statsmodels", "calls_pure_ldp.py", {"unary_encoding"}),
    ("pure-ldp==1.2.0", "calls_pure_ldp.py", set()),
]


def run_rounds(folder, flags):
    venv.create(folder, with_pip=True)
    python = folder / "bin" / "python"

    def install(*packages):
        subprocess.run([python, "-m", "pip", "install", "-qqq", *packages], check=True)

    install("--editable", ROOT)
    print(f"{'library':20}{'call':24}{'is':7}{'verdict':10}{'certified':>10}{'runs':>12}{'s':>6}")
    for packages, file, wrong in ROUNDS:
        install(*packages.split())
        command = [python, "-m", "dpverify", "check", "--no-cache", "--format", "json", *flags]
        ran = subprocess.run([*command, ROOT / "scripts/libraries" / file], stdout=subprocess.PIPE)
        for result in json.loads(ran.stdout)["mechanisms"]:
            is_wrong, searched = result["name"] in wrong, result["searched"] or {}
            witness = next(iter(result["violations"]), searched.get("highest")) or {}
            loss = float(witness.get("epsilon_lower", witness.get("rho_lower", 0)))
            print(
                f"{packages.split()[0]:20}{result['name']:24}{'wrong' if is_wrong else 'right':7}"
                f"{result['verdict']:10}{loss:10.2f}{searched.get('runs', 0):12,}"
                f"{result['seconds']:6.1f}",
                flush=True,
            )
            yield result["verdict"] == ("violated" if is_wrong else "unproved")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--venv", type=Path, help="keep the environment here")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        agreed = [*run_rounds(options.venv or Path(scratch), flags)]
    print(f"{sum(agreed)} of {len(agreed)} verdicts are as expected")
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
