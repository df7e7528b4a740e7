"""A user's function, bound to the fields of a secret and to its keywords."""

from __future__ import annotations

import copy
import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import dpverify.beliefs.reading.intervals  # noqa: F401 (gives unknowns their arithmetic)
from dpverify.beliefs.boxes import Box, length
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import Field, plain_number
from dpverify.beliefs.reading.copies import Copy
from dpverify.beliefs.reading.program import Compiled
from dpverify.beliefs.reading.run import Budget, Method, Overworked, Reading, Run
from dpverify.beliefs.reading.unknowns import linear
from dpverify.beliefs.ties import Tie
from dpverify.lang.constants import is_plain
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.lang.lower import lower
from dpverify.position import Position

View: TypeAlias = Callable[[Any, Run], Reading]  # what is wanted of an outcome
_PACKAGE = str(Path(__file__).parents[1])


@dataclass(frozen=True)
class Raised:
    type: type[BaseException]
    message: str


def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    if not callable(function):
        raise TypeError(f"a function is needed here, not {function!r}")
    return inspect.signature(function).parameters


def takes(function: Any, name: str) -> bool:
    parameters = parameters_of(function)
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


class _Variables(dict[str, Any]):
    """A field with several labels is left out, so the box is cut only if the code reads it."""

    run: Run
    places: Mapping[str, int]

    def __missing__(self, name: str) -> Any:
        self.run.enumerate(self.places[name])


class Query:
    def __init__(self, function: Any, fields: Sequence[Field], keywords: Mapping[str, Any]) -> None:
        parameters = parameters_of(function)
        inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
        code = getattr(inner, "__code__", None)
        self.position = Position(code.co_filename, code.co_firstlineno) if code else None
        self._fields = fields
        self._places = {f.name: n for n, f in enumerate(fields) if takes(function, f.name)}
        self.fields = tuple(self._places.values())
        self._given = {
            name: plain_number(x) for name, x in keywords.items() if takes(function, name)
        }
        for name, each in parameters.items():
            named = each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if named and name not in self._places and name not in self._given:
                if each.default is each.empty:
                    known = ", ".join(field.name for field in fields)
                    raise TypeError(f"`{name}` is neither a field ({known}) nor given as a keyword")
                self._given[name] = each.default
        self._by_position = [
            n for n, each in parameters.items() if each.kind is each.POSITIONAL_ONLY
        ]
        self._compiled: Compiled | None = None
        self._copy: Copy | None = None
        self.only_by_state: QueryError | None = None  # why it cannot be run on a box
        self._prepare(function)

    def _prepare(self, function: Any) -> None:
        labels = [self._fields[place].labels for place in self.fields]
        made: Copy | QueryError
        try:
            made = self._copied(function, labels, plain=False)
        except QueryError as error:
            made = error
        program = _lowered(function) if is_plain([self._given, labels]) else None
        # The IR spells `math.fsum` as a plain sum, which rounds differently.
        if program and not (isinstance(made, Copy) and made.uses_fsum):
            self._compiled, self._given = Compiled(program), copy.deepcopy(self._given)
            return
        if isinstance(made, QueryError):
            raise made
        self.only_by_state = made.inspects
        self._copy = self._copied(function, labels, plain=True) if made.inspects else made
        self._given = self._copy.keywords

    def _copied(self, function: Any, labels: list[Any], plain: bool) -> Copy:
        made = Copy(function, self._given, self.position, plain)
        made.of(tuple(labels))
        return made

    def widest(self, box: Box) -> int | None:
        wide = [field for field in self.fields if length(box[field]) > 1]
        return max(wide, key=lambda field: length(box[field]), default=None)

    def read(
        self, box: Box, tie: Tie | None, view: View, method: Method, budget: Budget
    ) -> Reading:
        """May raise `Cut` or `Part`, and `Overworked` unless the box is one state."""
        try:
            return Run(box, tie, method, budget).read(partial(self._path, view))
        except Overworked:
            if self.widest(box) is not None:
                raise
            reason = "this has too many random paths, or too long a loop, to follow for one secret"
            raise QueryError(reason, self.position) from None
        except QueryError as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if not frame.filename.startswith(_PACKAGE)]
            last = Position(own[-1].filename, own[-1].lineno or 1) if own else self.position
            raise QueryError(error.reason, error.position or last) from None

    def _path(self, view: View, run: Run) -> Reading:
        try:
            outcome = self._call(run)
        except (QueryError, MemoryError):
            raise
        except RecursionError:
            raise QueryError("the recursion is too deep to follow") from None
        except Exception as error:
            if isinstance(error, TypeError | AttributeError):
                # A stand-in may be the cause, or be named in the message.
                field = self.widest(run.box)
                if field is not None or run.has_noise:
                    run.give_up(field)
            outcome = Raised(type(error), str(error))
        if self._copy:
            self._copy.check_unchanged()
        return view(outcome, run)

    def _call(self, run: Run) -> Any:
        variables = _Variables(self._given)
        variables.run, variables.places = run, self._places
        for name, place in self._places.items():
            side, field = run.box[place], self._fields[place]
            if side.start + side.step >= side.stop:
                variables[name] = field.value(side.start)
            elif field.labels is None and not self.only_by_state:
                variables[name] = linear(run, side.start, {place: side.step})
            elif self._copy:
                run.enumerate(place)
        if self._compiled:
            return self._compiled(variables, run)
        assert self._copy is not None
        return self._copy.function(
            *[variables.pop(name) for name in self._by_position], **variables
        )


def _lowered(function: Any) -> Program | None:
    try:
        return lower(function)
    except OutsideSubset:
        return None
