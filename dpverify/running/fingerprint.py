"""A digest of all that a mechanism can see: source files, constants, closures and defaults."""

from __future__ import annotations

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from dpverify.api.mechanism import Mechanism
from dpverify.running.blame import is_users_file
from dpverify.running.loading import SOURCES

_BOOKKEEPING = {"_abc_impl"}


def fingerprint(mechanism: Mechanism) -> str | None:
    """None if the mechanism can see something that has no digest, such as an open file."""
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump((sorted(SOURCES.items()), mechanism))
    except Exception:
        return None
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickle walks data well, but takes code by its name. This describes code by its content."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._seen: dict[int, tuple[int, object]] = {}

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is str:
            # Pickle would also record which equal strings are one object, and that varies.
            return obj.encode(errors="surrogatepass")
        if type(obj) in (int, float, tuple, list, dict):
            return None
        if id(obj) in self._seen:
            return ("seen", self._seen[id(obj)][0])
        description = _description(obj)
        if description is not None:
            self._seen[id(obj)] = len(self._seen), obj
        return description


def _description(obj: Any) -> tuple[Any, ...] | None:
    if obj is os.environ or obj is os.getenv:
        return ("environment", sorted(os.environ.items()))
    match obj:
        case FunctionType():
            return _function(obj)
        case CodeType():
            return ("code", obj.co_code, obj.co_consts, obj.co_names)
        case ModuleType():
            return ("module", obj.__name__, _members(obj) if _is_users(obj) else None)
        case type():
            own = _is_users(sys.modules.get(obj.__module__))
            return (
                "class",
                obj.__module__,
                obj.__qualname__,
                own and (obj.__bases__, _members(obj)),
            )
        case set() | frozenset() if all(type(item) is str for item in obj):
            return (type(obj), sorted(obj))  # their order changes from run to run
        case MappingProxyType():
            return ("mapping", dict(obj))
        case property():
            return ("property", obj.fget)
    if callable(obj) or isinstance(obj, classmethod):
        # `functools.cache` and its kin, which pickle would take by name.
        wrapped = getattr(obj, "__wrapped__", None)
        if wrapped is not None and not inspect.ismethod(obj):
            return (type(obj), wrapped, getattr(obj, "__dict__", None))
    return ("slot", obj.__name__) if inspect.ismemberdescriptor(obj) else None


def _function(function: FunctionType) -> tuple[Any, ...]:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    name = (function.__module__, function.__qualname__)
    if not is_users_file(function.__code__.co_filename):
        return (*name, cells)
    names = sorted(set(_names(function.__code__)))
    seen = {name: function.__globals__[name] for name in names if name in function.__globals__}
    return (
        *name,
        function.__code__,
        cells,
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
        {name: _reached(value, names) for name, value in seen.items()},
        [_description(os.environ)] if {"environ", "getenv"} & set(names) else [],
    )


def _reached(value: Any, names: list[str]) -> Any:
    """Of a library's module, what the code names; that may have been set from outside."""
    if isinstance(value, ModuleType) and not _is_users(value):
        members = vars(value)
        return value, [members[n] for n in names if type(members.get(n)) in (int, float, str, bool)]
    return value


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _members(owner: object) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(owner).items()
        if name not in _BOOKKEEPING and (not name.startswith("__") or inspect.isfunction(value))
    }


def _is_users(module: ModuleType | None) -> bool:
    """A package with no `__init__.py` has folders in place of a file."""
    places = [vars(module).get("__file__"), *vars(module).get("__path__", ())] if module else []
    return any(isinstance(place, str) and is_users_file(place) for place in places)
