"""The forms of the IR that the engines rely on."""

import re

import pytest

from dpverify.lang import ir
from dpverify.lang.integers import integer_parameters
from dpverify.lang.lower import lower
from dpverify.lang.printer import show
from dpverify.lang.traversal import statements
from tests.programs.sources import define


def lowered(body):
    return lower(define(f"def f(xs: list[float], ys: list[float], k: int, s: str):\n {body}"))


@pytest.mark.parametrize(
    ("body", "form"),
    [
        ("for x in xs: k += x", "loop # < LEN(xs): x# = ITEM(xs, #) k = ADD(k, x#)"),
        ("for x, y in zip(xs, ys): k += x", "loop # < MIN(LEN(xs), LEN(ys)):"),
        ("for i in range(k): k += i", "loop # < k:"),
        ("while k > 0: k -= 1", "loop #: if NOT(GT(k, 0)): leave # k = SUB(k, 1)"),
        ("return [-x for x in xs]", "x# = ITEM(xs, #) # = APPEND(#, NEG(x#))"),
        ("return sum(xs)", "# = 0 loop # < LEN(xs): # = ADD(#, ITEM(xs, #))"),
        ("return max(xs)", "return ITEM(xs, ARGMAX(xs))"),
        ("return min(xs)", "return ITEM(xs, ARGMIN(xs))"),
        ("return sorted(xs)", "ARGSORT(#, False)"),
        ("return k in xs", "return CONTAINS(xs, k)"),
        ("return zlib.crc32(str(k).encode())", "return crc32(encode(str(k)))"),
        ("return s.encode()", "raise UnicodeEncodeError("),
    ],
)
def test_form(body, form):
    text = re.sub(r"#\d+|(?<=leave )\d+", "#", show(lowered(body)))
    assert form in " ".join(text.split())


def test_a_draw_keeps_its_line_and_its_arguments_as_written():
    program = lowered("k += 1\n return dp.laplace(scale=2 / k, value=xs[0])")
    [draw] = [s for s in statements(program.body) if isinstance(s, ir.Draw)]
    assert (draw.position.line, draw.sources) == (3, ("xs[0]", "2 / k"))


def test_parameters_that_must_be_integers():
    program = lower(define("def f(n, k, x, y): return [x] * (n + 1), list(range(k)), int(y) << 1"))
    assert integer_parameters(program) == {"n", "k"}
