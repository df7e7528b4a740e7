"""What a parameter ranges over, as read from its annotation or default."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias


class Scalar(Enum):
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    NUMBER = "number"  # not annotated: any finite real, unless the code needs an integer
    STR = "str"


@dataclass(frozen=True)
class SequenceOf:
    """A list, tuple or NumPy array of any length."""

    item: Kind
    container: type


@dataclass(frozen=True)
class TupleOf:
    items: tuple[Kind, ...]


@dataclass(frozen=True)
class RecordOf:
    """A frozen dataclass or a named tuple."""

    cls: type
    fields: tuple[tuple[str, Kind], ...]


@dataclass(frozen=True)
class Other:
    """Any other type. A public parameter of this kind is pinned to its default."""

    annotation: object


Kind: TypeAlias = Scalar | SequenceOf | TupleOf | RecordOf | Other
