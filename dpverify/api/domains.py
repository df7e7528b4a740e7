"""Domains: the values that a record can take."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Reals:
    """Finite floats between two ends, which are included. An end that is None is open."""

    lo: Any = None
    hi: Any = None
    nan: bool = False


# As the user writes it: `Reals`, a range, a list of values, bool, int, str, float, a dict of
# domains (a row), a tuple of domains (a vector), or a lambda over public parameters that gives one.
# Lambdas may stand at any depth, the ends of `Reals` included.
Domain: TypeAlias = (
    Reals | range | list[Any] | type | dict[Any, Any] | tuple[Any, ...] | Callable[..., Any]
)


def reals(lo: Any = None, hi: Any = None, nan: bool = False) -> Reals:
    """The finite floats from `lo` to `hi`, and NaN too if `nan`."""
    return Reals(lo, hi, nan)
