"""Noise that tells what is added to it: `total + laplace(0, b)` has its centre outside the call."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_UFUNCS = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.true_divide: operator.truediv,
}


@dataclass(frozen=True)
class Source:
    # Takes a centre, a scale and their noisy sum, and gives the value to go on with.
    note: Callable[[Any, Any, Any], Any]
    scale: Any


def marked(noise: Any, source: Source) -> Any:
    """The same value, of a subclass that reports to `source`; or as it is, if there is none."""
    cls = _Float if isinstance(noise, float) else _Int if type(noise) is int else None
    if cls is None and not (type(noise) is np.ndarray and noise.dtype.kind in "if"):
        return noise
    bare = cls(noise) if cls else noise.view(_Array)
    bare.source = source
    return bare


def _plain(value: Any) -> Any:
    if isinstance(value, _Array):
        return value.view(np.ndarray)
    return value.real if isinstance(value, _Float | _Int) else value


def _applied(operate: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    result = operate(_plain(left), _plain(right))
    noise, other = (left, right) if getattr(left, "source", None) else (right, left)
    source = getattr(noise, "source", None)
    if source is None:
        return result
    if operate in (operator.add, operator.sub):
        if isinstance(other, _Bare):  # as Laplace noise is made from two exponentials
            return marked(result, source)
        is_shared = np.size(noise) < np.size(other)  # so it hides no difference between entries
        return source.note(other, 0.0 if is_shared else source.scale, result)
    if isinstance(other, _Bare) or (operate is operator.truediv and noise is right):
        return result
    return marked(result, replace(source, scale=np.abs(operate(source.scale, other))))


def _operator(operate: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    if reflected:
        return lambda self, other: _applied(operate, other, self)
    return lambda self, other: _applied(operate, self, other)


class _Bare:
    source: Source | None = None  # None in what NumPy derives from an array, such as a copy

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, True)
    __truediv__ = _operator(operator.truediv)

    def __neg__(self) -> Any:
        return _applied(operator.mul, self, -1)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        out = options.get("out", ())
        if method != "__call__" or ufunc not in _UFUNCS or options.keys() - {"out"}:
            options |= {"out": tuple(map(_plain, out))} if out else {}
            return getattr(ufunc, method)(*map(_plain, inputs), **options)
        result = _applied(_UFUNCS[ufunc], *inputs)
        if out:
            np.copyto(_plain(out[0]), _plain(result))
        return _plain(out[0]) if out else result


class _Float(_Bare, float):
    pass


class _Int(_Bare, int):
    pass


class _Array(_Bare, np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        part = self.view(np.ndarray)[index]
        is_known = self.source and not np.ndim(self.source.scale)
        return marked(part, self.source) if self.source and is_known else part
