"""Imports a file as pytest imports a test, and finds its mechanisms. Call it in a worker."""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from dpverify.api.decorator import mechanism_of
from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.running.blame import STANDARD_LIBRARY, is_users_file

MAX_FILE_BYTES = 10_000_000
SOURCES: dict[str, bytes] = {}  # each of the user's files that has been imported, as it was then
_cached_code = SourceFileLoader.get_code


def import_name(file: Path) -> tuple[Path, str]:
    """The folder above the file's outermost package, and the file's dotted name from there."""
    parts = [] if file.stem == "__init__" else [file.stem]
    root = file.parent
    while (root / "__init__.py").exists() and root.name.isidentifier():
        parts.insert(0, root.name)
        root = root.parent
    return root, ".".join(parts) or file.stem


def import_file(file: Path) -> ModuleType:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise MechanismError(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
    root, name = import_name(file)
    SourceFileLoader.get_code = _fresh_code  # type: ignore[method-assign, assignment]
    sys.path[:] = [str(root), *sys.path, os.getcwd()]
    importlib.invalidate_caches()
    module = importlib.import_module(name) if _leads_to(name, file) else _import_aside(file, name)
    # A `secrets.py` beside the file must not stand in for the one that the engines will import.
    sys.path.insert(0, str(STANDARD_LIBRARY))
    return module


def _fresh_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    """Python reuses bytecode after an edit that keeps a file's size and second. We must not."""
    if is_users_file(self.path):
        SOURCES[self.path] = self.get_data(self.path)
        return self.source_to_code(SOURCES[self.path], self.path)
    return _cached_code(self, fullname)


def _leads_to(name: str, file: Path) -> bool:
    if "." in file.stem or name in sys.stdlib_module_names or name == "__main__":
        return False
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not name.startswith(f"{error.name}.") and error.name != name:
            raise  # from the package's own `__init__.py`
        return False
    return spec is not None and spec.has_location and file.samefile(str(spec.origin))


def _import_aside(file: Path, name: str) -> ModuleType:
    """Imports a file whose name is taken, such as `random.py`, or is not a module's."""
    spec = importlib.util.spec_from_file_location(f"_checked_{name.replace('.', '_')}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def mechanisms_in(module: ModuleType) -> list[Mechanism]:
    """The mechanisms that the module makes, each named by the first expression that reaches it."""
    made: dict[int, Mechanism] = {}
    for name, value in members(module):
        if (mechanism := mechanism_of(value)) and not _is_imported(value, module):
            made.setdefault(
                id(value), dataclasses.replace(mechanism, name=name, origin=module.__file__)
            )
    return list(made.values())


def mechanism_named(module: ModuleType, name: str) -> Mechanism:
    mechanism = mechanism_of(dict(members(module)).get(name))
    if mechanism is None:
        others = ", ".join(other.name for other in mechanisms_in(module)) or "none"
        raise MechanismError(f"no mechanism named {name!r}; the file has: {others}")
    return dataclasses.replace(mechanism, name=name, origin=module.__file__)


def members(module: ModuleType) -> Iterator[tuple[str, object]]:
    """The module's globals, then what its own classes, lists and dicts hold."""
    names = list(vars(module).items())
    yield from names
    for name, value in names:
        if isinstance(value, type) and value.__module__ == module.__name__:
            for key, item in vars(value).items():
                yield f"{name}.{key}", item.__func__ if isinstance(item, staticmethod) else item
        elif type(value) in (list, tuple, dict) and not name.startswith("__"):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}[{key!r}]", item) for key, item in items if callable(item))


def _is_imported(value: object, module: ModuleType) -> bool:
    home = sys.modules.get(getattr(value, "__module__", ""), module)
    return home is not module and any(item is value for _, item in members(home))
