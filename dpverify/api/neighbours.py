"""Neighbour relations, as plain data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias

from dpverify.api.domains import Domain

# A number, or a lambda over public parameters.
Formula: TypeAlias = float | Callable[..., Any]
Bounds: TypeAlias = tuple[Formula | None, Formula | None] | Callable[..., Any]


class Norm(Enum):
    LINF = "linf"
    L1 = "l1"
    L2 = "l2"
    ONE_ENTRY = "one_entry"


@dataclass(frozen=True)
class Within:
    distance: Formula
    bounds: Bounds | None = None


@dataclass(frozen=True)
class Moves:
    """Lists of one length whose difference is at most `distance` in `norm`."""

    norm: Norm
    distance: Formula
    monotone: bool = False
    bounds: Bounds | None = None
    length: Formula | None = None


@dataclass(frozen=True)
class AddRemove:
    domain: Domain
    records: Formula = 1
    by: str | int | None = None


@dataclass(frozen=True)
class Replace:
    domain: Domain
    records: Formula = 1
    length: Formula | None = None


@dataclass(frozen=True)
class Local:
    domain: Domain


@dataclass(frozen=True)
class Pairs:
    source: Any  # a list of (a, b), or a Hypothesis strategy of them


Relation: TypeAlias = Within | Moves | AddRemove | Replace | Local | Pairs


# The decorator checks the arguments of these, so that a slip spoils one mechanism and not its file.


def _pair(bounds: Any) -> Any:
    return tuple(bounds) if isinstance(bounds, list) else bounds


def within(distance: Formula, *, bounds: Bounds | None = None) -> Within:
    """Numbers at most `distance` apart."""
    return Within(distance, _pair(bounds))


def linf(
    distance: Formula,
    monotone: bool = False,
    *,
    bounds: Bounds | None = None,
    length: Formula | None = None,
) -> Moves:
    """Lists of one length whose entries each move at most `distance`; if `monotone`, one way."""
    return Moves(Norm.LINF, distance, monotone, _pair(bounds), length)


def l1(distance: Formula, *, bounds: Bounds | None = None, length: Formula | None = None) -> Moves:
    """Lists of one length whose entries move at most `distance` in all."""
    return Moves(Norm.L1, distance, False, _pair(bounds), length)


def l2(distance: Formula, *, bounds: Bounds | None = None, length: Formula | None = None) -> Moves:
    """Lists of one length at a Euclidean distance of at most `distance`."""
    return Moves(Norm.L2, distance, False, _pair(bounds), length)


def one_entry(
    distance: Formula, *, bounds: Bounds | None = None, length: Formula | None = None
) -> Moves:
    """Lists of one length in which one entry moves at most `distance`."""
    return Moves(Norm.ONE_ENTRY, distance, False, _pair(bounds), length)


def add_remove(domain: Domain, records: Formula = 1, *, by: str | int | None = None) -> AddRemove:
    """Lists at most `records` insertions and removals apart.

    With `by`, one list lacks all the rows that have one value of that field.
    """
    return AddRemove(domain, records, by)


def replace(domain: Domain, records: Formula = 1, *, length: Formula | None = None) -> Replace:
    """Lists of one length that differ in at most `records` places."""
    return Replace(domain, records, length)


def local(domain: Domain) -> Local:
    """Any two values of the domain."""
    return Local(domain)


def pairs(source: Any) -> Pairs:
    """The pairs of a list of `(a, b)`, or those that a Hypothesis strategy can give."""
    return Pairs(source)
