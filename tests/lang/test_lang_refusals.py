"""Code that the IR cannot say exactly leaves the subset, at the line marked with its reason."""

import linecache
import re

import pytest

from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from tests.programs.agreement import assert_agree
from tests.programs.sources import define

PROGRAMS = """
def f(x):
    a = b = []
    a.append(x)  # through `b`
    return b

def f(x):
    rows = [[0] * 2] * 2
    rows[0][0] = x  # several places
    return rows

def f(x):
    row = [0]
    rows = [row]
    row[0] = x  # through `rows`
    return rows

def f(x):
    rows = dict.fromkeys("ab", [])
    rows["a"].append(x)  # several places
    return rows

def f(x):
    a = dp.flip([0.5])
    b = a
    a.append(x)  # through `b`
    return b

class Size(enum.IntEnum):
    TWO = 2
def f(x):
    a = b = [0] * Size.TWO
    a[0] = x  # through `b`
    return b

def f(x):
    pair = ([], 0)
    pair[0].append(x)  # inside a tuple
    return pair

def f(xs: list[float]):
    xs.append(0)  # the caller

def f(xs: list[float]):
    ys = xs
    ys += [1]  # the caller

def f(rows):
    for row in rows:
        row["age"] = 0  # the caller

def f(xs):
    out = list(xs)
    for x in out:
        out.append(x)  # still using it

def f(xs):
    out = list(xs)
    for i, x in enumerate(out):
        out[i + 1] = x  # still using it

def f(xs):
    out = list(xs)
    for x in out:
        out[x] = 0  # a loop walks over it

def f(xs):
    out = list(xs)
    for i, x in enumerate(out):
        i += 1
        out[i] = x  # still using it

def f(xs):
    order = list(xs)
    order.sort(key=lambda i: order[i])  # being sorted

def f(x):
    rows = [[1], [2]]
    rows[0].append(rows.pop(0))  # twice

SEEN = []
def f(x):
    SEEN.append(x)  # outlives the call

def f(x):
    global LAST
    LAST = x  # outlives the call

def outer():
    calls = 0
    def f(x):
        nonlocal calls
        calls = x  # outlives the call
    return f
f = outer()

def remember(x, seen=[]):
    seen.append(x)  # outlives the call
def f(x):
    remember(x)

def f(x):
    f.last = x  # attribute

def f(x):
    print(x)  # `print`

import random
def f(x):
    return x + random.gauss(0, 1)  # noise calls

import numpy as np
def f(x):
    return np.sum(x)  # NumPy

import numpy as np
def f(xs: np.ndarray):
    xs += 1  # NumPy array in place

import numpy as np
def f(xs: np.ndarray):
    part = xs[1:]
    part[0] = 0  # NumPy array in place

def f(x, noise=dp.laplace):
    return noise(x, 1)  # not plain data

def f(x):
    return [lambda: i for i in range(3)]  # not stored

def f(x):
    items = (v for v in x)
    return sum(items), sum(items)  # more than once

def f(x):
    items = zip(x, x)
    for _ in range(2):
        list(items)  # more than once

def f(x):
    return list({x, 1})  # order of a set

def f(x):
    if x:
        y = 1
    return y  # may not have a value

def f(x):
    if x:
        def g(): return 1
    return g()  # may not have a value

def f(xs):
    for x in xs:
        pass
    return x  # may not have a value

def f(x):
    if x:
        missing  # not defined

def f(x):
    return 1
    yield x  # `yield`

def f(x):
    try:  # `try`
        return 1 / x
    except ZeroDivisionError:
        return 0

def f(x):
    return x is 1.5 + x  # `is`

def f(x):
    return hash(x)  # `hash`

def f(x):
    return f(x - 1) if x else 0  # recursive

@functools.cache
def noise(): return dp.laplace(0, 1)
def f(x):
    return x + noise()  # not supported

class Loud(Exception):
    def __init__(self): print("!")
def f(x):
    raise Loud()  # does more than

class Settings:
    def __init__(self): self.scale = 1
SETTINGS = Settings()
def f(x):
    return SETTINGS.scale  # may change between calls

@dataclasses.dataclass(frozen=True)
class Checked:
    x: float
    def __post_init__(self): assert self.x
def f(x):
    Checked(x)  # code of its own

def leaky(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):  # name each parameter
        return args
    return wrapper
@leaky
def f(x): return dp.laplace(x, 1)

@dp.mechanism(private={"y": dp.within(1)}, epsilon=1)
def broken(x): return 0
def f(x):
    return broken(x)  # declaration

def f(x):
    return len(x, x)  # these arguments
"""


@pytest.mark.parametrize("text", PROGRAMS.strip().split("\n\n"))
def test_it_leaves_the_subset_at_the_marked_line(text):
    [(line, reason)] = [
        (number, marked[1])
        for number, source in enumerate(text.splitlines(), 1)
        if (marked := re.search("  # (.*)", source))
    ]
    with pytest.raises(OutsideSubset) as caught:
        lower(define(text))
    assert reason in caught.value.reason
    assert caught.value.position.line == line


def test_a_wrapper_is_lowered_and_not_what_it_wraps():
    function = define("""
        def leaky(function):
            @functools.wraps(function)
            def wrapper(x):
                return function(x), x
            return wrapper
        @leaky
        @dp.mechanism(private={"x": dp.within(1)}, epsilon=1)
        def f(x): return dp.laplace(x, 1)
    """)
    assert_agree(function, [{"x": 3}])


def test_lambdas_on_one_line_are_told_apart():
    for function in define("f = [lambda x: x + 1, lambda x: x + 2, lambda x: x + 1.0]"):
        assert_agree(function, [{"x": 3}])


def test_edited_source_is_not_trusted():
    function = define("def f(x): return x")
    linecache.cache[function.__code__.co_filename][2][0] = "def f(x): return 0\n"
    with pytest.raises(OutsideSubset, match="not the code that runs"):
        lower(function)


def test_a_function_without_source_is_refused():
    with pytest.raises(OutsideSubset, match="cannot be found"):
        lower(eval("lambda x: x"))


def doubling_helpers(levels):
    helpers = [f"def g{n + 1}(x): return g{n}(x) + g{n}(x)" for n in range(levels)]
    return "\n".join(["def g0(x): return x", *helpers, f"def f(x): return g{levels}(x)"])


TOO_MUCH = {
    "20,000 parts": doubling_helpers(15),
    "more than 20,000": "def f(x):\n" + "    x = x + 1\n" * 10_000,
    "more than 16 deep": doubling_helpers(17),
    "nested more than 100": "def f(x): return " + " + ".join(["x"] * 200),
    "more than 100 deep": "def f(x): return " + " or ".join(["x"] * 5000),
    "2,000,000 characters": "def f(x): return x\n" + "#" * 2_000_000,
    "not plain data": "BIG = [0] * 1_000_001\ndef f(x): return BIG[x]",
    "`set` is not plain": "BIG = set(range(1_000_001))\ndef f(x): return x in BIG",
    "`list` is not plain": "DEEP = " + "[" * 18 + "]" * 18 + "\ndef f(x): return DEEP",
    "more than 16 lists": "def f(x): return list(zip(" + "x, " * 17 + "))",
    "names share a list": "def f(x):\n    a0 = [[0]]\n"
    + "".join(f"    a{n + 1} = a{n}\n" for n in range(1000)),
    "is not plain data": "LOOP = []\nLOOP.append(LOOP)\ndef f(x): return LOOP",
    "nested more than 10 deep": "def f(x): return " + "lambda: " * 45 + "x",
}


@pytest.mark.parametrize("reason", TOO_MUCH)
def test_limits(reason):
    with pytest.raises(OutsideSubset, match=reason):
        lower(define(TOO_MUCH[reason]))
