"""Outcomes in columns: the form in which samplers hand them to the search.

An outcome splits into a template and numbers. The template is the outcome with every bool, int
and float replaced by a `Slot`; the numbers fill the slots from left to right. Templates can be
hashed, and two outcomes look the same to a caller just when templates and numbers are the same.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any, Protocol, TypeAlias

from numpy.random import Generator
from numpy.typing import NDArray


class Slot(Enum):
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"


@dataclass(frozen=True)
class Literal:
    """A value with no numbers to take out, such as None or a string, held as its `repr`."""

    text: str


@dataclass(frozen=True)
class Container:
    """A "list", "tuple" or "dict" (key, value, key, value, ...), or another type by its name."""

    type: str
    items: tuple[Template, ...]


@dataclass(frozen=True)
class Raised:
    type: str
    message: str


Template: TypeAlias = Slot | Literal | Container | Raised


@dataclass(frozen=True)
class Block:
    """`count` outcomes that share a template. Several blocks may have the same one."""

    template: Template
    count: int
    # One a slot: an array of `count` values, or one Python number that stands for them all.
    columns: tuple[NDArray[Any] | bool | int | float, ...]


class Sampler(Protocol):
    def sample(self, arguments: dict[str, Any], count: int, rng: Generator) -> list[Block]:
        """The outcomes of `count` independent runs, in no particular order."""


@dataclass(frozen=True)
class Box:
    """The outcomes with this template whose every number is in its range, ends included."""

    template: Template
    ranges: tuple[tuple[float, float], ...]  # one a slot; False is 0 and True is 1
