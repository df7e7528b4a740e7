"""Input past each stated limit is refused with its cause, under the cap on memory."""

import pytest

from dpverify.evidence.files import MAX_BYTES
from dpverify.running.loading import MAX_FILE_BYTES
from tests.cli.project import RIGHT, laplace

TOO_LARGE = "the outcome has more than 2,000,000 values or characters"


@pytest.mark.parametrize(
    "line, said",
    [
        ("return [0.5] * 3_000_000", TOO_LARGE),
        ("import numpy; return numpy.zeros(10**7)", TOO_LARGE),
        ("import numpy; return {1: numpy.zeros(10**7)}", TOO_LARGE),
        ("return 'a' * 10**7", TOO_LARGE),
        ("raise ValueError('a' * 10**7)", TOO_LARGE),
        ("import functools; return functools.reduce(lambda a, _: [a] * 999, range(9))", TOO_LARGE),
        ("x = [x]; x.append(x); return x", "nested more than 64 deep"),
        ("yield x", "outcomes of type generator cannot be compared: return what is released"),
    ],
)
def test_an_outcome_that_cannot_be_held(project, line, said):
    project.module("m.py", laplace(before=line))
    code, results = project.check("m.py", "--seconds", 100, "--memory", 0.5)
    assert code == 2
    assert said in results["count"]["error"]["message"]


@pytest.mark.parametrize("target", ["m.py", "."])
def test_a_source_file_that_is_too_large(project, target):
    project.module("m.py", RIGHT, "#" * MAX_FILE_BYTES)
    code, results = project.check(target)
    assert code == 2
    assert "larger than 10,000,000 bytes" in results["m.py"]["error"]["message"]


def test_a_witness_that_is_too_large(project):
    with open("w.json", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    ran = project.run("replay", "w.json")
    assert (ran.exit_code, "larger than 50,000,000 bytes" in ran.output) == (2, True)


def test_settings_that_are_too_large(project):
    project.write("pyproject.toml", "#" * 2_000_000)
    ran = project.run("check")
    assert (ran.exit_code, "larger than 1,000,000 bytes" in ran.output) == (2, True)
