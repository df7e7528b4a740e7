"""What a parameter ranges over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, NewType

import numpy as np
import pytest
from numpy.typing import NDArray

import dpverify as dp
from dpverify.api.annotations import kind_of
from dpverify.api.decorator import mechanism_of
from dpverify.api.kinds import Other, RecordOf, Scalar, SequenceOf, TupleOf

BOOL, INT, FLOAT, NUMBER, STR = Scalar


@dataclass(frozen=True)
class Frozen:
    size: int
    cuts: "tuple[float, ...]"


@dataclass
class Mutable:
    size: int


@dataclass(frozen=True)
class Tree:
    children: "list[Tree]"


class Point(NamedTuple):
    x: float
    label: str


@pytest.mark.parametrize(
    ("annotation", "kind"),
    [
        (bool, BOOL),
        ("'int'", INT),
        (int | float, NUMBER),
        (Annotated[str, "note"], STR),
        (NewType("Age", int), INT),
        (np.int32, INT),
        (list[list[int]], SequenceOf(SequenceOf(INT, list), list)),
        (Sequence[float], SequenceOf(FLOAT, list)),
        (list, SequenceOf(NUMBER, list)),
        (tuple[int, str], TupleOf((INT, STR))),
        (np.ndarray, SequenceOf(FLOAT, np.ndarray)),
        (NDArray[np.int64], SequenceOf(INT, np.ndarray)),
        (Frozen, RecordOf(Frozen, (("size", INT), ("cuts", SequenceOf(FLOAT, tuple))))),
        (Point, RecordOf(Point, (("x", FLOAT), ("label", STR)))),
        (Tree, RecordOf(Tree, (("children", SequenceOf(Other(Tree), list)),))),
        (Mutable, Other(Mutable)),
        (int | None, Other(int | None)),
        ("Unknown", Other("Unknown")),
    ],
)
def test_annotations(annotation, kind):
    assert kind_of(annotation, [], {}) == kind


@pytest.mark.parametrize(
    ("default", "kind"),
    [
        (1, NUMBER),
        (True, BOOL),
        ("a", STR),
        ([1, 2.5], SequenceOf(NUMBER, list)),
        ((1, 2), SequenceOf(NUMBER, tuple)),
        ((1, "a"), TupleOf((NUMBER, STR))),
        (np.array([1, 2]), SequenceOf(INT, np.ndarray)),
        (np.eye(2), Other(np.ndarray)),
        (None, Other(type(None))),
    ],
)
def test_defaults(default, kind):
    assert kind_of(Any, [default], {}) == kind


def test_the_annotation_wins_then_the_default_then_the_examples():
    class Local(NamedTuple):
        k: int

    @dp.mechanism(private={"x": dp.within(1)}, examples=[{"c": "text", "b": False}])
    def release(x, c, epsilon, plan: "Local", a: float = 1, b=True):
        return x

    kinds = [parameter.kind for parameter in mechanism_of(release).public.values()]
    assert kinds == [STR, NUMBER, RecordOf(Local, (("k", INT),)), FLOAT, BOOL]
