"""The two calls of the API that draw nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def clamp(x: Any, lo: Any, hi: Any) -> Any:
    """`x` moved into [lo, hi]. NaN becomes `lo`."""
    if not x >= lo:
        return lo
    return hi if x > hi else x


def argmax(values: Sequence[Any]) -> int:
    """The position of the largest value; of equal ones, the first."""
    if len(values) == 0:
        raise ValueError("argmax of an empty sequence")
    return max(range(len(values)), key=values.__getitem__)
