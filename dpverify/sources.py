"""Reads the user's source for display: a claim as it was declared, and a function's extent."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

from dpverify.api.mechanism import Mechanism
from dpverify.position import Position


def claim_text(mechanism: Mechanism) -> str:
    """Such as "epsilon", "epsilon = 2 * k" or "epsilon = 1, delta = 1e-06"."""
    parts = []
    for name in ("epsilon", "delta", "rho"):
        formula = getattr(mechanism, name)
        if formula is not None:
            text = _formula_text(formula)
            parts.append(name if text == name else f"{name} = {text}")
    return ", ".join(parts)


def definition_lines(position: Position) -> range:
    """The lines of the innermost function around a position, with its decorators."""
    spans = [
        range(
            min([node.lineno, *(d.lineno for d in node.decorator_list)]), (node.end_lineno or 0) + 1
        )
        for node in _nodes(position.file)
        if isinstance(node, ast.FunctionDef)
    ]
    return min((span for span in spans if position.line in span), key=len, default=range(0))


def _nodes(file: str) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        yield from ast.walk(ast.parse("".join(linecache.getlines(file))))


def _formula_text(formula: object) -> str:
    if isinstance(formula, float):
        return f"{formula:.6g}"
    if not callable(formula):
        return str(formula)
    code = getattr(formula, "__code__", None)
    body = _lambda_body(code) if code and code.co_name == "<lambda>" else None
    return body or f"{getattr(formula, '__name__', 'formula')}(...)"


def _lambda_body(code: CodeType) -> str | None:
    # Several lambdas may share a line: this one's instructions come from the parts of its body.
    spans = set(code.co_positions())
    for node in _nodes(code.co_filename):
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            parts = [part for part in ast.walk(node.body) if isinstance(part, ast.expr)]
            if spans & {(p.lineno, p.end_lineno, p.col_offset, p.end_col_offset) for p in parts}:
                return ast.unparse(node.body)
    return None
