"""Runs a program whose draws are finite on many inputs and along all its paths at once.

A draw multiplies the rows of a table, and rows that the rest of the program cannot tell apart are
merged. Python's own arithmetic runs once for each distinct set of operands, not once a row.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, assert_never

import numpy as np

from dpverify.compute.chance import CannotCompute
from dpverify.compute.flow import Flow
from dpverify.compute.operations import Raises, call, operation_of
from dpverify.compute.options import TINY, options
from dpverify.compute.state import Run
from dpverify.compute.tables import Column, Pool, Table, stacked
from dpverify.grouping import Integers
from dpverify.lang import ir
from dpverify.outcomes import Raised, raised

OUTCOME = "the outcome"
NEGLIGIBLE = (
    1e-20  # a `while` loop is left once on every input this share of the runs is still in it
)
_MAX_ROWS = 1 << 22
_MAX_POOL = 100_000_000
_CLOCK_EVERY = 1024  # operations


class _TooManyRows(CannotCompute):
    pass


class Tabulator:
    """`tables` raises `CannotCompute` at a draw that is not finite, and at the deadline."""

    def __init__(self, program: ir.Program, deadline: float) -> None:
        self.pool = Pool()
        self.is_cut = False  # whether a loop was left with paths still in it
        self._program = program
        self._flow = Flow(program)
        self._deadline = deadline
        self._run = Run(exact=False, effort=0)
        self._errors: set[int] = set()  # codes of `Raised`
        self._ended: list[Table] = []
        self._left: dict[int, list[Table]] = defaultdict(list)
        self._counts: list[str] = []  # where each enclosing loop keeps its number of rounds

    def tables(
        self, inputs: Mapping[str, Sequence[Any]], fixed: Mapping[str, Any]
    ) -> Iterator[Table]:
        """The chance of each `OUTCOME` on each input. `inputs` holds a column for a parameter."""
        columns: dict[str, Column] = {name: self.pool.code(value) for name, value in fixed.items()}
        columns |= {name: self.pool.codes(values) for name, values in inputs.items()}
        count = len(next(iter(inputs.values())))
        everything = Table(np.arange(count, dtype=np.int32), np.ones(count), columns)
        done, size = 0, count
        while done < count:
            self._ended, self._left, self._counts = [], defaultdict(list), []
            try:
                self._body(self._program.body, [everything.rows(everything.starts[done:][:size])])
            except _TooManyRows:
                if size == 1:
                    raise
                size = max(size // 4, 1)
                continue
            yield stacked(self._ended).merged()
            done += size

    def _body(self, body: ir.Body, tables: list[Table]) -> list[Table]:
        for statement in body:
            if not tables:
                break
            live = self._flow.before[statement].union(self._counts)
            tables = self._statement(statement, stacked([t.keeping(live) for t in tables]))
        return tables

    def _statement(self, statement: ir.Stmt, table: Table) -> list[Table]:
        match statement:
            case ir.Assign(target, value):
                return self._assigned(table, target, self._value(value, table))
            case ir.Draw():
                return self._draw(statement, table.merged())
            case ir.If(condition, then, otherwise):
                for held in self._assigned(table, OUTCOME, self._value(condition, table)):
                    yes, no = held.parted(np.equal(held.columns[OUTCOME], self.pool.code(True)))
                    return self._body(then, yes) + self._body(otherwise, no)
            case ir.Scope(label, body):
                return self._body(body, [table]) + self._left.pop(label, [])
            case ir.Leave(label):
                self._left[label].append(table)
            case ir.Loop():
                return self._loop(statement, table)
            case ir.Return(value):
                self._end(table.assigned(OUTCOME, self._value(value, table)))
            case ir.Raise(exception, args):
                parts = [self._value(arg, table) for arg in args]
                error = self._applied(lambda given: self._error(call(exception, given)), parts)
                self._end(table.assigned(OUTCOME, error))
            case _:
                assert_never(statement)
        return []

    def _loop(self, loop: ir.Loop, table: Table) -> list[Table]:
        count, done, index = f"rounds of {loop.index}", [], 0
        tables, entered = [table], np.bincount(table.starts, table.chances)
        if loop.count is not None:
            tables = self._assigned(table, count, self._value(loop.count, table))
        self._counts.append(count)
        while tables:
            self._look_at_clock()
            table = stacked([t.keeping(self._flow.live[loop].union(self._counts)) for t in tables])
            if loop.count is not None:
                ends, places = self.pool.combinations([table.columns[count]])
                tables, over = table.parted(np.array([end > index for (end,) in ends])[places])
                done += over
            elif (
                np.bincount(table.starts, table.chances / entered[table.starts]).max() < NEGLIGIBLE
            ):
                self.is_cut, tables = True, []
            else:
                tables = [table]
            tables = [each.assigned(loop.index, self.pool.code(index)) for each in tables]
            tables, index = self._body(loop.body, tables), index + 1
        self._counts.pop()
        return done

    def _draw(self, draw: ir.Draw, table: Table) -> list[Table]:
        given, where = self.pool.combinations([self._value(arg, table) for arg in draw.args])
        places = np.broadcast_to(where, len(table))
        drawn, rows = [], 0
        for args, uses in zip(given, np.bincount(places).tolist(), strict=True):
            self._look_at_clock()
            found = self._tried(partial(options, draw.distribution), args)
            drawn.append([(found, 1.0)] if type(found) is Raised else found)
            if (rows := rows + uses * len(drawn[-1])) > _MAX_ROWS:
                raise _TooManyRows("the program has too many paths")
        values, chances = zip(*(option for some in drawn for option in some), strict=True)
        sizes = np.array([len(some) for some in drawn])
        repeats = sizes[places]
        # Row by row, the places of its options among those of all the arguments.
        taken = np.arange(rows) + np.repeat(np.cumsum(sizes)[places] - np.cumsum(repeats), repeats)
        table = table.rows(np.repeat(np.arange(len(table)), repeats))
        weights = np.maximum(table.chances * np.array(chances)[taken], TINY)
        forked = Table(table.starts, weights, table.columns)
        return self._assigned(forked, draw.target, self.pool.codes(values)[taken])

    def _value(self, expression: ir.Expr, table: Table) -> Column:
        """Where an operation raises, its `Raised` stands for the value."""
        if isinstance(expression, ir.Const):
            return self.pool.code(expression.value)
        if isinstance(expression, ir.Var):
            return table.columns[expression.name]
        operation = partial(operation_of(expression.function), self._run)
        return self._applied(operation, [self._value(arg, table) for arg in expression.args])

    def _applied(self, function: Callable[[Sequence[Any]], Any], args: list[Column]) -> Column:
        given, places = self.pool.combinations(args)
        parts = []
        for start in range(0, len(given), _CLOCK_EVERY):
            self._look_at_clock()
            some = given[start : start + _CLOCK_EVERY]
            parts.append(self.pool.codes([self._tried(function, each) for each in some]))
        codes: Integers = np.concatenate(parts)
        return int(codes[0]) if (codes == codes[0]).all() else codes[places]

    def _tried(self, function: Callable[[Sequence[Any]], Any], args: Sequence[Any]) -> Any:
        if self._errors and (failed := [arg for arg in args if type(arg) is Raised]):
            return failed[0]
        try:
            return function(args)
        except Raises as stop:
            return self._error(stop.error)

    def _error(self, error: Exception) -> Raised:
        outcome = raised(error)
        self._errors.add(self.pool.code(outcome))
        return outcome

    def _assigned(self, table: Table, name: str, column: Column) -> list[Table]:
        """The rows that have a value. Those that raised end here."""
        table = table.assigned(name, column)
        if not self._errors:
            return [table]
        failed, others = table.parted(np.isin(column, list(self._errors)))
        for each in failed:
            self._end(each.assigned(OUTCOME, each.columns[name]))
        return others

    def _end(self, table: Table) -> None:
        self._ended.append(table.keeping([OUTCOME]).merged())

    def _look_at_clock(self) -> None:
        if time.monotonic() > self._deadline or self.pool.size > _MAX_POOL:
            raise CannotCompute("the program has too many paths or steps")
