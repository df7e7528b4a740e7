"""Turns the targets of a command into the files to import."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from dpverify.errors import MechanismError
from dpverify.running.loading import MAX_FILE_BYTES

_SKIPPED_FOLDERS = {"__pycache__", "build", "dist", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class Target:
    path: Path  # absolute
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> Target:
        """Reads `FILE`, `FOLDER` or `FILE::NAME`."""
        path, _, name = text.partition("::")
        return cls(Path(os.path.abspath(path)), name or None)

    def files(self, exclude: Sequence[str] = (), decorator: str = "mechanism") -> list[Path]:
        """The file itself, or those in the folder that may use `dp.<decorator>`.

        `exclude` holds patterns of absolute paths, for files and folders below a folder.
        """
        if self.path.is_dir():
            return declaring(list(_python_files(self.path, exclude)), decorator)
        if not self.path.exists():
            raise MechanismError("no such file or folder")
        if self.path.suffix != ".py":
            raise MechanismError("not a Python file: a target is FILE.py, FILE.py::NAME or FOLDER")
        return [self.path]


def _python_files(folder: Path, exclude: Sequence[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or any(fnmatch(str(path), glob) for glob in exclude):
            continue
        if path.suffix == ".py" and path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not _is_skipped(path):
            yield from _python_files(path, exclude)


def _is_skipped(folder: Path) -> bool:
    if folder.name in _SKIPPED_FOLDERS:
        return not (folder / "__init__.py").exists()
    return any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)


def declaring(files: Sequence[Path], decorator: str = "mechanism") -> list[Path]:
    """The files that use the decorator, or a wrapper or factory of it from one of the others."""
    sources = {file: file.read_bytes() for file in files}
    makers = {decorator}
    found: set[Path] = set()
    while True:
        known = len(makers)
        mention = re.compile(rb"\b(%b)\b" % "|".join(makers).encode())
        for file, source in sources.items():
            if mention.search(source) and _uses(source, makers):
                found.add(file)
        if len(makers) == known:
            return [file for file in files if file in found]


def _uses(source: bytes, makers: set[str]) -> bool:
    """Whether the module uses one of `makers`, to which it adds those that it defines."""
    if len(source) > MAX_FILE_BYTES:
        return True  # importing it is refused
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True  # importing it says what is wrong, and runs nothing
    imported = [
        alias
        for node in ast.walk(module)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    owners = {(alias.asname or alias.name).partition(".")[0] for alias in imported}
    names = {alias.asname or alias.name for alias in imported if alias.name in makers}
    if "*" in owners:
        names |= makers

    def mentions(*nodes: ast.AST) -> bool:
        return any(
            (isinstance(part, ast.Name) and part.id in names)
            or (isinstance(part, ast.Attribute) and part.attr in makers and _root(part) in owners)
            for node in nodes
            for part in ast.walk(node)
        )

    for statement in module.body:
        match statement:
            case ast.FunctionDef(name=name, body=body) if mentions(*body):
                names.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if mentions(value):
                names.add(name)
    makers |= names
    return mentions(module)


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
