"""Nodes that only the front end sees. `finish` turns each into plain IR, or refuses it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from dpverify.lang.ir import Assign, Expr, Op
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import Shape


@dataclass(frozen=True, eq=False)
class Mutate(Assign):
    """Python changes in place an object that lies `depth` levels down in `target`."""

    depth: int
    added: Expr | None  # a sequence of the values that go into that object
    spared: frozenset[str] = frozenset()  # other names of it whose reads stay right
    # Of `+=` and its kin, which only change a list or dict: the left and right operands.
    operands: tuple[Expr, Expr] | None = None

    def innermost(self) -> tuple[list[Op], Op]:
        """The SET_ITEMs that lead down to the object, and the operation on it."""
        path = []
        value = self.value
        for _ in range(self.depth):
            assert isinstance(value, Op)
            path.append(value)
            value = value.args[2]
        assert isinstance(value, Op)
        return path, value

    def extended(self) -> Expr:
        """The value if this is `+=` on a list, which takes any iterable."""
        path, operation = self.innermost()
        value = Op(P.ADD, (operation.args[0], Op(P.TO_LIST, operation.args[1:])))
        for step in reversed(path):
            value = Op(P.SET_ITEM, (*step.args[:2], value))
        return value


@dataclass(frozen=True, eq=False)
class Part(Assign):
    """One item of an unpacking. `siblings` hold all its items."""

    siblings: frozenset[str]


@dataclass(frozen=True, eq=False)
class Require(Assign):
    """What follows is right if the shape of `value`, which raises nothing, `holds`.

    Where that is not certain, `probe` is evaluated to raise what Python would. If there is none,
    the code is refused.
    """

    holds: Callable[[Shape], bool]
    reason: str
    probe: Expr | None


@dataclass(frozen=True, eq=False)
class Indexable(Op):
    """A TO_LIST that a sequence can do without."""


@dataclass(frozen=True, eq=False)
class Same(Op):
    """The EQ of `count` and `index`, for which a NaN equals itself."""


@dataclass(frozen=True, eq=False)
class Copy(Op):
    """A new object with the same contents. In the IR, that is its argument."""
