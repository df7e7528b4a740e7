"""The numbers that beliefs take and give."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from dpverify.api.exactness import exact

Mass: TypeAlias = Any  # FLINT's rational, ten times as fast as `Fraction`, or an int
Chance: TypeAlias = tuple[Mass, Mass]  # at least, and at most

ZERO, ONE = fmpq(0), fmpq(1)
_LEGIBLE = 10**15


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Fraction, Any], bool]:
    return lambda self, other: compare(
        float(self) if isinstance(other, float) else Fraction(self), other
    )


class Probability(Fraction):
    """A fraction that meets a float as a float, so that one seventh equals `1 / 7`."""

    __slots__ = ()
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = Fraction.__hash__

    def __repr__(self) -> str:
        return str(Fraction(self) if self.denominator < _LEGIBLE else float(self))

    __str__ = __repr__

    def __round__(self, digits: int | None = None) -> Any:
        return round(float(self), digits)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)


class Bounds(NamedTuple):
    """The true value is between these."""

    lower: Probability
    upper: Probability


def probability(mass: Mass) -> Probability:
    return Probability(int(mass.numerator), int(mass.denominator))


def rational(number: Any) -> Mass:
    return fmpq(*exact(number).as_integer_ratio())


def meant(number: Any) -> Chance:
    """Bounds that hold both the float 0.1 and the one tenth that it stands for."""
    value = exact(number)
    return _meant_float(value) if type(value) is float else (rational(value),) * 2


@lru_cache(maxsize=4096)
def _meant_float(value: float) -> Chance:
    readings = [Fraction(value), Fraction(repr(value)), Fraction(value).limit_denominator(10**7)]
    readings = [reading for reading in readings if float(reading) == value]
    return rational(min(readings)), rational(max(readings))


def shares(weights: list[Chance]) -> list[Chance]:
    """Each weight as a share of their sum."""
    least, most = sum(low for low, _ in weights), sum(high for _, high in weights)
    return [
        (low / (low + most - high), high / (high + least - low)) if high else (ZERO, ZERO)
        for low, high in weights
    ]
