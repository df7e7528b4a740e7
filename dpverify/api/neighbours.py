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
