"""The IR: what every engine reads instead of Python.

Values are Python's own and are typed as dynamically, but nothing is ever changed in place: the
front end only accepts code where that makes no difference, and turns `out.append(x)` into
`out = APPEND(out, x)`. Expressions draw nothing and do not branch. They may raise, and their
arguments are evaluated from left to right. No variable is read before it is assigned.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dpverify.api.distributions import Distribution
from dpverify.lang.primitives import Primitive
from dpverify.position import Position

# "digest" is bytes and "hex" is a string of hex digits; both come from a hash.
PureKind: TypeAlias = Literal["bool", "int", "float", "str", "bytes", "hasher", "digest", "hex"]


@dataclass(frozen=True)
class Pure:
    """A function that proofs know nothing of, such as a hash or `str`.

    It has no effect, and never raises on arguments of the kinds that it accepts.
    """

    name: str  # equal names mean equal functions
    function: Callable[..., object]
    accepts: tuple[frozenset[PureKind], ...]
    returns: PureKind
    low: int | None = None  # the range of an integer result, ends included
    high: int | None = None


@dataclass(frozen=True, eq=False)
class Const:
    value: object


@dataclass(frozen=True, eq=False)
class Var:
    name: str  # a parameter's own name, else the source name (if any), "#" and a number


@dataclass(frozen=True, eq=False)
class Op:
    function: Primitive | Pure
    args: tuple[Expr, ...]


Expr: TypeAlias = Const | Var | Op


@dataclass(frozen=True, eq=False)
class Assign:
    target: str
    value: Expr
    position: Position


@dataclass(frozen=True, eq=False)
class Draw:
    """A call of a noise function, with its checks of the arguments and its way with lists."""

    target: str
    distribution: Distribution
    args: tuple[Expr, ...]
    position: Position
    sources: tuple[str, ...]  # each argument as the user wrote it


@dataclass(frozen=True, eq=False)
class If:
    condition: Expr  # always a bool
    then: Body
    otherwise: Body
    position: Position


@dataclass(frozen=True, eq=False)
class Loop:
    """Runs `body` with `index` = 0, 1, ...: `count` times, or until a `Leave` if that is None."""

    index: str  # never assigned, and not read after the loop
    count: Expr | None  # an int, evaluated once
    body: Body
    position: Position


@dataclass(frozen=True, eq=False)
class Scope:
    """What a `Leave` leaves: around a loop for `break`, inside it for `continue`, or a callee."""

    label: int
    body: Body
    position: Position


@dataclass(frozen=True, eq=False)
class Leave:
    label: int
    position: Position


@dataclass(frozen=True, eq=False)
class Return:
    value: Expr
    position: Position


@dataclass(frozen=True, eq=False)
class Raise:
    exception: type[Exception]  # its message depends on `args` alone
    args: tuple[Expr, ...]
    position: Position


Stmt: TypeAlias = Assign | Draw | If | Loop | Scope | Leave | Return | Raise
Body: TypeAlias = tuple[Stmt, ...]


@dataclass(frozen=True, eq=False)
class Program:
    """A function with its callees inlined. No path falls off the end of `body`."""

    parameters: tuple[str, ...]
    body: Body
    position: Position


class OutsideSubset(Exception):
    """An engine cannot give this code Python's meaning."""

    def __init__(self, position: Position, reason: str) -> None:
        super().__init__(position, reason)
        self.position = position
        self.reason = reason
