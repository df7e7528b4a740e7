"""Puts recording stand-ins in the place of noise calls and generators, for one run at a time.

NumPy's are compiled and cannot be watched from outside, so each name that holds one is rebound.
"""

from __future__ import annotations

import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from dpverify.running.blame import users_modules
from dpverify.sample.recording.calls import FUNCTIONS, NUMPY, Reader
from dpverify.sample.recording.tape import Tape

_DEFAULT_RNG = np.random.default_rng
_GLOBAL_STATE = np.random.mtrand._rand  # which the functions of `numpy.random` draw from
_OFFERING = ("dpverify", "random", "numpy.random", "numpy.random.mtrand")
_SYSTEM = {"random": random.random, "getrandbits": random.getrandbits}


class _Generator:
    """Passes for a generator, and draws from one that the search has seeded."""

    def __init__(self, cls: type, attribute: Callable[[str], Any]) -> None:
        self._cls, self._attribute = cls, attribute

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._cls

    def __getattr__(self, name: str) -> Any:
        return self._attribute(name)


class StandIns:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._tape = Tape(0, False)
        self._rng = _DEFAULT_RNG(0)
        self._generator = _Generator(
            np.random.Generator, lambda name: self._method(self._rng, name)
        )
        self._functions: dict[int, Any] = {
            id(draw): partial(self._draw, draw, read) for draw, read in FUNCTIONS
        }
        self._functions[id(_DEFAULT_RNG)] = self._default_rng
        self._bindings = [
            (bind, value, stand_in)
            for bind, value in _names(function)
            if (stand_in := self.of(value)) is not value
        ]
        for name, seeded in _SYSTEM.items():
            bind = partial(setattr, random.SystemRandom, name)
            self._bindings.append((bind, vars(random.SystemRandom)[name], seeded))

    def of(self, value: Any) -> Any:
        """The stand-in for a noise call or a generator. Anything else stands for itself."""
        cls = type(value)
        if cls is np.random.Generator:
            return self._generator
        if cls is np.random.RandomState:
            return _Generator(cls, partial(self._method, _GLOBAL_STATE))
        if cls in (random.Random, random.SystemRandom):
            return _Generator(cls, partial(getattr, random))
        return self._functions.get(id(value), value)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Enter it outside any time limit, whose alarm could leave a stand-in in place."""
        for bind, _, stand_in in self._bindings:
            bind(stand_in)
        try:
            yield
        finally:
            # The function may have kept a stand-in, which must not repeat itself in real runs.
            self._tape, self._rng = Tape(0, False), _DEFAULT_RNG()
            for bind, value, _ in self._bindings:
                bind(value)

    def start_run(self, tape: Tape) -> None:
        """Call it once the global generators are seeded: those of the stand-ins follow them."""
        self._tape, self._rng = tape, _DEFAULT_RNG(random.getrandbits(64))

    def _draw(self, function: Callable[..., Any], read: Reader, /, *args: Any, **named: Any) -> Any:
        return self._tape.draw(function, read, *args, **named)

    def _default_rng(self, seed: Any = None) -> Any:
        return self._generator if seed is None or seed is self._generator else _DEFAULT_RNG(seed)

    def _method(self, generator: Any, name: str) -> Any:
        found = getattr(generator, name)
        return partial(self._draw, found, NUMPY[name]) if name in NUMPY else found


def _names(function: Callable[..., Any]) -> Iterator[tuple[Callable[[Any], None], Any]]:
    """The values that the user's code can name, each with a way to bind that name anew."""
    function = inspect.unwrap(function)
    spaces = [getattr(function, "__globals__", {}), *map(vars, users_modules().values())]
    cells = getattr(function, "__closure__", None) or ()
    values = [value for space in spaces for value in space.values()]
    for cell in cells:
        with suppress(ValueError):  # it is empty
            values.append(cell.cell_contents)
            yield partial(setattr, cell, "cell_contents"), cell.cell_contents
    # An object, such as a library's mechanism, may hold a generator of its own.
    for value in values:
        if not issubclass(type(value), type | ModuleType | FunctionType):
            with suppress(Exception):  # it has no such attribute, or a proxy's code runs for it
                spaces.append(object.__getattribute__(value, "__dict__"))
    spaces += [vars(sys.modules[name]) for name in _OFFERING]
    for space in {id(space): space for space in spaces if type(space) is dict}.values():
        for name, value in [*space.items()]:
            if space is not vars(random) or name != "_inst":
                yield partial(space.__setitem__, name), value
