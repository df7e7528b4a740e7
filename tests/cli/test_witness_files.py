import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpverify.api.entropy import seeded
from dpverify.evidence import files
from dpverify.results import Opaque, Record
from dpverify.running.exact_json import decode, encode
from dpverify.running.workers import Worker
from tests.cli.project import WRONG, laplace

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
KEYS = SCALARS | st.sampled_from(["$tuple", "$float", "$Record"])
VALUES = st.recursive(
    SCALARS | st.builds(Opaque, st.text()),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(KEYS, inner)
        | st.builds(Record, st.text(), st.dictionaries(st.text(), inner))
    ),
    max_leaves=8,
)
BLACK_BOX = laplace("wrong", "0.25 / epsilon", before="import os; os.getpid()")
ODD_TYPES = """
    import dataclasses, math
    import numpy as np

    @dataclasses.dataclass(frozen=True)
    class Plan:
        shift: float
        sizes: tuple[int, ...]

    @dp.mechanism(private={"rows": dp.add_remove((dp.reals(0, 1), dp.reals(0, 1)))}, epsilon=1)
    def wrong(rows: np.ndarray, plan: Plan = Plan(0.1, (1, 2)), squash=math.tanh):
        return np.array([dp.laplace(len(rows), 0.2) + squash(plan.shift)])
"""


def save(project, source=WRONG):
    project.module("m.py", source)
    assert project.check("m.py", "--witnesses", "saved")[0] == 1
    [path] = Path("saved").iterdir()
    return path


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(VALUES)
def test_every_value_comes_back_exactly(value):
    text = json.dumps(encode(value), allow_nan=False)
    assert repr(decode(json.loads(text), (Record, Opaque))) == repr(value)


@pytest.mark.parametrize("source", [WRONG, BLACK_BOX])
def test_a_witness_holds_until_the_code_is_mended(project, source):
    path = save(project, source)
    ran = project.run("replay", path, "--format", "json")
    assert (ran.exit_code, json.loads(ran.stdout)["holds"]) == (1, True)
    project.module("m.py", source.replace("0.25", "1"))
    ran = project.run("replay", path)
    assert ran.exit_code == 0
    assert "no longer holds" in ran.stdout


def test_arrays_records_and_functions_survive(project):
    assert project.run("replay", save(project, ODD_TYPES)).exit_code == 1


def test_a_witness_outlives_the_subset_and_a_move_of_the_project(project, monkeypatch, tmp_path):
    path = save(project)
    project.module("m.py", BLACK_BOX)
    shutil.move(project.root, tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    assert project.run("replay", "moved" / path).exit_code == 1


def test_a_renamed_mechanism_is_an_error_until_it_is_named(project):
    path = save(project)
    project.module("m.py", WRONG.replace("wrong", "renamed"))
    assert project.run("replay", path).exit_code == 2
    assert project.run("replay", path, "--target", "m.py::renamed").exit_code == 1


def test_inputs_that_are_not_neighbours_show_nothing(project):
    path = save(project)
    path.write_text(json.dumps({**json.loads(path.read_text()), "inputs": [{"x": 0}, {"x": 50}]}))
    ran = project.run("replay", path)
    assert ran.exit_code == 0
    assert "does not cover" in ran.stdout


def test_a_saved_witness_is_tried_before_the_search(project, monkeypatch):
    path = save(project)
    before = path.read_bytes()
    project.write("saved/damaged.json", "{")
    monkeypatch.setattr("dpverify.search.run.search", None)
    code, results = project.check("m.py", "--witnesses", "saved", "--no-cache")
    assert code == 1
    assert path.name in results["wrong"]["notes"][0]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 2}, "a newer dpverify wrote it"),
        ({"version": None}, "no version"),
        ({"inputs": [{"x": 0}]}, "two objects"),
        ({"parameters": {"epsilon": {"$Popen": {}}}}, "holds no known value"),
        ({"parameters": {"epsilon": "open('ran', 'w')"}}, "cannot be set"),
        ({"definition": {"is": "eval", "source": "open('ran', 'w')"}}, "damaged"),
        ({"name": "open('ran', 'w')"}, "no mechanism named"),
    ],
)
def test_a_damaged_witness_is_an_error_and_is_never_run(project, change, said):
    path = save(project)
    path.write_text(json.dumps({**json.loads(path.read_text()), **change}))
    ran = project.run("replay", path)
    assert ran.exit_code == 2
    assert said in ran.output
    assert not Path("ran").exists()


@pytest.mark.parametrize("content", [b"", b"[]", b'{"version": 1', b"\xff", b"[" * 100_000])
def test_a_file_that_is_no_witness_is_refused(tmp_path, content):
    (tmp_path / "w.json").write_bytes(content)
    with pytest.raises(files.WitnessError, match="not a witness"):
        files.load(tmp_path / "w.json")


@pytest.mark.parametrize(
    "source",
    [
        WRONG,
        ODD_TYPES,
        laplace("wrong", before="assert dp.laplace(x, 0.2) > 0"),
        laplace("wrong", "0.2", before="if dp.flip(0.5): return [False, None]"),
    ],
)
def test_the_reproduction_shows_the_violation(project, source):
    project.module("src/m.py", source)
    [witness] = project.check("src/m.py")[1]["wrong"]["violations"]

    def run(link):
        counts = []
        with seeded(0):
            exec(witness["reproduction"], {"print": counts.append})
        return counts

    with Worker(run, 60) as worker:
        first, second = worker.result()
    assert first / (first + second) == pytest.approx(
        witness["probabilities"][0] / sum(witness["probabilities"]), abs=0.08
    )


@pytest.mark.parametrize("name", ["computed", "scored", "keyed", "rounded"])
def test_a_witness_of_format_version_1_still_holds(project, name):
    [path] = (Path(__file__).parent / "version_1").glob(f"subjects.{name}.*.json")
    assert project.run("replay", path, "--seconds", 60).exit_code == 1
