"""The IR as text, for people who work on dpverify."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import assert_never

from dpverify.lang.ir import (
    Assign,
    Body,
    Const,
    Draw,
    Expr,
    If,
    Leave,
    Loop,
    Program,
    Raise,
    Return,
    Scope,
    Var,
)


def show(program: Program) -> str:
    return "\n".join([f"program({', '.join(program.parameters)}):", *_lines(program.body)])


def _lines(body: Body) -> Iterator[str]:
    for line in _unindented(body) if body else ["pass"]:
        yield f"  {line}"


def _unindented(body: Body) -> Iterator[str]:
    for statement in body:
        match statement:
            case Assign(target, value):
                yield f"{target} = {_text(value)}"
            case Draw(target, distribution, args):
                yield f"{target} ~ {_call(distribution.value, args)}"
            case If(condition, then, otherwise):
                yield f"if {_text(condition)}:"
                yield from _lines(then)
                if otherwise:
                    yield "else:"
                    yield from _lines(otherwise)
            case Loop(index, count, inner):
                yield f"loop {index}:" if count is None else f"loop {index} < {_text(count)}:"
                yield from _lines(inner)
            case Scope(label, inner):
                yield f"scope {label}:"
                yield from _lines(inner)
            case Leave(label):
                yield f"leave {label}"
            case Return(value):
                yield f"return {_text(value)}"
            case Raise(exception, args):
                yield f"raise {_call(exception.__name__, args)}"
            case _:
                assert_never(statement)


def _text(expr: Expr) -> str:
    if isinstance(expr, Const):
        return repr(expr.value)
    return expr.name if isinstance(expr, Var) else _call(expr.function.name, expr.args)


def _call(name: str, args: Iterable[Expr]) -> str:
    return f"{name}({', '.join(map(_text, args))})"
