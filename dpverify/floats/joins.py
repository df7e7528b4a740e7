"""Finds the lines where arithmetic joins a private value to noise, outside a noise call.

They steer the search and label the report. They decide nothing, so a guess does no harm.
"""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections import defaultdict
from typing import TypeAlias

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE, Distribution
from dpverify.api.mechanism import Mechanism
from dpverify.api.noise import DRAWS
from dpverify.lang.ir import (
    Assign,
    Body,
    Draw,
    Expr,
    If,
    Leave,
    Loop,
    Op,
    Program,
    Return,
    Scope,
    Var,
)
from dpverify.lang.primitives import Primitive
from dpverify.lang.traversal import operands
from dpverify.position import Position

# What a value's low bits depend on: private data, noise, and the joins that it came through.
Taint: TypeAlias = frozenset[str | Position]
Taints: TypeAlias = dict[str, Taint]

NONE: Taint = frozenset()
PRIVATE: Taint = frozenset({"private"})
NOISE: Taint = frozenset({"noise"})
WHOLE_NOISE: Taint = frozenset({"whole noise"})  # which adds exactly, until it is scaled

_DRAWN = {
    **dict.fromkeys([*ADDITIVE, Distribution.UNIFORM], NOISE),
    **dict.fromkeys(INTEGER_NOISE, WHOLE_NOISE),
}
_ARITHMETIC = {Primitive.ADD, Primitive.SUB, Primitive.MUL, Primitive.DIV}
_NO_LOW_BITS = {
    *(Primitive.LT, Primitive.LE, Primitive.GT, Primitive.GE, Primitive.EQ, Primitive.NE),
    *(Primitive.LEN, Primitive.ARGMAX, Primitive.ARGMIN, Primitive.ARGSORT),
}
# As NumPy, SciPy and `random` spell them.
_SAMPLERS = {
    *("laplace", "normal", "gaussian", "gauss", "normalvariate", "standard_normal", "randn"),
    *("exponential", "expovariate", "standard_exponential", "gumbel", "logistic", "gamma"),
    *("standard_cauchy", "standard_t", "random", "rand", "uniform", "rvs"),
}


def joins(mechanism: Mechanism, program: Program | None) -> list[Position]:
    """Those whose result is released. Without an IR, from the text of the function itself."""
    taints = dict.fromkeys(mechanism.private, PRIVATE)
    if program is None:
        released = _Text(mechanism, taints).released
    else:
        flow = _Flow()
        flow.run(program.body, taints)
        released = flow.released
    return sorted(mark for mark in released if isinstance(mark, Position))


def _combined(first: Taint, second: Taint, position: Position) -> Taint:
    """Of the result of arithmetic."""
    both = first | second
    if any(one >= PRIVATE and other >= NOISE for one, other in ((first, second), (second, first))):
        return both - PRIVATE | {position}
    return both


def _merge(into: Taints, other: Taints) -> None:
    for name, taint in other.items():
        into[name] = into.get(name, NONE) | taint


class _Flow:
    def __init__(self) -> None:
        self.released = NONE
        self._leaving: defaultdict[int, Taints] = defaultdict(dict)
        self._carried: defaultdict[Loop, Taints] = defaultdict(dict)

    def run(self, body: Body, taints: Taints) -> None:
        for statement in body:
            read = [self._taint(e, taints, statement.position) for e in operands(statement)]
            match statement:
                case Assign(target):
                    taints[target] = read[0]
                case Draw(target, distribution):
                    taints[target] = _DRAWN.get(distribution, NONE)
                case If(_, then, otherwise):
                    other = dict(taints)
                    self.run(then, taints)
                    self.run(otherwise, other)
                    _merge(taints, other)
                case Loop():
                    self._loop(statement, taints)
                case Scope(label, inner):
                    self.run(inner, taints)
                    _merge(taints, self._leaving[label])
                case Return():
                    self.released |= read[0]
                case Leave(label):
                    _merge(self._leaving[label], taints)

    def _loop(self, loop: Loop, taints: Taints) -> None:
        # Going on from the last visit keeps nested loops from taking exponential time.
        carried, before = self._carried[loop], None
        _merge(carried, taints)
        while carried != before:
            before, inside = dict(carried), dict(carried)
            self.run(loop.body, inside)
            _merge(carried, inside)
        taints.update(carried)

    def _taint(self, expr: Expr, taints: Taints, position: Position) -> Taint:
        if not isinstance(expr, Op):
            return taints.get(expr.name, NONE) if isinstance(expr, Var) else NONE
        parts = [self._taint(argument, taints, position) for argument in expr.args]
        if expr.function in _ARITHMETIC:
            taint = _combined(parts[0], parts[1], position)
            is_scaled = expr.function in (Primitive.MUL, Primitive.DIV) and taint >= WHOLE_NOISE
            return taint | NOISE if is_scaled else taint
        return NONE if expr.function in _NO_LOW_BITS else NONE.union(*parts)


class _Text:
    """The same question, asked of Python's syntax tree in the order of the text."""

    def __init__(self, mechanism: Mechanism, taints: Taints) -> None:
        self.released = NONE
        self._taints = taints
        self._function = inspect.unwrap(mechanism.function)
        try:
            lines, self._first = inspect.getsourcelines(self._function)
            definition = ast.parse(textwrap.dedent("".join(lines))).body[0]
        except (OSError, TypeError, SyntaxError):  # a function need not have a source
            return
        for statement in definition.body if isinstance(definition, ast.FunctionDef) else ():
            self._taint(statement)

    def _taint(self, node: ast.AST) -> Taint:
        match node:
            case ast.Name(name):
                return self._taints.get(name, NONE)
            case ast.Return(ast.expr() as value):
                self.released |= self._taint(value)
            case ast.Call(ast.Attribute(ast.Name() as target, "append" | "extend"), [value]):
                self._bind(target, self._taint(target) | self._taint(value))
            case ast.BinOp(left, _, right):
                return self._joined(node, self._taint(left), self._taint(right))
            case ast.AugAssign(target, _, value):
                self._bind(target, self._joined(node, self._taint(target), self._taint(value)))
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._bind(target, self._taint(value))
            case ast.For(target, source, body) | ast.comprehension(target, source, body):
                self._bind(target, self._taint(source))
                for statement in body:
                    self._taint(statement)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return [self._taint(part) for part in (*loops, item)][-1]
            case ast.Call(callee) if self._is_noise_call(callee):
                return NOISE
            case ast.Call(ast.Attribute(attr=name) | ast.Name(name)) if name in _SAMPLERS:
                centres = [*node.args[:1], *(word for word in node.keywords if word.arg != "size")]
                given = NONE.union(*map(self._taint, centres))
                return self._joined(node, given, NOISE)
            case _:
                return NONE.union(*[self._taint(child) for child in ast.iter_child_nodes(node)])
        return NONE

    def _joined(self, node: ast.expr | ast.stmt, first: Taint, second: Taint) -> Taint:
        line = self._first + node.lineno - 1
        return _combined(first, second, Position(self._function.__code__.co_filename, line))

    def _bind(self, target: ast.expr, taint: Taint) -> None:
        while isinstance(target, ast.Subscript):
            target = target.value
        self._taints.update((n.id, taint) for n in ast.walk(target) if isinstance(n, ast.Name))

    def _is_noise_call(self, callee: ast.expr) -> bool:
        head, *rest = ast.unparse(callee).split(".")
        value = self._function.__globals__.get(head)
        for name in rest:
            value = getattr(value, name, None) if inspect.ismodule(value) else None
        return any(value is draw for draw in DRAWS)
