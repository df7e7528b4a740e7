"""Small programs written straight in the IR, and blocks read back as single outcomes."""

from collections import Counter

import numpy as np

from dpverify.api.distributions import Distribution
from dpverify.lang import ir
from dpverify.outcomes import raised, split
from dpverify.position import Position
from dpverify.sample.lanes import Lanes

HERE = Position("test.py", 1)


def op(function, *args):
    return ir.Op(function, tuple(map(expression, args)))


def expression(value):
    return value if isinstance(value, ir.Expr) else ir.Const(value)


def draw(target, distribution, *args):
    return ir.Draw(target, distribution, tuple(map(expression, args)), HERE, ("",) * len(args))


def draw_row(rows):
    return draw("row", Distribution.RANDRANGE, rows)


def run(body, count, seed=0):
    return Lanes(ir.Program((), tuple(body), HERE)).sample({}, count, np.random.default_rng(seed))


def rows_of(block):
    columns = [np.broadcast_to(column, block.count).tolist() for column in block.columns]
    return zip(*columns, strict=True) if columns else [()] * block.count


def outcomes_in(blocks):
    """How often each outcome occurs, with its numbers as text to tell 0.0 from -0.0."""
    counts = Counter()
    for block in blocks:
        for numbers, count in Counter(map(repr, rows_of(block))).items():
            counts[block.template, numbers] += count
    return counts


def outcome_of(function, *args, **keywords):
    """What a call gives, as a key of `outcomes_in`."""
    try:
        template, numbers = split(function(*args, **keywords))
    except Exception as error:
        template, numbers = raised(error), ()
    return template, repr(numbers)
