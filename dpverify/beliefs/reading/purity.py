"""What a function outside the subset may use, because it has no effects and no hidden state."""

from __future__ import annotations

import collections
import dataclasses
import enum
import inspect
import operator
import reprlib
import sys
from enum import Enum
from types import FunctionType
from typing import Any

from dpverify.api.arithmetic import argmax, clamp
from dpverify.lang.constants import fields_of

# These cannot tell a stand-in from a number.
BLIND = (
    *(argmax, clamp),
    *(abs, all, any, bool, chr, dict, divmod, enumerate, filter, format, frozenset, iter, len),
    *(list, map, max, min, next, ord, pow, range, repr, reversed, round, set, sorted, str, sum),
    *(tuple, zip, bin, hex, operator.lt, operator.gt, operator.ge, inspect.Parameter.empty),
)
PURE = (bytes, bytearray, complex, float, int, isinstance, oct, slice, type)
PURE_MODULES = {
    *("base64", "binascii", "bisect", "blake2", "calendar", "cmath", "collections", "datetime"),
    *("decimal", "fractions", "functools", "hashlib", "heapq", "itertools", "json", "math"),
    *("operator", "re", "statistics", "string", "struct", "unicodedata", "zlib"),
}
LIBRARIES = {*sys.stdlib_module_names, *PURE_MODULES, "numpy", "pandas", "scipy"}
IMMUTABLE_MODULES = ("datetime", "decimal", "fractions", "re")
IMPURE_NAMES = {"now", "today", "utcnow", "samples", "getcontext", "setcontext", "kde_random"}
ATOMS = (bool, int, float, complex, str, bytes, type(None), range)
# Where the methods come from that `dataclass`, `namedtuple` and `Enum` write.
_GENERATED = ("<string>", *(each.__file__ for each in (collections, dataclasses, enum, reprlib)))


def package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).lstrip("_").partition(".")[0]


def is_bare(cls: Any) -> bool:
    """Whether it is an enum, record or exception that brings no code of its own."""
    if not (issubclass(cls, Enum | Exception) or fields_of(cls) is not None):
        return False
    members = [
        getattr(member, "__func__", member)
        for base in cls.__mro__
        if base.__module__ not in ("builtins", "enum")
        for member in vars(base).values()
    ]
    return not any(
        isinstance(each, property)
        or (isinstance(each, FunctionType) and each.__code__.co_filename not in _GENERATED)
        for each in members
    )
