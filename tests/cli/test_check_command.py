import json
import subprocess
import sys

import pytest

import dpverify as dp
from dpverify.position import Position
from dpverify.results import Result, Searched, exit_code
from tests.cli.project import RIGHT, WRONG, laplace

OUTSIDE = "import os; os.getpid()"


def test_a_proof_has_a_ledger_by_line(project):
    project.module("m.py", RIGHT)
    code, results = project.check("m.py")
    right = results["right"]
    assert (code, right["verdict"], right["file"], right["line"]) == (0, "proved", "m.py", 3)
    assert right["proof"]["cost"] == "epsilon"
    assert [(e["line"], e["cost"]) for e in right["proof"]["ledger"]] == [(5, "epsilon")]
    assert right["violations"] == []


def test_a_violation_has_neighbours_and_a_loss_between_the_claim_and_the_truth(project):
    project.module("m.py", WRONG)
    code, results = project.check("m.py")
    [witness] = results["wrong"]["violations"]
    epsilon = witness["parameters"]["epsilon"]
    assert (code, results["wrong"]["proof"], witness["kind"]) == (1, None, "algorithm")
    assert 0 < abs(witness["inputs"][0]["x"] - witness["inputs"][1]["x"]) <= 1
    assert witness["claim"] == {"epsilon": epsilon, "delta": 0}
    assert epsilon < witness["epsilon_lower"] <= 4 * epsilon * (1 + 1e-9)


def test_a_claim_of_rho_is_refuted_in_rho(project):
    project.module(
        "m.py",
        """
        @dp.mechanism(private={"x": dp.within(1)}, rho=0.1)
        def narrow(x: float):
            return dp.gaussian(x, 0.5)
        """,
    )
    [witness] = project.check("m.py")[1]["narrow"]["violations"]
    assert witness["claim"] == {"rho": 0.1}
    assert 0.1 < witness["rho_lower"] <= 2 and witness["order"] > 1


def test_unproved_fails_unless_it_is_allowed(project):
    project.module("m.py", laplace(before=OUTSIDE))
    project.module("accepted.py", laplace(before=OUTSIDE, claim=", proof=False"))
    code, results = project.check("m.py", "--seconds", 0.4)
    assert (code, results["count"]["verdict"]) == (3, "unproved")
    assert results["count"]["left_subset"]["line"] == 4
    assert results["count"]["searched"]["runs"] > 0
    assert project.check("m.py", "--seconds", 0.4, "--allow-unproved")[0] == 0
    assert project.check("accepted.py", "--seconds", 0.4)[0] == 0
    assert project.check("accepted.py", "--only", "prove")[0] == 3  # nothing was searched


@pytest.mark.parametrize(
    ("verdicts", "code"),
    [
        (["proved"], 0),
        (["proved", "unproved"], 3),
        (["unproved", "error"], 2),
        (["error", "violated", "unproved"], 1),
    ],
)
def test_the_gravest_exit_code_wins(verdicts, code):
    results = [Result("m", Position("m.py", 1), v, searched=Searched(9, 1)) for v in verdicts]
    assert exit_code(results) == code


def test_only_runs_one_engine(project):
    project.module("m.py", RIGHT, WRONG)
    assert project.verdicts("m.py", "--only", "prove") == {"right": "proved", "wrong": "unproved"}
    searched = project.verdicts("m.py", "--only", "search", "--seconds", 0.6)
    assert searched == {"right": "unproved", "wrong": "violated"}


def test_a_claim_about_running_time_is_never_proved(project):
    project.module("m.py", laplace(claim=", timing=True"))
    assert project.verdicts("m.py", "--only", "prove") == {"count": "unproved"}


def test_set_pins_a_parameter_of_those_mechanisms_that_have_it(project):
    fixed = """
        @dp.mechanism(private={"x": dp.within(1)}, epsilon=1)
        def fixed(x: float):
            return dp.laplace(x, 1)
    """
    project.module("m.py", laplace(scale="0.5"), fixed)
    assert project.verdicts("m.py", "--set", "epsilon=2") == {"count": "proved", "fixed": "proved"}
    [witness] = project.check("m.py", "--set", "epsilon=0.5")[1]["count"]["violations"]
    assert witness["parameters"] == {"epsilon": 0.5}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--set", "epsilom=1"], "no mechanism has such a public parameter"),
        (["--set", "x=1"], "no mechanism has such a public parameter"),
        (["--set", "epsilon"], "is not NAME=VALUE"),
        (["--set", "epsilon=big"], "it takes a value of type float"),
        (["--set", "epsilon=-1"], "the claim needs epsilon > 0"),
        (["--seconds", "nan"], "--seconds must be a positive number"),
        (["--alpha", "1"], "--alpha must be a number between 0 and 1"),
        (["--jobs", "0"], "--jobs must be a whole number"),
        (["--output", "m.py/report.txt"], "cannot write"),
    ],
)
def test_a_bad_flag_is_an_error(project, flags, said):
    project.module("m.py", RIGHT)
    ran = project.run("check", "m.py", *flags)
    assert ran.exit_code == 2
    assert said in ran.output


def test_a_report_goes_to_its_file_while_text_is_shown(project):
    project.module("m.py", RIGHT)
    ran = project.run("check", "m.py", "--format", "json", "--output", "out/report.json")
    assert "right  PROVED" in ran.stdout
    assert json.loads((project.root / "out/report.json").read_text())["version"] == 1


def test_the_same_seed_gives_the_same_witness(project):
    project.module("m.py", WRONG)
    first, second = (project.check("m.py", "--no-cache")[1]["wrong"] for _ in range(2))
    assert first["violations"] == second["violations"]


def test_check_in_python_takes_a_closure_and_has_the_names_of_the_json():
    def make(scale):
        @dp.mechanism(private={"x": dp.within(1)}, epsilon=1)
        def release(x: float):
            return dp.laplace(x, scale)

        return release

    right, wrong = dp.check(make(1)), dp.check(make(0.25))
    assert (right.verdict, right.name, right.file) == ("proved", "release", __file__)
    assert right.proof.ledger[0].line == right.line + 1
    assert wrong.verdict == "violated" and wrong.violations[0].epsilon_lower > 1
    assert "release  VIOLATED" in repr(wrong)
    assert "<svg" in wrong._repr_html_()
    with pytest.raises(TypeError, match="not a mechanism"):
        dp.check(make)


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from dpverify.cli import main; main(['--help'], standalone_mode=False);"
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "dpverify.cli" in loaded.split()
    assert not {"numpy", "scipy", "z3", "hypothesis", "rich", "jinja2"} & set(loaded.split())
