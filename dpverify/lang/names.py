"""Python's rules for names: which scope holds each, and what it stands for."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import FunctionType
from typing import Any, cast

from dpverify.lang.builder import Builder
from dpverify.lang.ir import Const, Var
from dpverify.lang.shapes import Type
from dpverify.lang.source import Definition
from dpverify.lang.streams import NONE
from dpverify.lang.values import EXPRESSIONS, Range, Value, known
from dpverify.position import Position


@dataclass(frozen=True)
class Names:
    """What the text of one scope says of its names."""

    bindings: Mapping[str, int]  # of each local name, the number of places that bind it
    globals: frozenset[str] = frozenset()
    volatile: frozenset[str] = frozenset()  # may be rebound in the middle of an expression
    captured: frozenset[str] = frozenset()  # may be read after the function has returned


def own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes under `roots`, without the bodies of functions and comprehensions' targets."""
    pending = list(roots)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Definition | ast.AsyncFunctionDef):
            pending.append(node.args)
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, ast.ClassDef | ast.Name | ast.Constant):
            pending += ast.iter_child_nodes(node)


def bound_in(roots: Iterable[ast.AST]) -> Counter[str]:
    bound: Counter[str] = Counter()
    for node in own_nodes(roots):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                bound[name] += 1
            case ast.alias(name, other):
                bound[other or name.partition(".")[0]] += 1
            case ast.MatchMapping(rest=str(name)):
                bound[name] += 1
            case _ if isinstance(defined := getattr(node, "name", None), str):
                bound[defined] += 1  # a def, a class, `except ... as` or a pattern
    return bound


def body_of(definition: Definition) -> list[ast.stmt]:
    if isinstance(definition, ast.Lambda):
        return [ast.copy_location(ast.Return(definition.body), definition.body)]
    return definition.body


@lru_cache(maxsize=256)
def names_of(definition: Definition) -> Names:
    body = body_of(definition)
    bindings = bound_in(body)
    bindings.update(a.arg for a in ast.iter_child_nodes(definition.args) if isinstance(a, ast.arg))
    outer: set[str] = set()
    volatile: set[str] = set()
    captured: set[str] = set()
    for node in own_nodes(body):
        if isinstance(node, ast.Global):
            outer.update(node.names)
        if isinstance(node, ast.Global | ast.Nonlocal):
            for name in node.names:
                del bindings[name]
        if isinstance(node, Definition | ast.GeneratorExp):
            captured.update(inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
    for node in ast.walk(definition):
        if isinstance(node, ast.NamedExpr):
            volatile.add(node.target.id)
        elif isinstance(node, ast.Nonlocal):
            volatile.update(node.names)
    return Names(bindings, frozenset(outer), frozenset(volatile), frozenset(captured))


@dataclass
class Lowering:
    """What all the scopes of one program share."""

    builder: Builder
    inline: Callable[[Frame, Definition], Value]  # lowers a body whose parameters are bound
    depth: int = 0  # of calls
    _known: dict[int, tuple[object, Value]] = field(default_factory=dict)

    def known(self, value: object) -> Value:
        """Remembered, since a large constant takes long to look through."""
        if id(value) not in self._known:
            self._known[id(value)] = value, known(value)
        return self._known[id(value)][1]


class Frame:
    """One call of a function, or one comprehension."""

    def __init__(
        self, lowering: Lowering, function: FunctionType, names: Names, parent: Frame | None = None
    ) -> None:
        self.lowering, self.b = lowering, lowering.builder
        self.function = function  # the outermost, whose closure and module hold the free names
        self.names, self.parent = names, parent
        self.variables: dict[str, Var] = {}
        self.unreadable: dict[str, str] = {}  # parameters that are not plain data, and why
        self.returned: Callable[[Value], object] = lambda _: None
        self.exits: list[tuple[int, int]] = []  # of each loop, the labels of `break` and `continue`
        # (container, key) of each loop over a container: its type, and the loop's own names of it.
        self.walks: dict[tuple[str, str], tuple[Type, frozenset[str]]] = {}
        self._static: dict[str, Value] = {}

    def inner(self, names: Names) -> Frame:
        return Frame(self.lowering, self.function, names, self)

    def position(self, node: ast.stmt | ast.expr) -> Position:
        return Position(self.function.__code__.co_filename, node.lineno)

    def owner(self, name: str) -> Frame | None:
        if name.startswith("__") and not name.endswith("__"):
            self.b.refuse(f"inside a class, Python would rename `{name}`; give it another name")
        frame: Frame | None = self
        while frame is not None and name not in frame.names.bindings:
            frame = None if name in frame.names.globals else frame.parent
        return frame

    def variable(self, name: str) -> Var:
        if name not in self.variables:
            self.variables[name] = self.b.variable(name)
        return self.variables[name]

    def is_volatile(self, name: str) -> bool:
        owner = self.owner(name)
        return owner is not None and name in owner.names.volatile

    def is_bound_once(self, name: str) -> bool:
        return self.names.bindings[name] == 1 and name not in self.names.volatile

    def read(self, name: str) -> Value:
        owner = self.owner(name)
        if owner is None:
            return self.lowering.known(self._outside(name))
        if name in owner.unreadable:
            self.b.refuse(owner.unreadable[name])
        if name in owner._static:
            if name in owner.variables:
                self.b.touch(owner.variables[name])
            return owner._static[name]
        variable = owner.variable(name)
        return self.b.keep(variable) if name in owner.names.volatile else variable

    def _outside(self, name: str) -> object:
        function = self.function
        frame: Frame | None = self
        while frame is not None and name not in frame.names.globals:
            frame = frame.parent
        if frame is None and name in function.__code__.co_freevars:
            assert function.__closure__ is not None
            try:
                return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
            except ValueError:
                self.b.refuse(f"`{name}` has no value yet")
        for namespace in (function.__globals__, cast(Any, function).__builtins__):
            if name in namespace:
                return namespace[name]
        self.b.refuse(f"`{name}` is not defined")

    def writable(self, name: str) -> Frame:
        owner = self.owner(name)
        if owner is None:
            self.b.refuse(f"this changes `{name}`, which outlives the call")
        return owner

    def write(self, name: str, value: Value) -> None:
        owner = self.writable(name)
        variable, once = owner.variable(name), owner.is_bound_once(name)
        if once and not isinstance(value, (*EXPRESSIONS, Range)):
            # The variable only shows whether the name is bound yet.
            owner._static[name], value = value, NONE
        self.b.assign(variable, data := self.b.data(value))
        if once:
            self.b.origins[variable.name] = data

    def receive(self, name: str, value: Value) -> None:
        """Binds a parameter. Sharing the caller's variable lets a helper change its list."""
        once = self.is_bound_once(name)
        named = isinstance(value, Var) and not value.name.startswith("#")
        if once and (isinstance(value, Const) or (named and name not in self.names.captured)):
            self._static[name] = value
        else:
            self.write(name, value)
