import subprocess
import sys
from pathlib import Path

from dpverify import gallery


def test_the_list_has_every_entry_with_its_verdict(project):
    rows = [line.split()[:2] for line in project.run("examples").stdout.splitlines()]
    assert ["lyu_1", "proved"] in rows and ["wrong_lyu_6", "violated"] in rows


def test_a_copy_holds_one_entry_and_overwrites_nothing(project):
    assert project.run("examples", "wrong_lyu_6").exit_code == 0
    assert project.verdicts("wrong_lyu_6.py") == {"wrong_lyu_6": "violated"}
    Path("wrong_lyu_6.py").write_text("# mine")
    assert project.run("examples", "wrong_lyu_6").exit_code == 2
    assert Path("wrong_lyu_6.py").read_text() == "# mine"


def test_a_misspelt_name_gets_suggestions(project):
    ran = project.run("examples", "histogramm")
    assert ran.exit_code == 2 and "close to it: histogram" in ran.stderr


def test_no_copy_lacks_a_name_that_it_uses(project):
    for example in gallery.examples():
        name = f"{example.module}.{example.name}"
        project.write(f"{name}.py", gallery.source_of(name))
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F821"]
    ran = subprocess.run(lint, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
