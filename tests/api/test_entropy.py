"""A plain call draws from the operating system, and never sees the same word twice."""

import contextvars
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dpverify as dp
from dpverify.api.entropy import seeded


def draw():
    return dp.randrange(2**64), dp.laplace(np.zeros(2), 1.0).tolist()


def run(source):
    command = [sys.executable, "-c", "import dpverify as dp\n" + source]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def test_a_seed_repeats_inside_its_block_only():
    def around(seed):
        with seeded(seed):
            inside = draw()
        return inside, draw()

    (first, after_first), (second, after_second) = around(1), around(1)
    assert first == second != around(2)[0]
    assert after_first != after_second


def test_global_seeds_do_not_reach_the_noise():
    source = "import random, numpy; random.seed(0); numpy.random.seed(0); print(dp.gaussian(0, 1))"
    assert run(source) != run(source)
    state = random.getstate()
    draw()
    assert random.getstate() == state


def test_a_seed_does_not_reach_another_thread():
    def in_thread():
        with seeded(1), ThreadPoolExecutor(1) as pool:
            return pool.submit(draw).result()

    assert in_thread() != in_thread()


def test_a_seed_does_not_live_on_in_a_copied_context():
    def after_the_block():
        with seeded(1):
            draw()
            context = contextvars.copy_context()
        return context.run(draw)

    first, second = after_the_block(), after_the_block()
    assert first[0] != second[0]
    assert first[1] != second[1]


def test_threads_share_no_word():
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda _: [dp.randrange(2**64) for _ in range(20_000)], range(4))
    assert len({word for part in parts for word in part}) == 80_000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("block", ["contextlib.nullcontext()", "entropy.seeded(0)"])
def test_a_forked_child_shares_no_word(block):
    words = run(f"""
import contextlib, os
from dpverify.api import entropy
with {block}:
    dp.flip(0.5)
    for _ in range(2):
        if os.fork() == 0:
            print(dp.randrange(2**64), flush=True)
            os._exit(0)
        os.wait()
    print(dp.randrange(2**64))
""").split()
    assert len(set(words)) == 3


def test_import_and_scalar_calls_load_no_heavy_module():
    loaded = run("""
import sys
dp.laplace([0.5] * 100, 1), dp.select([1, 2], 1), dp.discrete_gaussian(0, 1e20)
dp.mechanism(private={"x": dp.pairs([(0, 1)])}, epsilon=1)(lambda x: x)(0)
print(*sys.modules)
""").split()
    assert not {"numpy", "scipy", "z3", "hypothesis"} & set(loaded)
