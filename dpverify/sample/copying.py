"""Copies a call's arguments, so that a function that changes them starts each run afresh."""

from __future__ import annotations

import io
import pickle
import random
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

# A copied generator would repeat its numbers, and code is no part of the data.
_SHARED = (
    random.Random,
    np.random.Generator,
    np.random.RandomState,
    type,
    FunctionType,
    ModuleType,
)
_CHANGEABLE: tuple[Any, ...] = (None, object.__hash__)  # the `__hash__` of such a class


def copier(value: Any, is_private: bool) -> Callable[[], Any] | None:
    """None for what is passed as it is: constants, and public objects, which may hold state."""
    cls = type(value)
    if cls in (list, tuple, dict):
        items = value.values() if cls is dict else value
        copiers = [copier(item, is_private) for item in items]
        if not any(copiers):
            return None if cls is tuple else value.copy
        makers = [c or partial(_same, item) for c, item in zip(copiers, items, strict=True)]
        if cls is dict:
            return lambda: {key: make() for key, make in zip(value, makers, strict=True)}
        return lambda: cls([make() for make in makers])
    if is_private and isinstance(value, np.ndarray) and value.dtype == object:
        # Entry by entry, since one row may stand in several places.
        entries = copier([*value.flat], is_private)
        return entries and (lambda: np.fromiter(entries(), object).reshape(value.shape))
    if isinstance(value, np.ndarray | set | bytearray) or cls.__name__ in ("DataFrame", "Series"):
        copy: Callable[[], Any] = getattr(value, "copy", None) or value.clone
        return copy
    is_constant = value is None or cls.__hash__ not in _CHANGEABLE
    return _unpickler(value) if is_private and not is_constant else None


def _same(value: Any) -> Any:
    return value


def _unpickler(value: Any) -> Callable[[], Any] | None:
    """Unlike `deepcopy`, pickling can be told what to share, and walks the value only once."""
    shared: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if not isinstance(part, _SHARED):
                return None
            shared.append(part)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return shared[place]

    def copy() -> Any:
        return Unpickler(io.BytesIO(pickled.getvalue())).load()

    pickled = io.BytesIO()
    try:
        Pickler(pickled).dump(value)
        copy()
    except Exception:  # such as a connection to a database
        return None
    return copy
