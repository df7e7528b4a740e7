import os
import py_compile
import subprocess
import sys

import pytest

from dpverify.running import cache
from tests.cli.project import RIGHT, WRONG, laplace


def outcome(project, *flags):
    [result] = project.check("m.py", "--seconds", 0.6, "--set", "epsilon=1", *flags)[1].values()
    return result["verdict"], result["cached"]


def test_a_second_run_repeats_the_first_from_the_cache(project):
    project.module("m.py", RIGHT, WRONG)
    cold, warm = project.check("m.py"), project.check("m.py")
    assert [result.pop("cached") for result in cold[1].values()] == [False, False]
    assert [result.pop("cached") for result in warm[1].values()] == [True, True]
    for result in (*cold[1].values(), *warm[1].values()):
        del result["seconds"]
    assert cold == warm
    assert os.listdir() == ["m.py"]


@pytest.mark.parametrize("flags", [["--no-cache"], ["--seed", 1], ["--set", "epsilon=2"]])
def test_other_settings_miss(project, flags):
    project.module("m.py", RIGHT)
    assert outcome(project) == ("proved", False)
    assert outcome(project, *flags) == ("proved", False)


def test_an_edit_to_a_helper_is_seen_even_at_the_same_size_and_time(project):
    text = (
        "import dpverify as dp\ndef noisy(x, epsilon):\n    return dp.laplace(x, 1.0 / epsilon)\n"
    )
    helper = project.write("helper.py", text)
    project.module("m.py", "import helper\n", RIGHT.replace("dp.laplace(x, 1 /", "helper.noisy(x,"))
    assert outcome(project) == ("proved", False)
    py_compile.compile(helper)
    before = helper.stat()
    helper.write_text(text.replace("1.0", "0.2"))
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = project.check("m.py", "--seconds", 0.6, "--set", "epsilon=1")[1]["right"]
    assert (result["verdict"], result["fault"]) == ("violated", {"file": "helper.py", "line": 3})


@pytest.mark.parametrize(
    ("setup", "scale"),
    [
        ("WIDE = read()", "WIDE"),
        ("TABLE = {'a': [read()]}", "TABLE['a'][0]"),
        ("def wide(value=read()): return value", "wide()"),
        ("wide = (lambda value: lambda: value)(read())", "wide()"),
        ("class Scales: wide = read()", "Scales.wide"),
        ("import helper; helper.WIDE = read()", "helper.WIDE"),
        ("import functools; WIDE = read(); wide = functools.cache(lambda: WIDE)", "wide()"),
        ("", "read()"),
    ],
)
def test_a_value_from_the_environment_is_seen(project, monkeypatch, setup, scale):
    project.write("helper.py", "")
    read = "import os\ndef read(): return float(os.environ['WIDE'])\n"
    project.module("m.py", read, f"{setup}\n", laplace(scale=scale))
    monkeypatch.setenv("WIDE", "1")
    outcome(project, "--only", "prove")
    assert outcome(project, "--only", "prove")[1]
    monkeypatch.setenv("WIDE", "0.2")
    assert outcome(project, "--only", "prove") == ("unproved", False)


@pytest.mark.parametrize(
    "read", ["from late import WIDE", "WIDE = float(open('late.py').read()[6:])"]
)
def test_a_file_that_is_read_while_running_is_seen(project, read):
    project.write("late.py", "WIDE = 0.1")
    project.module("m.py", laplace(scale="WIDE", before=read))
    assert [outcome(project, "--seconds", 5) for _ in range(2)] == [
        ("violated", False),
        ("violated", True),
    ]
    project.write("late.py", "WIDE = 0.2")
    assert outcome(project, "--seconds", 5) == ("violated", False)


def test_a_change_to_dpverify_misses(project, monkeypatch, tmp_path):
    project.module("m.py", RIGHT)
    engine = project.write(tmp_path / "package/engine.py", "")
    monkeypatch.setattr(cache, "PACKAGE", engine.parent)
    assert [outcome(project)[1], outcome(project)[1]] == [False, True]
    engine.write_text("# changed")
    assert outcome(project) == ("proved", False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b'"violated"', b'"proved"'),
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff\x00",
    ],
)
def test_a_damaged_entry_is_a_miss(project, damage):
    project.module("m.py", WRONG)
    outcome(project)
    [entry] = cache.cache_folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert outcome(project) == ("violated", False)


def test_a_folder_that_cannot_be_written_is_harmless(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.module("m.py", RIGHT)))
    assert outcome(project) == ("proved", False)


def test_a_cache_that_git_tracks_is_not_read(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / ".cache"))
    project.module("m.py", RIGHT)
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert [outcome(project)[1], outcome(project)[1]] == [False, True]
    subprocess.run(["git", "add", "--force", ".cache"], check=True)
    assert outcome(project) == ("proved", False)


def test_a_new_process_hits_although_its_workers_have_more_imported(project):
    project.module("m.py", RIGHT, laplace("other"))
    command = [sys.executable, "-m", "dpverify", "check", "--jobs", "1", "--only", "prove"]
    _, again = (subprocess.check_output(command, text=True) for _ in range(2))
    assert again.count("(cached)") == 2
