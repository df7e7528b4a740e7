"""`dp.Belief`: an observer's distribution over the fields of a secret."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from dpverify.beliefs import guesses, limits, priors
from dpverify.beliefs.boxes import volume
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.conditioning import conditioned
from dpverify.beliefs.errors import LooseBound
from dpverify.beliefs.fields import Field, field_of
from dpverify.beliefs.probability import ONE, Bounds, Probability, probability, rational
from dpverify.beliefs.reading.matching import Match
from dpverify.beliefs.reading.queries import Query, parameters_of, takes
from dpverify.beliefs.refining import Measure, is_close

Function: TypeAlias = Callable[..., Any]
# Some fields, a function of fields, or None for the whole secret.
On: TypeAlias = Iterable[str] | Function | None


class Belief:
    """Never changes. Make one with `uniform`, `mixture` or `from_table`.

    A query's parameters that are named after fields receive them, and keywords supply the rest.
    """

    def __init__(self, fields: tuple[Field, ...], cells: tuple[Cell, ...]) -> None:
        self._fields, self._cells = fields, cells

    @classmethod
    def uniform(cls, /, **fields: Any) -> Belief:
        """Every combination is as likely. A field is a `range`, a list of values or `bool`."""
        made = _fields_of(fields)
        return cls(made, (Cell(tuple(field.extent for field in made), ONE, ONE),))

    @classmethod
    def mixture(cls, parts: Iterable[tuple[Any, Belief]]) -> Belief:
        """From pairs of a weight and a belief. The weights need not add up to 1."""
        weighted = []
        for part in parts:
            if not (isinstance(part, tuple | list) and len(part) == 2 and isinstance(part[1], cls)):
                raise TypeError("a mixture is a list of (weight, belief) pairs")
            weight = priors.weight_of(part[0], "a weight")
            if weight[1] > 0:
                weighted.append((weight, (part[1]._fields, part[1]._cells)))
        if not weighted:
            raise ValueError("a mixture needs a belief with a positive weight")
        return cls(*priors.mixed(weighted))

    @classmethod
    def from_table(cls, rows: Any, /, pseudocount: Any = 1, **fields: Any) -> Belief:
        """Each state in proportion to its count plus `pseudocount`. Rows: dicts or a data frame."""
        extra = priors.weight_of(pseudocount, "the pseudocount")
        if extra[1] == 0:
            raise ValueError("the pseudocount must be positive, so that no state is ruled out")
        rows = rows.to_dict("records") if hasattr(rows, "to_dict") else rows
        return cls(*priors.counted(_fields_of(fields), rows, extra))

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(field.name for field in self._fields)

    def after(self, query: Function, output: Any, /, **keywords: Any) -> Belief:
        """The belief of one who saw `output`, which may be an exception or its class."""
        (bound,) = self._queries([query], keywords)
        for typed in (True, False):  # 1 stands for True, unless the query can give both
            answer = Question(bound, Match.of(output, typed))
            if cells := conditioned(self._fields, self._cells, answer):
                return type(self)(self._fields, cells)
        raise ValueError(f"the output {output!r} is impossible under this belief")

    def vulnerability(self, /, on: On = None, **keywords: Any) -> Probability:
        """The chance of the likeliest value of `on`. Never too low."""
        return _checked(self.bounds(None, on, **keywords)).upper

    def worst_case(self, query: Function, /, on: On = None, **keywords: Any) -> Probability:
        """The vulnerability after the output that tells most. Never too low."""
        parameters_of(query)  # to `bounds`, None would mean no query
        return _checked(self.bounds(query, on, **keywords)).upper

    def least_case(self, query: Function, /, on: On = None, **keywords: Any) -> Probability:
        """The vulnerability after the output that tells least. Never too high."""
        return _checked(self._measured(query, on, keywords, least=True)).lower

    def bounds(self, query: Function | None = None, /, on: On = None, **keywords: Any) -> Bounds:
        """Both bounds on `worst_case`, or without a query on `vulnerability`."""
        return self._measured(query, on, keywords, least=False)

    def _measured(
        self, query: Function | None, on: On, keywords: Mapping[str, Any], least: bool
    ) -> Bounds:
        asked, guessed = self._queries([query, on if callable(on) else None], keywords)
        target = guesses.Function() if callable(on) else guesses.SomeFields(self.places(on))
        measure = Measure(self._fields, self._cells, asked, target, guessed, least)
        return Bounds(*map(probability, measure.bounds()))

    def places(self, on: Iterable[str] | None) -> list[int]:
        """Where these names stand among the fields."""
        names = self.fields if on is None else [on] if isinstance(on, str) else list(on)
        for name in names:
            if name not in self.fields:
                raise ValueError(f"{name!r} is not a field; they are {', '.join(self.fields)}")
        return sorted(set(map(self.fields.index, names)))

    def _queries(self, functions: list[Function | None], keywords: Mapping[str, Any]) -> list[Any]:
        for name in keywords:
            if name in self.fields:
                raise TypeError(f"`{name}` is a field, so it cannot be given as a keyword")
            if not any(each is not None and takes(each, name) for each in functions):
                raise TypeError(f"no parameter is named `{name}`")
        return [None if f is None else Query(f, self._fields, keywords) for f in functions]

    def __repr__(self) -> str:
        states = sum(volume(cell.box) for cell in self._cells)
        about = "at most " if any(cell.answers for cell in self._cells) else ""
        return f"<Belief over {', '.join(self.fields)}: {about}{states:,} states>"


def _fields_of(given: Mapping[str, Any]) -> tuple[Field, ...]:
    if not 0 < len(given) <= limits.FIELDS:
        raise ValueError(f"a belief needs from 1 to {limits.FIELDS} fields, such as day=range(365)")
    return tuple(field_of(name, values) for name, values in given.items())


def _checked(bounds: Bounds) -> Bounds:
    if not is_close(*map(rational, bounds)):
        message = (
            f"the value is only known to lie between {bounds.lower:.4g} and {bounds.upper:.4g}"
        )
        warnings.warn(message, LooseBound, stacklevel=3)
    return bounds
