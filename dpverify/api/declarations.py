"""Finds what is wrong with the arguments of `dp.mechanism`.

No lambda is called here: one may use names that its module defines further down.
"""

from __future__ import annotations

import difflib
import inspect
import math
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from dpverify.api.domains import Reals
from dpverify.api.exactness import is_finite
from dpverify.api.formulas import is_formula
from dpverify.api.kinds import Kind, Other, Scalar, SequenceOf
from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Replace, Within
from dpverify.errors import MechanismError

Problems: TypeAlias = Iterator[str]  # only the first is read, so a check may rely on those before

_NUMBERS = (Scalar.INT, Scalar.FLOAT, Scalar.NUMBER)
_show = reprlib.repr


def declaration_fault(declared: Mechanism) -> MechanismError | None:
    """The first fault of a declaration."""
    problem = next(_problems(declared), None)
    return None if problem is None else MechanismError(problem, declared.position)


def _problems(declared: Mechanism) -> Problems:
    function = declared.function
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        yield "a mechanism cannot be async"
    yield from _batch(declared)
    if not declared.private:
        yield 'private= must map a parameter to its relation, as in {"x": dp.within(1)}'
    for name, relation in declared.private.items():
        yield from _known("private=", name, declared)
        for problem in _relation(relation, declared.parameters[name].kind, declared):
            yield f"private[{name!r}]: {problem}"
    yield from _claim(declared)
    if declared.assume is not None:
        if not is_formula(declared.assume):
            yield "assume= must be a lambda over public parameters, as in lambda lo, hi: lo < hi"
        yield from _formula("assume=", declared.assume, declared)
    yield from _examples(declared)
    for flag in ("proof", "floating_point", "timing"):
        if getattr(declared, flag) not in (True, False):
            yield f"{flag}= must be True or False"


def _suggestion(name: object, names: Iterable[object]) -> str:
    close = difflib.get_close_matches(str(name), [*map(str, names)], n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _not_a_parameter(what: str, name: object, names: Iterable[str], declared: Mechanism) -> str:
    problem = f"{what} names {_show(name)}, which is not a parameter of {declared.name}"
    return problem + _suggestion(name, names)


def _known(what: str, name: object, declared: Mechanism) -> Problems:
    if name is not None and name == declared.batch:
        yield f"{what} names {name!r}, which batch= keeps for the number of runs"
    if name not in declared.parameters:
        yield _not_a_parameter(what, name, declared.parameters, declared)


def _public(what: str, name: str, declared: Mechanism) -> Problems:
    yield from _known(what, name, declared)
    if name in declared.private:
        yield f"{what} names {name!r}, which is private; it may use public parameters only"


def _batch(declared: Mechanism) -> Problems:
    if declared.batch is None:
        return
    if not isinstance(declared.batch, str):
        yield 'batch= must be the name of a parameter, as in batch="n"'
    if declared.batch not in inspect.signature(declared.function).parameters:
        yield _not_a_parameter("batch=", declared.batch, declared.parameters, declared)


def _formula(what: str, formula: Any, declared: Mechanism) -> Problems:
    try:
        hash(formula)
        arguments = inspect.signature(formula).parameters
    except (TypeError, ValueError):
        yield f"{what} must be a lambda or a plain function, not {_show(formula)}"
        return
    for name, argument in arguments.items():
        if argument.kind not in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY):
            yield f"{what} gets public parameters by name, so it cannot take *, ** or / arguments"
        if argument.default is argument.empty or name in declared.private:
            yield from _public(what, name, declared)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value == value


def _claim(declared: Mechanism) -> Problems:
    for name, limit in (("epsilon", math.inf), ("delta", 1), ("rho", math.inf)):
        figure = getattr(declared, name)
        if isinstance(figure, str):
            yield from _public(f"{name}=", figure, declared)
            kind = declared.parameters[figure].kind
            if not (kind in _NUMBERS or isinstance(kind, Other)):
                yield f"the parameter {figure!r} is not a number; give {name}= a lambda over it"
        elif is_formula(figure):
            yield from _formula(f"{name}=", figure, declared)
        elif figure is not None and not (_is_number(figure) and 0 <= figure < limit):
            allowed = "a number from 0 to below 1" if limit == 1 else "a finite number from 0 up"
            yield f"{name}= must be {allowed}, or a lambda, not {_show(figure)}"
    stated = declared.delta and not isinstance(declared.delta, str)
    if stated and declared.epsilon is None and declared.rho is not None:
        yield "delta= goes with epsilon=; a claim of rho= alone has no delta"


def _relation(relation: Any, kind: Kind, declared: Mechanism) -> Problems:
    if not isinstance(relation, Within | Moves | AddRemove | Replace | Local | Pairs):
        shown = getattr(relation, "__name__", None) or _show(relation)
        yield f"{shown} is not a relation; write one such as dp.within(1) or dp.add_remove(domain)"
    if isinstance(relation, Within) and isinstance(kind, SequenceOf):
        yield "dp.within is for one number; for a list use dp.linf, dp.l1, dp.l2 or dp.one_entry"
    if isinstance(relation, Moves | AddRemove | Replace) and kind in (*_NUMBERS, Scalar.BOOL):
        yield "this relation is for a list; for one value use dp.within or dp.local"
    if isinstance(relation, Within | Moves):
        yield from _amount("the distance", relation.distance, Real, 0, declared)
        yield from _bounds(relation.bounds, declared)
    if isinstance(relation, Moves) and relation.monotone not in (True, False):
        yield "monotone= must be True or False; bounds= and length= are given by name"
    if isinstance(relation, Moves | Replace) and relation.length is not None:
        yield from _amount("length=", relation.length, Integral, 0, declared)
    if isinstance(relation, AddRemove | Replace):
        yield from _amount("records=", relation.records, Integral, 1, declared)
    if isinstance(relation, AddRemove | Replace | Local):
        yield from _domain(relation.domain, declared)
    if isinstance(relation, AddRemove) and relation.by is not None:
        yield from _grouping(relation.by, relation.domain)
    if isinstance(relation, Pairs):
        yield from _pairs(relation.source)


def _amount(what: str, value: Any, cls: type, least: int, declared: Mechanism) -> Problems:
    if is_formula(value):
        yield from _formula(what, value, declared)
    elif not (_is_number(value) and value >= least and isinstance(value, cls)):
        noun = "an integer" if cls is Integral else "a number"
        yield f"{what} must be {noun} from {least} up, or a lambda, not {_show(value)}"


def _bounds(bounds: Any, declared: Mechanism) -> Problems:
    if is_formula(bounds):
        yield from _formula("bounds=", bounds, declared)
    elif isinstance(bounds, tuple) and len(bounds) == 2:
        yield from _ends("bounds=", bounds[0], bounds[1], declared)
    elif bounds is not None:
        yield f"bounds= must be a pair (lo, hi), not {_show(bounds)}"


def _ends(what: str, lo: Any, hi: Any, declared: Mechanism) -> Problems:
    for end in (lo, hi):
        if is_formula(end):
            yield from _formula(what, end, declared)
        elif end is not None and not _is_number(end):
            yield f"an end of {what} must be a number, a lambda or None, not {_show(end)}"
    low, high = lo if _is_number(lo) else -math.inf, hi if _is_number(hi) else math.inf
    if low > high or low == math.inf or high == -math.inf:
        yield f"{what} holds no finite number: its ends are {low} and {high}"


def _domain(domain: Any, declared: Mechanism) -> Problems:
    if is_formula(domain):
        yield from _formula("the domain", domain, declared)
    elif isinstance(domain, Reals):
        yield from _ends("dp.reals", domain.lo, domain.hi, declared)
    elif isinstance(domain, range | list | dict | tuple):
        if not domain:
            yield f"the domain {domain!r} is empty"
        if isinstance(domain, tuple) and all(map(_is_number, domain)):
            yield "a tuple is a vector of domains; write dp.reals(lo, hi), a range or a list"
        if isinstance(domain, dict | tuple):
            for part in domain.values() if isinstance(domain, dict) else domain:
                yield from _domain(part, declared)
    elif not any(domain is cls for cls in (bool, int, str, float)):
        yield (
            f"{_show(domain)} is not a domain; use dp.reals(lo, hi), a range, a list of values, "
            "bool, int, str, float, or a dict or tuple of these"
        )


def _grouping(by: Any, domain: Any) -> Problems:
    if not isinstance(by, str | int):
        yield f"by= must name one field, not {_show(by)}"
    if isinstance(domain, dict | tuple):
        fields = list(domain) if isinstance(domain, dict) else range(-len(domain), len(domain))
        if by not in fields:
            yield f"by= names {by!r}, which is not a field of the domain" + _suggestion(by, fields)
    elif not (is_formula(domain) or isinstance(domain, list)):
        yield "by= needs a domain of rows: a dict from each field to its domain"


def _pairs(source: Any) -> Problems:
    strategies = sys.modules.get("hypothesis.strategies")  # whoever has a strategy has loaded this
    if strategies is not None and isinstance(source, strategies.SearchStrategy):
        return
    if not (isinstance(source, Sequence) and source):
        yield "dp.pairs takes a list of pairs (a, b), not empty, or a Hypothesis strategy of them"
    for pair in source:
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            yield f"dp.pairs takes pairs (a, b), and {_show(pair)} is not one"


def _examples(declared: Mechanism) -> Problems:
    for example in declared.examples:
        if not isinstance(example, Mapping):
            yield 'examples= must be a list of dicts, as in [{"k": 3}]'
        for name, value in example.items():
            yield from _known("examples=", name, declared)
            kind = declared.parameters[name].kind
            if name not in declared.private and isinstance(kind, Scalar) and not _is(kind, value):
                yield f"examples= gives {name!r} {_show(value)}, which is not {_SCALARS[kind]}"


_SCALARS = {
    Scalar.BOOL: "True or False",
    Scalar.INT: "an integer",
    Scalar.FLOAT: "a finite number",
    Scalar.NUMBER: "a finite number",
    Scalar.STR: "a string",
}


def _is(kind: Scalar, value: Any) -> bool:
    if kind is Scalar.STR:
        return isinstance(value, str)
    if kind is Scalar.BOOL:
        return getattr(value, "ndim", 0) == 0 and value in (True, False)
    if kind is Scalar.INT:
        return isinstance(value, Integral)
    return _is_number(value) and is_finite(value)
