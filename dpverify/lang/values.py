"""What an expression stands for while it is being lowered.

It is an expression of the IR, or one of the things below, which the IR cannot hold and which
lowering must therefore use up.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dpverify.lang import limits
from dpverify.lang.constants import is_plain
from dpverify.lang.ir import Const, Expr, Op, Var


@dataclass(frozen=True, eq=False)
class Known:
    """An object that is not plain data, such as a module or a function."""

    value: object


@dataclass(frozen=True, eq=False)
class Function:
    """A nested function or lambda, or a method with its receiver."""

    call: Callable[[Arguments], Value]


@dataclass(frozen=True, eq=False)
class Range:
    start: Expr
    stop: Expr
    step: Expr


@dataclass(frozen=True, eq=False)
class Record:
    """A frozen dataclass or named tuple that the code builds."""

    cls: type
    fields: Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class Members:
    """A set, kept as a list without repeats."""

    items: Var | Const


@dataclass(frozen=True, eq=False)
class Table:
    """Items that can be fetched in any order, with no effect."""

    count: Expr  # if negative, there are none
    item: Callable[[Expr], Value]
    watched: tuple[Expr, ...] = ()  # the lists and dicts behind it, which must not change
    signed: bool = False  # whether the count can be negative


@dataclass(eq=False)
class Stream:
    """An iterator. Each of its steps is lowered where it is consumed, which may happen once."""

    source: Table | Callable[[Callable[[Value], None]], None]
    loops: tuple[str, ...]  # those around the place that made it
    reversible: bool = False
    consumed: bool = False


@dataclass(eq=False)
class View(Stream):
    """The keys, values or items of a dict."""

    searched: Expr | None = None  # what `in` looks through


Value: TypeAlias = Expr | Known | Function | Range | Record | Members | Stream
EXPRESSIONS = (Const, Var, Op)


@dataclass(frozen=True)
class Arguments:
    positional: Sequence[Value]
    keywords: Mapping[str, Value] = field(default_factory=dict)
    sources: Mapping[int | str, str] = field(default_factory=dict)  # as the user wrote each


def known(value: object) -> Value:
    if type(value) in (set, frozenset):
        assert isinstance(value, set | frozenset)
        atoms = bool, int, float, str, bytes, type(None)
        if len(value) <= limits.CONSTANT_VALUES and all(type(item) in atoms for item in value):
            return Members(Const(tuple(sorted(value, key=repr))))
    return Const(value) if is_plain(value) else Known(value)


def name_of(value: object) -> str:
    """A function, class or module as the user would write it."""
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    if not isinstance(name, str):
        return f"a value of type `{type(value).__name__}`"
    module = getattr(value, "__module__", None)
    return f"`{name}`" if module in (None, "builtins") else f"`{module}.{name}`"
