import json

import pytest
from click.testing import CliRunner

from dpverify.api.decorator import mechanism_of
from dpverify.cli import main
from dpverify.floats.run import audit
from dpverify.floats.timing import TimingPass
from dpverify.search.certify import refutes
from dpverify.settings import Settings
from tests.floats import clocked

AMPLE = 600  # seconds: the number of rounds ends each search


@pytest.fixture(autouse=True)
def made_up_clock(monkeypatch):
    clocked.CLOCK.reset(0)
    monkeypatch.setattr("dpverify.floats.timing.perf_counter_ns", clocked.CLOCK)


def timed(function, seed=0):
    return TimingPass(mechanism_of(function), None, Settings(seconds=AMPLE, seed=seed)).run(2)


@pytest.mark.parametrize(
    "function", [clocked.loops_over_its_input, clocked.slow_on_subnormals, clocked.slow_batch]
)
def test_time_that_follows_the_input_is_caught(function):
    witness = timed(function)
    assert witness.kind == "timing" and refutes(witness)
    assert "microseconds" in witness.event


def test_time_that_follows_the_noise_is_caught_together_with_the_result():
    witness = timed(clocked.slow_on_large_noise)
    assert refutes(witness)
    assert "microseconds" in witness.event and "out" in witness.event


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "function", [clocked.constant, clocked.slow_on_large_results, clocked.within_the_resolution]
)
def test_a_noisy_machine_raises_no_alarm(function, seed):
    clocked.CLOCK.reset(seed)
    assert timed(function, seed) is None


def test_the_audit_counts_time(monkeypatch):
    monkeypatch.setattr("dpverify.search.bench.Bench.runs_within", lambda *_: 2000)
    found = audit(mechanism_of(clocked.loops_over_its_input), None, Settings(seconds=AMPLE), None)
    assert found.highest.kind == "timing" and found.highest.epsilon_lower > 2


def test_a_witness_is_saved_and_replays_on_a_slower_machine(tmp_path, monkeypatch):
    target = tmp_path / "m.py"
    source = (
        "import dpverify as dp\nfrom tests.floats.clocked import CLOCK\n"
        "@dp.mechanism(private={{'x': dp.within(1)}}, timing={}, floating_point=False)\n"
        "def leaks(x: int, epsilon: float = 1.0):\n"
        "    CLOCK.spend({})\n"
        "    return dp.discrete_laplace(x, 1 / epsilon)\n"
    )

    def run(*arguments):
        return CliRunner().invoke(main, [*map(str, arguments), "--seconds", str(AMPLE)])

    target.write_text(source.format(True, "2 + 3 * (x % 2)"))
    ran = run("check", target, "--no-cache", "--format", "sarif", "--witnesses", tmp_path / "w")
    [finding] = json.loads(ran.stdout)["runs"][0]["results"]
    assert (ran.exit_code, finding["ruleId"]) == (1, "violated-timing")
    assert "fixed delay" in finding["message"]["text"]
    [saved] = (tmp_path / "w").iterdir()
    for timing, time, code in [(True, "200 + 300 * (x % 2)", 1), (True, 5, 0), (False, "x % 2", 0)]:
        target.write_text(source.format(timing, time))
        assert run("replay", saved).exit_code == code
