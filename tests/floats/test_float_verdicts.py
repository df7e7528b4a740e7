import json
from importlib import import_module

import numpy as np
import pytest
from click.testing import CliRunner

import dpverify as dp
from dpverify.check import ENGINES
from dpverify.cli import main
from dpverify.mechanisms.floating_point import wrong_added_noise, wrong_large_sum
from dpverify.sample.limits import OutOfTime
from tests.floats.float_subjects import laplace_call

AMPLE = 90  # seconds, so that a busy machine changes no verdict
SOURCE = """import dpverify as dp
@dp.mechanism(private={{"x": dp.within(1)}}{options})
def release(x: float, epsilon: float = 1.0):
    noise = dp.laplace(0.0, 1 / epsilon)
    return {result}
"""


@pytest.fixture(scope="module", autouse=True)
def engines():
    """Imported once here, they need not be in each forked worker."""
    for module in (*ENGINES, "dpverify.evidence.illustration", "dpverify.evidence.replay"):
        import_module(module)


@pytest.fixture
def target(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("dpverify.evidence.illustration.SECONDS", AMPLE)
    (tmp_path / "m.py").write_text(SOURCE.format(options="", result="x + noise"))
    return tmp_path / "m.py"


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--seconds", str(AMPLE)])


def test_the_pass_runs_after_a_proof(monkeypatch):
    monkeypatch.setattr("dpverify.floats.explain.SECONDS", AMPLE)
    clean, leaky = (dp.check(f, seconds=AMPLE) for f in (laplace_call, wrong_large_sum))
    assert (clean.verdict, clean.floating_point) == ("proved", "clean")
    assert (leaky.verdict, leaky.floating_point) == ("violated", "violated") and leaky.proof
    assert "times the scale" in leaky.violations[0].causes[0].text


def test_the_pass_can_be_switched_off():
    ideal = dp.mechanism(private={"answer": dp.within(1)}, floating_point=False)(
        wrong_added_noise.__wrapped__
    )
    results = (
        dp.check(ideal, seconds=AMPLE),
        dp.check(wrong_added_noise, seconds=AMPLE, only="prove"),
    )
    assert [(r.verdict, r.floating_point) for r in results] == [("proved", "skipped")] * 2


def test_a_small_budget_does_not_cut_the_pass(monkeypatch):
    monkeypatch.setattr("dpverify.stages.hunting.LEAST_WITHOUT_PROOF", AMPLE)
    monkeypatch.setattr("dpverify.stages.hunting.OVERTIME", AMPLE)
    monkeypatch.setattr("dpverify.running.tasks.GRACE", AMPLE)
    monkeypatch.setattr("dpverify.search.run.ensure_returns", lambda *_: None)
    assert dp.check(wrong_added_noise, seconds=1e-6, only="search").floating_point == "violated"


def test_a_pass_that_does_not_end_proves_nothing(monkeypatch):
    def give_up(*_, **__):
        raise OutOfTime

    monkeypatch.setattr("dpverify.floats.rounding.FloatingPointPass.least", give_up)
    result = dp.check(laplace_call, seconds=AMPLE)
    assert (result.verdict, result.floating_point, result.exit_code()) == ("unproved", "skipped", 3)
    assert "over the reals only" in repr(result) and "ran out of time" in repr(result)


def test_a_fault_of_the_algorithm_is_not_blamed_on_floats(monkeypatch):
    monkeypatch.setattr("dpverify.stages.hunting.SECOND_OPINION", AMPLE)

    @dp.mechanism(private={"x": dp.within(1)})
    def too_little_noise(x: float, epsilon: float = 1.0):
        return x + np.random.laplace(0, 0.3 / epsilon)

    assert [v.kind for v in dp.check(too_little_noise, seconds=AMPLE).violations] == ["algorithm"]


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "github", "html"])
def test_every_format_has_the_line_the_example_and_the_repair(target, form):
    ran = run("check", target, "--format", form, "--no-cache")
    said = " ".join(ran.stdout.split())
    assert ran.exit_code == 1
    for part in ("a private value meets noise here", "bit set below 2**", "0x1.", "one noise call"):
        assert part in said


def test_the_cache_keeps_the_explanation(target):
    first, second = (
        json.loads(run("check", target, "--format", "json").stdout)["mechanisms"][0] for _ in "12"
    )
    assert second["cached"] and second["violations"] == first["violations"]
    assert second["fault"]["line"] == 5


def test_a_witness_replays_until_the_code_or_the_claim_changes(target):
    run("check", target, "--no-cache", "--witnesses", target.parent / "saved")
    [saved] = (target.parent / "saved").iterdir()
    assert ".floating-point." in saved.name and run("replay", saved).exit_code == 1
    for options, result in [
        ("", "dp.laplace(x, 1 / epsilon)"),
        (", floating_point=False", "x + noise"),
    ]:
        target.write_text(SOURCE.format(options=options, result=result))
        assert run("replay", saved).exit_code == 0
