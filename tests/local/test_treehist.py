"""TreeHist, from the clients to the server's answer."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dpverify.mechanisms import treehist
from dpverify.mechanisms.treehist import Plan, Server, heavy_hitters, report, report_all
from dpverify.mechanisms.treehist_plan import ROWS, assignment, sketch_hash

pytestmark = pytest.mark.filterwarnings("error")

SMALL = Plan(users=4, bits=8, epsilon=1.0)


def population(users, bits, counts):
    rng = np.random.default_rng(0)
    items = rng.integers(2**bits, size=users, dtype=np.uint64)
    items[: sum(counts.values())] = np.repeat(np.array([*counts], np.uint64), [*counts.values()])
    return rng.permutation(items)


@pytest.mark.parametrize("bits", [1, 8, 9, 32, 33, 64])
def test_one_client_and_all_clients_send_the_same_bits(bits):
    plan = Plan(users=100, bits=bits, epsilon=200.0, seed=-(3**50))  # so nothing is flipped
    items = population(100, bits, {2**bits - 1: 1})
    one_by_one = [report(item, user, plan) for user, item in enumerate(items)]
    assert {type(bit) for pair in one_by_one for bit in pair} == {bool}
    assert np.array_equal(report_all(items, plan), one_by_one)
    assert np.array_equal(
        report_all(items.tolist()[::-1], plan, range(99, -1, -1))[::-1], one_by_one
    )


def test_numpy_integers_serve_as_plain_ones():
    plain, other = Plan(50, 64, 200.0, 7), Plan(np.int64(50), np.int64(64), 200.0, np.int64(7))
    assert report(np.int32(5), np.int64(3), other) == report(5, 3, plain)
    assert np.array_equal(report_all([2**64 - 1, 1], other), report_all([2**64 - 1, 1], plain))


def test_the_flips_are_independent_and_owe_nothing_to_the_seed():
    items = np.zeros(100_000, int)
    true = report_all(items, Plan(len(items), 32, 200.0))
    first, second = (report_all(items, Plan(len(items), 32, 2.0)) != true for _ in range(2))
    lie = 1 / (1 + math.e)
    assert first.mean(axis=0) == pytest.approx([lie, lie], abs=0.006)
    assert (first & second).mean() == pytest.approx(lie**2, abs=0.004)
    assert first.all(axis=1).mean() == pytest.approx(lie**2, abs=0.004)


def test_public_randomness_is_even():
    plan = Plan(users=300_000, bits=32, epsilon=1.0)
    level, row, hadamard_row = (
        x.astype(int) for x in assignment(np.arange(300_000, dtype=np.uint64), plan)
    )
    assert np.bincount(level) == pytest.approx([0, 1e5, 1e5, 1e5], rel=0.02)
    assert np.bincount(row) == pytest.approx([300_000 / ROWS] * ROWS, rel=0.15)
    assert np.bincount(hadamard_row) == pytest.approx([300_000 / 1024] * 1024, rel=0.3)


@pytest.mark.parametrize("other", [1, 2**31, 2**32, 2**63])
def test_hashes_of_two_items_are_independent(other):
    rows, plan = np.arange(20_000, dtype=np.uint64), Plan(users=16, bits=64, epsilon=1.0)
    (a, sign_a), (b, sign_b) = (sketch_hash(x, 0, rows, plan) for x in (0, other))
    cells = (a << 4 | b << 2 | sign_a << 1 | sign_b).astype(int)
    assert np.bincount(cells) == pytest.approx([20_000 / 64] * 64, rel=0.25)


def test_a_million_users():
    sizes = [100, 80, 60, 50, 40, 35, 30, 30, 25, 25]
    heavy = np.random.default_rng(1).integers(2**32, size=10).tolist()
    counts = {item: 1000 * size for item, size in zip(heavy, sizes, strict=True)}
    plan = Plan(users=1_000_000, bits=32, epsilon=2.0)
    server = Server(plan)
    server.add(report_all(population(plan.users, 32, counts), plan))
    found = server.heavy_hitters(20_000)
    assert found == pytest.approx(counts, abs=4 * 2164)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    absent = server.estimate(range(5000))
    assert server.deviation() == pytest.approx(2164, abs=1)
    assert (absent.mean(), absent.std()) == pytest.approx((0, 2164), abs=200)


@pytest.mark.parametrize("bits", [1, 8, 9, 20, 64])
def test_every_width(bits):
    plan, counts = Plan(100_000, bits, 4.0, seed=bits), {2**bits - 1: 60_000, 0: 40_000}
    found = heavy_hitters(report_all(population(plan.users, bits, counts), plan), plan, 10_000)
    assert found == pytest.approx(counts, abs=2000)


def test_one_very_common_item_makes_no_false_one():
    plan = Plan(1_000_000, 32, 2.0)
    reports = report_all(population(plan.users, 32, {123456789: 900_000}), plan)
    assert list(heavy_hitters(reports, plan, 20_000)) == [123456789]


def test_batches_in_any_order_give_the_same_answer():
    plan = Plan(70_000, 16, 2.0)
    reports = report_all(population(plan.users, 16, {77: 30_000}), plan)
    server = Server(plan)
    assert server.heavy_hitters(1) == {}
    first, *rest = np.array_split(np.random.default_rng(0).permutation(plan.users), 3)
    server.add(reports[first].astype(int).tolist(), first.tolist())
    assert server.estimate([77]) == pytest.approx([10_000], abs=1500)
    server.add([], [])
    for users in rest:
        server.add(reports[users], users)
    assert server.heavy_hitters(5000) == heavy_hitters(reports, plan, 5000) != {}


@pytest.mark.parametrize(
    ("reports", "users", "message"),
    [
        ([(0, 1), (1, 2)], [1, 2], "report 1 is not"),
        ([(-1, 1)], [1], "report 0 is not"),
        ([(0, 1), (1,)], [1, 2], "pairs of bits"),
        ([(0, 1, 1)], [1], "pairs of bits"),
        ([(0.5, math.nan)], [1], "pairs of bits"),
        ([("0", "1")], [1], "pairs of bits"),
        (None, None, "pairs of bits"),
        ([(0, 1)], [4], "users must be a flat sequence of integers from 0 to 3"),
        ([(0, 1)], [-1], "users must be"),
        ([(0, 1)], [1.5], "users must be"),
        ([(0, 1)], [1, 2], "2 users for 1 entries"),
        ([(0, 1)] * 5, None, "too many for the plan's 4 users"),
        ([(0, 1)] * 3, [2, 1, 2], "user 2 has more than one report"),
        ([(0, 1)] * 2, [1, 0], "user 0 has more than one report"),
    ],
)
def test_a_bad_batch_is_refused_whole(reports, users, message):
    server = Server(SMALL)
    server.add([(True, False)])
    before = server.estimate(range(256))
    with pytest.raises(ValueError, match=message):
        server.add(reports, users)
    assert np.array_equal(server.estimate(range(256)), before)
    server.add([(0, 0)] * 3, [1, 2, 3])


@pytest.mark.parametrize("items", [[256], [-1], [1.5], ["a"], [[1]], 3, np.array([0.0]), [2**70]])
def test_bad_items_are_refused_without_being_named(items):
    with pytest.raises(
        ValueError, match=r"^items must be a flat sequence of integers from 0 to 255$"
    ):
        report_all(items, SMALL)


@pytest.mark.parametrize(
    "plan", [Plan(0, 8, 1), Plan(4, 65, 1), Plan(4, 0, 1), Plan(4, 8, math.nan)]
)
def test_bad_plans_are_refused(plan):
    for call in (lambda: Server(plan), lambda: report_all([1], plan), lambda: report(1, 0, plan)):
        with pytest.raises(ValueError, match=r"a plan needs|outside what the mechanism assumes"):
            call()


def test_a_user_outside_the_plan_and_a_bad_threshold_are_refused():
    with pytest.raises(ValueError, match="outside what the mechanism assumes"):
        treehist.report(1, 4, SMALL)
    with pytest.raises(ValueError, match="threshold must be positive"):
        heavy_hitters([], SMALL, math.nan)


def test_the_script_finds_words(tmp_path):
    text = tmp_path / "words.txt"
    text.write_text("café café café watermelon watermelon\r\n" * 4000, "utf-8-sig")
    script = Path(__file__).parents[2] / "scripts" / "treehist_strings.py"
    # At this epsilon no bit is flipped, so the run repeats.
    command = [sys.executable, "-X", "utf8", script, text, "--epsilon", "200"]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    rows = [line.replace(",", "").split() for line in lines.splitlines()[2:]]
    found = {word: int(estimate) for word, _, estimate in rows}
    assert found == pytest.approx({"'café'": 12_000, "'watermel'": 8000}, abs=500)
