"""Reads the gallery's source, to list its entries and to cut one out as a file of its own."""

from __future__ import annotations

import ast
import difflib
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

FOLDER = Path(str(import_module("dpverify.mechanisms").__file__)).parent
_EXPECTED = re.compile(r"^Expected: (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    module: str
    name: str
    summary: str
    expected: str  # the verdict

    @property
    def file(self) -> Path:
        return FOLDER / f"{self.module}.py"


def examples() -> list[Example]:
    return [
        Example(file.stem, node.name, docstring.partition("\n")[0], expected[1])
        for file in sorted(FOLDER.glob("*.py"))
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.FunctionDef)
        and (expected := _EXPECTED.search(docstring := ast.get_docstring(node) or ""))
    ]


def source_of(name: str) -> str:
    """The source of `entry`, `module.entry` or `module`. Raises LookupError."""
    listed = examples()
    named = [e for e in listed if name in (e.name, f"{e.module}.{e.name}")]
    if len(named) == 1:
        return _cut_out(named[0].file.read_text("utf-8"), named[0].name)
    if named:
        raise LookupError(f"name one of {', '.join(f'{e.module}.{e.name}' for e in named)}")
    if name in {example.module for example in listed}:
        return (FOLDER / f"{name}.py").read_text("utf-8")
    close = difflib.get_close_matches(name, {n for e in listed for n in (e.name, e.module)})
    advice = f"close to it: {', '.join(close)}" if close else "`dpverify examples` lists them"
    raise LookupError(f"the gallery has no entry {name!r}; {advice}")


def _cut_out(source: str, name: str) -> str:
    """The function, after the imports and definitions that it needs."""
    statements = ast.parse(source).body
    needed, kept = {name, "annotations"}, set[ast.stmt]()
    while added := {s for s in statements if s not in kept and _bound(s) & needed}:
        kept |= added
        needed |= {n.id for s in added for n in ast.walk(s) if isinstance(n, ast.Name)}
    lines, text, end = source.splitlines(keepends=True), "", 0
    for statement in statements:
        start, end = end, statement.end_lineno or 0  # with the comments and blank lines before it
        if statement in kept:
            text += "".join(lines[start:end])
    return text.lstrip("\n")


def _bound(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}
