import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.project import RIGHT

CHANNEL = """\
@dp.channel(secret={"x": range(16)})
def low_bits(x: int, bits: int = 2):
    return x % 2**bits
"""
SAMPLES = "secret,time,size\n" + "".join(f"{n % 4},{n % 2},{n % 7}\n" for n in range(560))


@pytest.fixture
def report(project):
    project.module("channels.py", CHANNEL, RIGHT)
    project.write("runs.csv", SAMPLES)
    project.write("matrix.csv", "0.75,0.25\n0,1\n")
    project.write("prior.csv", "rare,0.2\ncommon,0.8\n")

    def run(*arguments):
        ran = project.run("leakage", "--format", "json", *arguments)
        assert ran.exit_code == 0, ran.stderr
        return json.loads(ran.stdout)

    return run


def test_samples(report):
    found = report("runs.csv")
    assert (found["version"], found["method"], found["leaks"]) == (1, "sampled", True)
    assert found["bayes_capacity"] is found["epsilon"] is None
    assert list(found["estimators"]) == ["empirical", "miller", "chao_flat", "chao_sec"]
    assert found["mutual_information"] == pytest.approx(1, abs=0.02)
    assert report("runs.csv", "runs.csv")["rows"] == 1120
    assert report("runs.csv", "--relabel", "secret % 2")["bayes_risk"] == 0
    assert not report("runs.csv", "--features", "Size")["leaks"]


def test_a_matrix_its_prior_and_a_cascade(report):
    found = report("matrix.csv", "--channel", "--prior", "prior.csv")
    assert (found["method"], found["epsilon"], found["estimators"]) == ("computed", "inf", None)
    assert found["bayes_risk"] == pytest.approx(0.05)
    assert report("--channel", "matrix.csv", "matrix.csv")["bayes_capacity"] == 1.5625


def test_a_function(report):
    assert report("channels.py::low_bits")["mutual_information"] == 2
    assert report("channels.py", "--set", "bits=3")["mutual_information"] == 3


def test_check_and_audit_skip_a_channel(project, report):
    assert project.names("channels.py") == ["right"]
    assert "low_bits" not in project.run("audit", "channels.py", "--seconds", "1").stdout


def test_what_a_function_prints_stays_out_of_the_report(project):
    project.module("loud.py", CHANNEL, "print('hello')\n")
    line = [sys.executable, "-m", "dpverify", "leakage", "loud.py", "--format", "json"]
    assert json.loads(subprocess.run(line, capture_output=True).stdout)["leaks"]


def test_text_files_and_a_chart(project, report):
    ran = project.run("leakage", "runs.csv", "--output", "report.txt", "--plot", "curve.svg")
    assert ran.stdout.startswith("runs.csv  LEAKS") and ran.stdout == Path("report.txt").read_text()
    assert Path("curve.svg").read_text().startswith("<?xml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("runs.csv --channel", "runs.csv, line 2: the row sums to 0"),
        ("runs.csv --prior prior.csv", "samples take no prior"),
        ("runs.csv --features weight", "they have: time, size"),
        ("runs.csv --relabel secret+", "a Python expression"),
        ("runs.csv --relabel 1/secret", "fails on the secret 0"),
        ("runs.csv --set bits=1", "a parameter of a function"),
        ("matrix.csv --channel --plot curve.png", "no convergence curve"),
        ("channels.py::right", "right is not a channel"),
        ("channels.py::absent", "channels are: low_bits"),
        ("channels.py --set bit=1", "no public parameter 'bit'"),
        ("channels.py --prior prior.csv", "prior.csv: the prior names 'rare'"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(project, report, arguments, message):
    ran = project.run("leakage", *arguments.split())
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr
