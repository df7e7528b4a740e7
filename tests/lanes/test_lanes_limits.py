"""Endless loops, large values and large counts."""

import tracemalloc

import numpy as np
import pytest

import dpverify as dp
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.sample.lanes import Lanes, limits
from tests.lanes.reading import outcomes_in


def sample(function, count, seed=0, seconds=30, **arguments):
    return Lanes(lower(function), seconds).sample(arguments, count, np.random.default_rng(seed))


def never_ends():
    x = 0.0
    while x < 1:
        x = x * dp.uniform(0, 1)
    return x


def rarely_never_ends():
    stuck = dp.flip(0.01)
    turns = 0
    while stuck:
        turns += 1
    return turns


def counts_too_far():
    total = 0
    for i in range(10**15):
        total += i
    return total


@pytest.mark.parametrize("function", [never_ends, rarely_never_ends, counts_too_far])
def test_endless_loop_is_no_outcome(function):
    with pytest.raises(OutsideSubset, match="did not end") as caught:
        sample(function, 5000, seconds=0.05)
    assert caught.value.position.line == function.__code__.co_firstlineno + (
        3 if function is rarely_never_ends else 2
    )


def long_list(n):
    return len([0] * n)


def large_power(n):
    return (2 + dp.randrange(2)) ** n > 0


def doubling(n):
    out = [dp.laplace(0.0, 1.0)]
    for _ in range(n):
        out = out + out
    return out[0]


def large_result(n):
    return dp.randrange(5) * n**10


@pytest.mark.parametrize("function", [long_list, large_power, doubling, large_result])
def test_huge_value_is_refused(function, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 2**16)
    with pytest.raises(OutsideSubset):
        sample(function, 100, n=10**8)


def peak_of(function, count, **arguments):
    tracemalloc.start()
    try:
        blocks = sample(function, count, **arguments)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(block.count for block in blocks) == count
    return peak


def winner(xs):
    return dp.argmax([dp.exponential(x, 1.0) for x in xs])


def test_long_lists_narrow_the_lanes():
    # At full width the list alone would take 128 MB.
    assert peak_of(winner, 16_000, xs=[0.0] * 1000) < 80e6


def test_repeated_outcomes_take_no_more_room_as_the_count_grows():
    # One column of this many outcomes would take 160 MB.
    assert peak_of(winner, 20_000_000, xs=[0.0, 1.0]) < 60e6


def sometimes_long():
    out = dp.laplace([0.0] * 40, 1.0) if dp.flip(0.02) else [0.0]
    return len(out)


def test_narrowing_does_not_favour_short_runs(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 2**12)
    counts = {key[1]: n for key, n in outcomes_in(sample(sometimes_long, 20_000)).items()}
    assert counts["(40,)"] == pytest.approx(400, abs=100)
    assert counts["(1,)"] + counts["(40,)"] == 20_000


def draws_nothing(x):
    return [x, None]


def test_runs_that_draw_nothing_are_one_block():
    (block,) = sample(draws_nothing, 10**12, x=1.5)
    assert (block.count, block.columns) == (10**12, (1.5,))
    assert sample(draws_nothing, 0, x=1.5) == []


def one_draw():
    return dp.laplace(0.0, 1.0)


def test_seed_fixes_the_sample_and_batches_do_not_repeat():
    (first,), (again,), (other,) = (sample(one_draw, 50_000, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.columns[0], again.columns[0])
    assert len(np.unique([first.columns[0], other.columns[0]])) == 100_000
