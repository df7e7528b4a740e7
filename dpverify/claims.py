"""A mechanism's claim in words, as it was declared."""

from __future__ import annotations

import ast
import linecache
from types import CodeType

from dpverify.api.mechanism import Mechanism


def claim_text(mechanism: Mechanism) -> str:
    """Such as "epsilon", "epsilon = 2 * k" or "epsilon = 1, delta = 1e-06"."""
    parts = []
    for name in ("epsilon", "delta", "rho"):
        formula = getattr(mechanism, name)
        if formula is not None:
            text = _formula_text(formula)
            parts.append(name if text == name else f"{name} = {text}")
    return ", ".join(parts)


def _formula_text(formula: object) -> str:
    if isinstance(formula, float):
        return f"{formula:.6g}"
    if not callable(formula):
        return str(formula)
    code = getattr(formula, "__code__", None)
    body = _lambda_body(code) if code and code.co_name == "<lambda>" else None
    return body or f"{getattr(formula, '__name__', 'formula')}(...)"


def _lambda_body(code: CodeType) -> str | None:
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    # Several lambdas may share a line: this one's instructions come from the parts of its body.
    spans = set(code.co_positions())
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            parts = [part for part in ast.walk(node.body) if isinstance(part, ast.expr)]
            if spans & {(p.lineno, p.end_lineno, p.col_offset, p.end_col_offset) for p in parts}:
                return ast.unparse(node.body)
    return None
