import pytest

from tests.cli.project import RIGHT, WRONG, laplace

SIDE_EFFECT = "open('ran', 'w')\n"
FACTORY = """
    def make(scale):
        @dp.mechanism(private={"x": dp.within(1)}, epsilon=1)
        def release(x: float):
            return dp.laplace(x, scale)
        return release
"""


def test_a_folder_imports_only_files_that_may_hold_mechanisms(project):
    project.module("src/a.py", laplace("a"))
    project.write("src/b.py", "from dpverify import mechanism as m\nimport dpverify as dp\n")
    with open("src/b.py", "a") as file:
        file.write(laplace("b").replace("@dp.mechanism", "@m"))
    project.write("setup.py", SIDE_EFFECT)
    project.module("train.py", "# trains the mechanism\nmechanism = dp.laplace\n", SIDE_EFFECT)
    project.write("env/pyvenv.cfg", "")
    for folder in ("env", ".tox", "node_modules", "build"):
        project.module(f"{folder}/m.py", SIDE_EFFECT, WRONG)
    assert project.names() == ["a", "b"]
    assert not (project.root / "ran").exists()


def test_a_folder_follows_factories_and_lists_no_import_twice(project):
    project.module("factory.py", FACTORY, RIGHT)
    project.write(
        "uses.py", "from factory import make, right\nwide = make(1)\nnarrow = make(0.2)\n"
    )
    assert project.verdicts(".") == {"right": "proved", "wide": "proved", "narrow": "violated"}
    assert project.names("uses.py") == ["wide", "narrow"]
    assert project.names("uses.py::right", "factory.py::right", "factory.py") == ["right"]


def test_mechanisms_in_classes_and_containers_are_found(project):
    holders = """
        class Releases:
            total = staticmethod(make(1))
        BY_NAME = {"a": make(1)}
        listed = [make(1)]
        alias = listed[0]
    """
    project.module("m.py", FACTORY, holders)
    assert project.names("m.py") == ["alias", "Releases.total", "BY_NAME['a']"]
    assert project.verdicts("m.py::listed[0]") == {"listed[0]": "proved"}


def test_a_package_with_relative_imports(project):
    project.write("src/pkg/__init__.py", "")
    project.write("src/pkg/scales.py", "WIDE = 1\n")
    project.write("src/pkg/sub/__init__.py", "")
    project.module(
        "src/pkg/sub/m.py", "from ..scales import WIDE\n", laplace(scale="WIDE / epsilon")
    )
    assert project.verdicts("src") == {"count": "proved"}


def test_files_of_one_name_do_not_mix(project):
    for folder, scale in (("a", 1), ("b", 0.2)):
        project.write(f"{folder}/scales.py", f"WIDE = {scale}\n")
        project.module(
            f"{folder}/m.py", "from scales import WIDE\n", laplace(folder, "WIDE/epsilon")
        )
    assert project.verdicts(".") == {"a": "proved", "b": "violated"}


@pytest.mark.parametrize("name", ["random.py", "click.py", "my-svt.py", "v1.2.py", "größe m.py"])
def test_a_file_of_any_name(project, name):
    project.module(name, RIGHT)
    assert project.verdicts(name) == {"right": "proved"}


def test_the_configuration_is_read_from_above_and_flags_go_before_it(project, monkeypatch):
    project.write(
        "pyproject.toml",
        """
        [tool.dpverify]
        targets = ["src"]
        exclude = ["src/drafts"]
        only = "prove"
        allow-unproved = true
        set = { epsilon = 2 }
        """,
    )
    project.module("src/m.py", laplace("wide", "0.5"), WRONG)
    project.module("src/drafts/m.py", laplace("draft"))
    project.module("elsewhere/m.py", laplace("elsewhere"))
    monkeypatch.chdir("elsewhere")
    assert project.check()[0] == 0
    assert project.verdicts() == {"wide": "proved", "wrong": "unproved"}
    overridden = project.verdicts("--only", "search", "--set", "epsilon=0.5")
    assert overridden == {"wide": "violated", "wrong": "violated"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("secnods = 3", "has no key 'secnods'"),
        ("seconds = 'long'", "seconds must be a positive number"),
        ("seed = 1.5", "seed must be a whole number"),
        ("targets = 'src'", "targets must be a list of strings"),
        ("allow-unproved = 'no'", "must be true or false"),
        ("seconds = ", "line 2"),
    ],
)
def test_a_bad_configuration_is_an_error(project, line, said):
    project.write("pyproject.toml", f"[tool.dpverify]\n{line}\n")
    ran = project.run("check")
    assert ran.exit_code == 2
    assert "pyproject.toml" in ran.stderr and said in ran.stderr
