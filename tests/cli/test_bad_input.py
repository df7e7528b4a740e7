import os
import select
import signal
import subprocess
import sys
import time

import pytest

from dpverify.running import discovery
from tests.cli.project import RIGHT, WRONG, laplace

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def error_of(results, name):
    assert results[name]["verdict"] == "error"
    error = results[name]["error"]
    assert "\n" not in error["message"]
    return error["file"], error["line"], error["message"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("def broken(:", "SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("import sys; sys.exit(0)", "called sys.exit(0)"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("import os; os.abort()", "died of signal 6"),
        ("import time; time.sleep(600)", "ran out of time"),
    ],
)
def test_a_file_that_cannot_be_imported(project, monkeypatch, line, said):
    monkeypatch.setattr(discovery, "IMPORT_SECONDS", 1.0)
    project.module("bad.py", f"{line}\n", RIGHT)
    project.module("good.py", RIGHT)
    code, results = project.check("bad.py", "good.py", "--seconds", 1, "--only", "prove")
    file, number, message = error_of(results, "bad.py")
    assert (code, file, number) == (2, "bad.py", 2)
    assert said in message
    assert results["right"]["verdict"] == "proved"


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("empty.py", "no mechanism found"),
        ("folder", "no mechanism found"),
        ("missing.py", "no such file"),
        ("notes.txt", "not a Python file"),
        ("good.py::rihgt", "no mechanism named 'rihgt'; the file has: right"),
    ],
)
def test_a_target_with_no_mechanism(project, target, said):
    for name in ("empty.py", "folder/empty.py", "notes.txt"):
        project.write(name, "x = 1\n")
    project.module("good.py", RIGHT)
    ran = project.run("check", target)
    assert ran.exit_code == 2
    assert said in ran.stdout


@pytest.mark.parametrize(
    ("bad", "line", "said"),
    [
        (laplace("bad").replace('"x"', '"y"'), 3, "'y'"),
        (laplace("bad").replace("x: float,", "x: float, table,"), 3, "table"),
        (laplace("bad").replace("epsilon", "budget"), 3, "no claim"),
        (laplace("bad", before="raise KeyError('always')"), 4, "KeyError"),
        (laplace("bad", before="while True: pass"), 4, "did not return"),
        (laplace("bad", before="import time; time.sleep(600)"), 4, "did not return"),
        (laplace("bad", before="sum(range(10**15))"), 4, "did not return"),
        (laplace("bad", before="raise SystemExit(0)"), 4, "sys.exit"),
        (laplace("bad", before="import os; os._exit(0)"), 3, "ended its process with status 0"),
        (laplace("bad", before="import os; os.kill(os.getpid(), 9)"), 3, "died of signal 9"),
        (laplace("bad", before="import os; os.kill(os.getpid(), 11)"), 4, "died of signal 11"),
        pytest.param(laplace("bad", before="bytearray(2**30)"), 4, "memory", marks=on_linux),
    ],
)
def test_a_bad_mechanism_does_not_cost_the_others_their_verdicts(project, bad, line, said):
    project.module("m.py", bad, RIGHT)
    code, results = project.check("m.py", "--seconds", 1, "--memory", 0.5)
    file, number, message = error_of(results, "bad")
    assert (code, file, number) == (2, "m.py", line)
    assert said in message
    assert results["right"]["verdict"] == "proved"


def test_what_a_mechanism_prints_stays_out_of_the_report(project):
    noisy = "print('in python'); import os; os.write(1, b'on fd 1'); os.write(2, b'on fd 2')"
    project.module("m.py", "print('on import')\n", laplace(scale="0.1", before=noisy))
    command = [sys.executable, "-m", "dpverify", "check", "m.py", "--format", "json"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (1, "")
    assert ran.stdout.startswith("{") and ran.stdout.endswith("}\n")
    assert "on import" not in ran.stdout and "it prints" in ran.stdout


def crash(*arguments):
    raise RuntimeError("our bug")


@pytest.mark.parametrize(
    "fault", [crash, lambda *_: os.abort(), lambda *_: time.sleep(600), lambda *_: None]
)
def test_the_search_outlives_the_prover(project, monkeypatch, fault):
    monkeypatch.setattr("dpverify.prove.prover.prove", fault)
    project.module("m.py", RIGHT, WRONG)
    code, results = project.check("m.py", "--seconds", 6, "--set", "epsilon=1")
    assert (code, results["right"]["verdict"]) == (1, "unproved")
    assert results["right"]["notes"][0].startswith("the prover ")


def test_a_crash_of_the_front_end_leaves_a_black_box(project, monkeypatch):
    monkeypatch.setattr("dpverify.lang.lower.lower", crash)
    project.module("m.py", RIGHT, WRONG)
    assert project.verdicts("m.py", "--seconds", 0.8) == {"right": "unproved", "wrong": "violated"}


@pytest.mark.parametrize("engine", ["search", "ensure_returns"])
def test_a_crash_of_the_search_is_an_error(project, monkeypatch, engine):
    monkeypatch.setattr(f"dpverify.search.run.{engine}", crash)
    project.module("m.py", laplace(before="import os; os.getpid()", claim=", proof=False"))
    code, results = project.check("m.py")
    assert (code, results["count"]["verdict"]) == (2, "error")
    assert "our bug" in results["count"]["error"]["message"]


def test_a_crash_of_the_command_itself_exits_2(project, monkeypatch):
    monkeypatch.setattr("dpverify.running.discovery.discover", crash)
    ran = project.run("check", "m.py")
    assert ran.exit_code == 2
    assert "dpverify failed: RuntimeError: our bug" in ran.stderr


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=on_linux)]
)
def test_no_worker_outlives_the_command(project, number, code):
    os.mkfifo("alive")
    hang = "pipe = open('alive', 'wb', 0); pipe.write(b'!'); import time; time.sleep(600)"
    project.module("m.py", laplace(before=hang))
    pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    command = subprocess.Popen(
        [sys.executable, "-m", "dpverify", "check", "m.py", "--seconds", "100"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert select.select([pipe], [], [], 60)[0] and os.read(pipe, 1) == b"!"
        command.send_signal(number)
        assert command.wait(30) == code
        assert select.select([pipe], [], [], 30)[0] and os.read(pipe, 1) == b""  # no writer is left
    finally:
        command.kill()
        os.close(pipe)
