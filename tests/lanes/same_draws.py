"""Runs a function in CPython and on lanes, with the same draws in each run."""

from collections import Counter
from contextlib import ExitStack
from contextvars import copy_context
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from dpverify.api.entropy import seeded
from dpverify.lang import ir
from dpverify.lang.lower import lower
from dpverify.lang.primitives import Primitive
from dpverify.outcomes import raised, split
from dpverify.sample.lanes import Lanes
from dpverify.sample.lanes.values import Numbers
from tests.lanes.reading import op, rows_of
from tests.programs.interpreter import CALLS

RUN, DRAWN = ir.Var("#run"), ir.Var("#drawn")


def assert_same_outcomes(function, arguments, runs=100):
    assert on_lanes(function, arguments, runs) == in_cpython(function, arguments, runs)


def in_cpython(function, arguments, runs):
    outcomes = Counter()
    for run in range(runs):
        with seeded(run):
            try:
                outcomes[key(*split(function(**deepcopy(arguments))))] += 1
            except Exception as error:
                outcomes[key(raised(error), ())] += 1
    return outcomes


def on_lanes(function, arguments, runs):
    """Each draw is replaced by the real noise call, on the stream of bits of that lane's run."""
    with ExitStack() as stack:
        streams, results = [], {}
        for run in range(runs):
            stack.enter_context(seeded(run))
            streams.append(copy_context())

        def real_draw(call, run, drawn, *args):
            if (run, drawn) not in results:  # a step that runs out of room is tried again
                results[run, drawn] = streams[run].run(call, *args)
            return results[run, drawn]

        program = lower(function)
        lanes = Lanes(replace(program, body=with_draws(program.body, real_draw)), seconds=60)
        numbering = {RUN.name: Numbers(np.arange(runs), int, runs), DRAWN.name: 0}
        blocks = lanes.sample(arguments | numbering, runs, np.random.default_rng(0))
    return Counter(key(block.template, row) for block in blocks for row in rows_of(block))


def with_draws(body, real_draw):
    changed = []
    for statement in body:
        match statement:
            case ir.Draw(target, distribution, args, at):
                call = ir.Pure("draw", partial(real_draw, CALLS[distribution]), (), "float")
                changed.append(ir.Assign(target, op(call, RUN, DRAWN, *args), at))
                changed.append(ir.Assign(DRAWN.name, op(Primitive.ADD, DRAWN, 1), at))
            case ir.If(condition, then, otherwise, at):
                branches = with_draws(then, real_draw), with_draws(otherwise, real_draw)
                changed.append(ir.If(condition, *branches, at))
            case ir.Loop() | ir.Scope():
                changed.append(replace(statement, body=with_draws(statement.body, real_draw)))
            case _:
                changed.append(statement)
    return tuple(changed)


def key(template, numbers):
    """Floats go to nine digits: on some processors NumPy's `exp` and `log` round differently."""
    return template, tuple(f"{n:.8e}" if type(n) is float else repr(n) for n in numbers)
