"""A function that has no IR runs as itself: as a copy that can reach only what is known to be pure.

This needs no source. In the copy, the noise calls fork the run and nothing is shared with the
caller's module, so it gives the same answer tomorrow.
"""

from __future__ import annotations

import builtins
import copy
import dis
import inspect
import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

from dpverify.api.noise import DRAWS
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import plain_number
from dpverify.beliefs.reading import purity
from dpverify.beliefs.reading.containers import SETS, Range
from dpverify.beliefs.reading.draws import FORKS
from dpverify.beliefs.reading.run import CURRENT
from dpverify.beliefs.reading.stand_ins import apply, settled
from dpverify.lang.constants import fields_of
from dpverify.lang.values import name_of
from dpverify.position import Position

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_OUTER = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR")


class Copy:
    """Raises `QueryError` if the function might read or change anything but its arguments."""

    def __init__(
        self, function: Any, keywords: dict[str, Any], position: Position | None, plain: bool
    ) -> None:
        self._position = position
        self._plain = plain  # whether the copy is to see plain numbers only
        self._functions: dict[FunctionType, FunctionType] = {}
        self._changeable: list[Any] = []
        self._before: list[Any] = []
        self.inspects: QueryError | None = None  # why it cannot be given stand-ins
        self.uses_fsum = False
        self.function: Callable[..., Any] = self.of(function)
        self.keywords: dict[str, Any] = {name: self.of(value) for name, value in keywords.items()}

    def check_unchanged(self) -> None:
        if self._changeable != self._before:
            reason = "the function changes a list, dict or set that outlives the call"
            raise QueryError(reason)

    def of(self, value: Any, attributes: bool = False) -> Any:
        """What the copy gets in place of `value`. `attributes`: whether it takes one of those."""
        value = plain_number(value)
        cls: Any = type(value)
        if not self._plain and (value is range or cls is range):
            return Range if value is range else Range(value.start, value.stop, value.step)
        if cls in purity.ATOMS or cls.__module__ in purity.IMMUTABLE_MODULES:
            return value
        if any(value is each for each in purity.BLIND):
            return value
        if cls is FunctionType and value in DRAWS:
            return self._draw(value)
        if cls is FunctionType and purity.package(value) not in purity.LIBRARIES:
            return self._functions.get(value) or self._function(value)
        if cls is partial:
            return partial(self.of(value.func), *self.of(value.args), **self.of(value.keywords))
        kind: Any = cls if self._plain else SETS.get(cls, cls)
        if cls in (tuple, frozenset):
            return kind(map(self.of, value))
        if cls in (list, set, dict, Counter, OrderedDict):
            if isinstance(value, dict):
                made = kind({key: self.of(item) for key, item in value.items()})
            else:
                made = kind(map(self.of, value))
            self._changeable.append(made)
            self._before.append(copy.copy(made))
            return made
        if purity.is_bare(value if isinstance(value, type) else cls):
            if not isinstance(value, type | Enum):
                self.of(tuple(getattr(value, name) for name in fields_of(cls) or ()))
            return copy.deepcopy(value)
        return self._library(value, attributes)

    def _library(self, value: Any, attributes: bool) -> Any:
        is_math = getattr(value, "__module__", None) == "math"
        self.uses_fsum |= value is math.fsum
        if is_math or ((value is int or value is float) and not attributes):
            return value if self._plain else partial(_call_numeric, value)
        is_code = isinstance(value, type | FunctionType) or inspect.isbuiltin(value)
        if is_code and (value in purity.PURE or purity.package(value) in purity.PURE_MODULES):
            self._inspects(f"it uses {name_of(value)}")
            return value
        packages = {purity.package(value), purity.package(getattr(value, "__self__", None))}
        hint = "; use the noise calls of dpverify" if packages & {"random", "secrets"} else ""
        self._refuse(
            f"{name_of(value)} may have effects or hidden state, so it cannot be analysed{hint}"
        )

    def _draw(self, real: FunctionType) -> Callable[..., Any]:
        bind, fork, plain = inspect.signature(real).bind, FORKS[DRAWS[real]], self._plain

        def draw(*args: Any, **keywords: Any) -> Any:
            try:
                drawn = fork(*(bind(*args, **keywords).args if keywords else args))
                return settled(drawn) if plain else drawn
            except QueryError as error:
                CURRENT.get().stop(error)  # so that the function cannot catch it

        return draw

    def _function(self, function: FunctionType) -> FunctionType:
        code, outer = function.__code__, self._position
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        own_cells = {name: CellType() for name in cells}
        names: dict[str, Any] = {"__builtins__": builtins}
        made = FunctionType(self._code(code), names, closure=(*own_cells.values(),))
        self._functions[function] = made
        free: dict[str, Any] = {}
        for step, chain in self._loads(code):
            name = step.argval
            if step.opname == "LOAD_GLOBAL":
                scope = function.__globals__ if name in function.__globals__ else vars(builtins)
                if name not in scope:
                    self._refuse(f"`{name}` is not defined")
                self._bind(names, name, scope[name], chain)
            elif name in cells:
                self._bind(free, name, cells[name].cell_contents, chain)
        for name, value in free.items():
            own_cells[name].cell_contents = value
        self._position = Position(code.co_filename, code.co_firstlineno)
        made.__defaults__ = self.of(function.__defaults__)
        made.__kwdefaults__ = self.of(function.__kwdefaults__)
        self._position = outer
        return made

    def _bind(self, scope: dict[str, Any], name: str, value: Any, chain: list[str]) -> None:
        if isinstance(value, ModuleType) and chain and hasattr(value, chain[0]):
            module = scope.setdefault(name, SimpleNamespace())
            self._bind(vars(module), chain[0], getattr(value, chain[0]), chain[1:])
        elif chain and isinstance(value, FunctionType):
            self._refuse(f"`{name}.{chain[0]}` is an attribute of a function; pass it as a keyword")
        elif name not in scope or (chain and isinstance(value, type)):
            scope[name] = self.of(value, bool(chain))

    def _code(self, code: CodeType) -> CodeType:
        constants = [
            self._code(each) if type(each) is CodeType else each for each in code.co_consts
        ]
        constants = [self.of(each) if type(each) is frozenset else each for each in constants]
        return code.replace(co_consts=tuple(constants))

    def _loads(self, root: CodeType) -> Iterator[tuple[dis.Instruction, list[str]]]:
        """Each read of an outer name, with the attributes then taken. Refuses what has effects."""
        codes = [root]
        for code in codes:
            codes += [each for each in code.co_consts if type(each) is CodeType]
            steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
            for place, step in enumerate(steps):
                line = step.positions and step.positions.lineno
                self._position = Position(code.co_filename, line or code.co_firstlineno)
                self._check(step, steps[place - 1], root)
                if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                    chain: list[str] = []
                    while steps[place + len(chain) + 1].opname in _ATTRIBUTES:
                        chain.append(steps[place + len(chain) + 1].argval)
                    yield step, chain

    def _check(self, step: dis.Instruction, before: dis.Instruction, root: CodeType) -> None:
        action, name = step.opname, step.argval
        if action in _OUTER or (action == "STORE_DEREF" and name in root.co_freevars):
            self._refuse(f"this changes `{name}`, which may outlive the call")
        if action in ("IMPORT_NAME", "LOAD_BUILD_CLASS"):
            self._refuse("move this import or class out of the function")
        if action in _ATTRIBUTES and (name in purity.IMPURE_NAMES or name.startswith("__")):
            self._refuse(f"`.{name}` cannot be analysed; pass its value as a keyword")
        if action == "LOAD_GLOBAL" and name.startswith("@py"):
            self._refuse("pytest has rewritten this `assert`; write `raise` instead")
        if action == "IS_OP" and not (
            before.opname == "LOAD_CONST" and type(before.argval) in (bool, type(None))
        ):
            self._inspects("it compares with `is`")
        if action == "PUSH_EXC_INFO":
            self._inspects("it handles exceptions")
        if action.startswith("MATCH_"):
            self._inspects("it matches on types")

    def _inspects(self, reason: str) -> None:
        self.inspects = self.inspects or QueryError(reason, self._position)

    def _refuse(self, reason: str) -> NoReturn:
        raise QueryError(reason, self._position)


def _call_numeric(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    if keywords:
        return function(*settled(args), **{key: settled(x) for key, x in keywords.items()})
    return apply(function, *args)
