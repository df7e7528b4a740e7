"""Sampling in other processes: joblib's, and those of a real Dask cluster on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.events.nodes import Between, Number
from dpverify.running import cluster
from dpverify.sample.runner import Case
from dpverify.search import bench
from dpverify.settings import Settings
from tests.cli.project import Project

PATIENCE = 120
CASE = Case(({"x": 0.0}, {"x": 1.0}), {})
BELOW_ZERO = Between(Number("out"), -np.inf, 0.0)
NUMBER = dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, floating_point=False)

# It signs in with each process that runs it, and waits while the file `hold` is there.
SIGNING = """
import ctypes, os, pathlib, time
import numpy as np
import dpverify as dp
from scales import SCALE

RNG = np.random.default_rng(0)
UNPICKLABLE = ctypes.pointer(ctypes.c_int())
FOLDER = pathlib.Path({folder!r})

@dp.mechanism(private={{"x": dp.within(1)}}, epsilon=1.0, proof=False, floating_point=False)
def release(x: float):
    if UNPICKLABLE and (name := os.environ.get("WORKER")):
        (FOLDER / name).touch()
        while (FOLDER / "hold").exists():
            time.sleep(0.01)
    return x + RNG.laplace(scale=SCALE)
"""


def until(holds):
    stop = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < stop
        time.sleep(0.02)


@pytest.fixture
def pooled(monkeypatch):
    """Makes a bench whose two workers have both answered, unless the pool has failed."""
    monkeypatch.setattr(bench, "POOL_AFTER", -1)
    with ExitStack() as stack:

        def make(function):
            made = bench.Bench(mechanism_of(function), None, Settings(seconds=600, jobs=2))
            stack.callback(made.close)
            until(lambda: made.tally(CASE, BELOW_ZERO, 16) and (made.width == 2 or made.notes))
            return made

        yield make


def test_two_workers_count_as_one_does(pooled):
    rng = np.random.default_rng(0)
    made = pooled(NUMBER(lambda x: x + rng.laplace()))
    before, counts = made.runs, made.tally(CASE, BELOW_ZERO, 40_001)
    assert (made.notes, made.runs - before) == ([], 80_002)
    assert counts == pytest.approx((20_000, 20_000 / np.e), abs=700)  # seven deviations


def test_a_generator_of_the_functions_own_differs_in_each_worker(pooled, tmp_path):
    rng, home = np.random.default_rng(0), os.getpid()

    @NUMBER
    def logging(x):
        noise = rng.laplace()
        if os.getpid() != home:
            with open(tmp_path / str(os.getpid()), "a") as log:
                print(noise, file=log)
        return x + noise

    made = pooled(logging)
    until(lambda: made.tally(CASE, BELOW_ZERO, 64) and len([*tmp_path.iterdir()]) == 2)
    draws = [line for log in tmp_path.iterdir() for line in log.read_text().split()]
    assert len(draws) == len(set(draws)) > 100


def test_workers_with_equal_streams_are_given_up(pooled):
    state = [1]

    @NUMBER
    def by_hand(x):
        state[0] = state[0] * 48271 % 2147483647
        return x + state[0] / 2147483647

    made = pooled(by_hand)
    until(lambda: made.tally(CASE, BELOW_ZERO, 64) and made.notes)
    assert "two workers drew the same random numbers" in made.notes[0]
    assert made.width == 1


def test_a_worker_that_dies_leaves_its_job_to_this_process(pooled, tmp_path):
    home, fatal = os.getpid(), tmp_path / "fatal"
    made = pooled(NUMBER(lambda x: os._exit(1) if os.getpid() != home and fatal.exists() else x))
    fatal.touch()
    assert made.tally(CASE, BELOW_ZERO, 100) == (100, 0)
    assert made.notes[0].startswith("sampling went on in one process")


@pytest.fixture
def dask(tmp_path):
    """Starts `dask ARGUMENTS` on loopback, away from the project's folder."""
    with ExitStack() as stack:

        def start(*arguments, **environment):
            process = subprocess.Popen(
                [
                    *(sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"),
                    *("--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
                    *("--scheduler-file", tmp_path / "scheduler.json"),
                ],
                cwd=tmp_path,
                env={**os.environ, **environment, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)},
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        file = tmp_path / "scheduler.json"
        until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], start


def checked(project, *arguments):
    command = [sys.executable, "-m", "dpverify", "check", "--format", "json", "--no-cache"]
    ran = subprocess.run([*command, *arguments], cwd=project.root, capture_output=True, text=True)
    return ran.returncode, json.loads(ran.stdout)["mechanisms"][0] if ran.stdout else ran.stderr


def left_cluster(result):
    return any("in one process" in note for note in result["notes"])


def test_a_cluster_that_loses_a_worker(dask, tmp_path):
    address, start = dask
    options = "worker", "--nthreads", "2", "--no-nanny"
    workers = {name: start(*options, WORKER=name) for name in ("one", "two")}
    with cluster.connect(address) as client:
        client.wait_for_workers(2, PATIENCE)
    project = Project(tmp_path / "project")
    project.write("m.py", SIGNING.format(folder=str(tmp_path)))
    project.write("scales.py", "SCALE = 0.7")
    hold = tmp_path / "hold"
    hold.touch()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(checked, project, "--cluster", address, "--seconds", "300")
        until(lambda: all((tmp_path / name).exists() for name in workers))
        workers["one"].kill()
        hold.unlink()
        code, result = running.result()
    assert (code, result["verdict"], left_cluster(result)) == (1, "violated", False)
    assert 1 < result["violations"][0]["epsilon_lower"] <= 1 / 0.7

    # The worker that is left has the wrong scale imported, and must not use it again.
    project.write("scales.py", "SCALE = 1.0")
    (tmp_path / "two").unlink()
    code, result = checked(project, "--cluster", address, "--seconds", "6")
    assert (code, result["verdict"], left_cluster(result)) == (0, "unproved", False)
    assert (tmp_path / "two").exists()


def test_a_cluster_with_no_workers_is_an_error(dask, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_PATIENCE", 0.1)
    with pytest.raises(ConnectionError, match="has no workers"):
        dp.check(NUMBER(lambda x: x), cluster=dask[0])


def test_an_unreachable_cluster_is_an_error(tmp_path):
    project = Project(tmp_path)
    project.write("m.py", "")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        code, message = checked(project, "--cluster", address)
    assert code == 2
    assert message.startswith(f"Error: cannot reach the cluster at {address}")


def test_files_that_the_machine_lacks_are_copied(tmp_path):
    script = """
        from dpverify.running.parcels import Parcel, unpacked
        sources = {
            "/nowhere/m.py": b"import dpverify as dp, scales\\n"
            b"f = dp.mechanism(private={'x': dp.within(1)}, epsilon=1)(lambda x: scales.SCALE)",
            "/nowhere/scales.py": b"SCALE = 7",
        }
        mechanism, modules = unpacked(Parcel("f", "/nowhere/m.py", sources))
        print(mechanism.function(0), sorted(modules))
    """
    file = Project(tmp_path).write("script.py", script)
    assert subprocess.check_output([sys.executable, file], text=True) == "7 ['m', 'scales']\n"


def test_a_library_whose_threads_a_fork_loses_is_checked_in_place(monkeypatch):
    monkeypatch.setattr("dpverify.running.tasks.has_native_threads", lambda: True)
    with ThreadPoolExecutor(1) as threads:
        threads.submit(int).result()
        result = dp.check(NUMBER(lambda x: threads.submit(float, x).result()), seconds=PATIENCE)
    assert result.verdict == "violated"
