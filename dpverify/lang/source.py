"""Finds the syntax tree of a function, and checks that it compiles to the code that runs."""

from __future__ import annotations
import __future__

import ast
import dis
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from dpverify.lang import limits
from dpverify.lang.ir import OutsideSubset
from dpverify.position import Position

Definition = ast.FunctionDef | ast.Lambda


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    position = Position(code.co_filename, code.co_firstlineno)
    # Python takes time exponential in this depth to compare two code objects.
    level = [code]
    for _ in range(limits.CODE_NESTING + 1):
        level = [child for parent in level for child in _children(parent)]
    if level:
        reason = f"functions and comprehensions are nested more than {limits.CODE_NESTING} deep"
        raise OutsideSubset(position, reason)
    for _ in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if len(text) > limits.SOURCE_CHARACTERS:
            reason = f"the file has more than {limits.SOURCE_CHARACTERS:,} characters"
            raise OutsideSubset(position, reason)
        found = _find(code, text)
        if isinstance(found, ast.AsyncFunctionDef) or code.co_flags & inspect.CO_COROUTINE:
            raise OutsideSubset(position, f"`{code.co_name}` is an async function")
        if found is not None:
            return found
        linecache.checkcache(code.co_filename)  # the cache may hold an older text than the code
    if not text:
        raise OutsideSubset(position, f"the source of `{code.co_name}` cannot be found")
    reason = f"the source of `{code.co_name}` is not the code that runs: it was edited or rewritten"
    raise OutsideSubset(position, reason)


@lru_cache(maxsize=256)
def _find(code: CodeType, text: str) -> Definition | ast.AsyncFunctionDef | None:
    try:
        module = _parse(text)
    except (SyntaxError, ValueError, MemoryError):
        return None
    line = code.co_firstlineno
    flags = code.co_flags & __future__.annotations.compiler_flag
    around = [top for top in module.body if _first_line(top) <= line <= (top.end_lineno or line)]
    candidates = [
        node
        for top in around
        for node in ast.walk(top)
        if isinstance(node, Definition | ast.AsyncFunctionDef)
        and _first_line(node) == line
        and getattr(node, "name", "<lambda>") == code.co_name
    ]
    # A notebook compiles each statement of a cell by itself, which can give other instructions.
    for statements in (module.body, *([top] for top in around)):
        for parent in _parents(code, _compile(tuple(statements), flags)):
            if len(candidates) == 1:
                return candidates[0]
            spans = [step.positions for step in dis.get_instructions(parent) if step.argval == code]
            for node in candidates:
                if (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset) in spans:
                    return node
    return None


@lru_cache(maxsize=16)
def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


@lru_cache(maxsize=16)
def _compile(statements: tuple[ast.stmt, ...], flags: int) -> CodeType | None:
    module = ast.Module(list(statements), [])
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled: CodeType = compile(module, "<source>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    return compiled


def _parents(code: CodeType, root: CodeType | None) -> Iterator[CodeType]:
    """The code objects under `root` that define one equal to `code`."""
    pending = [root] if root else []
    while pending:
        parent = pending.pop()
        children = _children(parent)
        if code in children:
            yield parent
        pending += children


def _children(code: CodeType) -> list[CodeType]:
    return [child for child in code.co_consts if isinstance(child, CodeType)]


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
