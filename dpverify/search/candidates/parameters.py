"""Values of the public parameters to test, the defaults first."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, assert_never

import numpy as np

from dpverify.api.kinds import Kind, Other, RecordOf, Scalar, SequenceOf, TupleOf
from dpverify.api.mechanism import NO_DEFAULT, Mechanism
from dpverify.errors import MechanismError
from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.ranked import distinct, ranked_product

MAX_TRIES = 20_000  # combinations put to `assume`
# Past these, doubles break every mechanism, and samples could not show the loss anyway.
MAX_EPSILON = 16.0
LEAST_EPSILON = 1e-3

_BUDGETS = (0.5, 2.0, 4.0, 0.1, 1.0, 0.25, 8.0, 0.9, 0.02, MAX_EPSILON, 0.002)
_DELTAS = (0.01, 0.1, 1e-3, 0.4, 1e-6, 1e-9, 0.0)
_INTEGERS = (2, 1, 0, 3, -1, 5, 10, -5, 40, 100)
_FRACTIONS = (0.5, 1.5, 0.1, 2.5, -0.5, 0.9, 0.01)


class Parameters:
    """The public parameters of a mechanism, and the options for each."""

    def __init__(
        self,
        mechanism: Mechanism,
        pinned: Mapping[str, Any],
        constants: Constants,
        integers: frozenset[str] = frozenset(),
    ) -> None:
        """`integers` names the parameters that the code needs to be whole."""
        self._mechanism = mechanism
        self._constants = constants
        self._integers = integers
        self._pinned = {name: pinned[name] for name in mechanism.public if name in pinned}
        self.options = {name: self._options(name) for name in mechanism.public}
        self._allowed = self._combinations()
        self._found = list(itertools.islice(self._allowed, 1))
        if not self._found:
            given = "with the values that are pinned, " * bool(self._pinned)
            problem = "no values of the public parameters were found that the mechanism allows"
            raise MechanismError(f"{given}{problem}: name some in examples=", mechanism.position)
        self.base = self._found[0]  # the defaults, where there are any and they are allowed

    def first(self, count: int) -> list[dict[str, Any]]:
        """So many allowed combinations, the most ordinary first; fewer if there are no more."""
        self._found += itertools.islice(self._allowed, max(count - len(self._found), 0))
        return self._found[:count]

    def completed(self, some: Mapping[str, Any]) -> dict[str, Any]:
        """The base, with those of these values that name a parameter which is free to vary."""
        return {**self.base, **{n: v for n, v in some.items() if n in self.base}, **self._pinned}

    def is_testable(self, parameters: Mapping[str, Any]) -> bool:
        """Whether these are allowed, with a claim that sampling can judge."""
        try:
            if not self._mechanism.allows(parameters):
                return False
            claim = self._mechanism.claim_at(parameters)
        except Exception:  # values of our own choosing may not suit the user's lambdas
            return False
        figures = [figure for figure in (claim.epsilon, claim.rho) if figure is not None]
        return 0 <= claim.delta < 1 and all(
            figure == 0 or LEAST_EPSILON <= figure <= MAX_EPSILON for figure in figures
        )

    def fractional(self, parameters: Mapping[str, Any]) -> list[str]:
        """The unannotated parameters that look like integers but have a fractional value here."""
        return [
            name
            for name, parameter in self._mechanism.public.items()
            if parameter.kind is Scalar.NUMBER
            and type(self.base[name]) is int
            and not self._is_figure(name)
            and parameters[name] % 1
        ]

    def hint(self, parameters: Mapping[str, Any]) -> str | None:
        """Advice for the author of a mechanism that fails at these values."""
        hints = [
            f"{name} = {parameters[name]} is not a whole number; "
            f"if it must be one, annotate it as `{name}: int`"
            for name in self.fractional(parameters)
        ]
        return "; ".join(hints) or None

    def misused(self, parameters: Mapping[str, Any], errors: frozenset[str]) -> bool:
        """Whether these exceptions suggest that the code needs an integer where it got none."""
        return bool(errors & {"TypeError", "IndexError"} and self.fractional(parameters))

    def _combinations(self) -> Iterator[dict[str, Any]]:
        names, mechanism = list(self.options), self._mechanism
        plain = {name: values[0] for name, values in self.options.items()}
        named = [
            {**plain, **{n: v for n, v in example.items() if n in plain}, **self._pinned}
            for example in ({}, *mechanism.examples)
        ]
        others = (
            dict(zip(names, values, strict=True))
            for values in itertools.islice(ranked_product(*self.options.values()), MAX_TRIES)
        )
        return distinct(
            itertools.chain(filter(mechanism.allows, named), filter(self.is_testable, others))
        )

    def _is_figure(self, name: str) -> bool:
        return any(limit.parameter == name for limit in self._mechanism.limits)

    def _options(self, name: str) -> list[Any]:
        if name in self._pinned:
            return [self._pinned[name]]
        mechanism = self._mechanism
        parameter = mechanism.public[name]
        given = [parameter.default] if parameter.default is not NO_DEFAULT else []
        given += [example[name] for example in mechanism.examples if name in example]
        kind = Scalar.INT if name in self._integers else parameter.kind
        if kind is not Scalar.INT and self._is_figure(name):
            others = [
                *(
                    _DELTAS
                    if name in ("delta", mechanism.delta)
                    else (1.0,) * (not given) + _BUDGETS
                )
            ]
        else:
            kind = kind if parameter.kind is Scalar.NUMBER else parameter.kind
            others = _variants(kind, given[0] if given else NO_DEFAULT, self._constants)
        if not given and not others:
            raise MechanismError(
                f"the public parameter {name!r} has no value to test: give it a default, an "
                f"annotation such as `{name}: float`, or a value in examples=",
                mechanism.position,
            )
        return [*distinct([*given, *others])]


def _variants(kind: Kind, value: Any, constants: Constants) -> list[Any]:
    """Values of this kind, other than `value` in ways that often matter."""
    match kind:
        case Scalar.BOOL:
            return [False, True]
        case Scalar.STR:
            return [*constants.strings, "a", ""]
        case Scalar.INT | Scalar.FLOAT | Scalar.NUMBER:
            return _numbers(kind, value if isinstance(value, int | float) else None, constants)
        case SequenceOf(item, container):
            items = list(value) if isinstance(value, list | tuple | np.ndarray) else None
            make: Any = np.array if container is np.ndarray else container
            return [make(values) for values in _sequences(item, items, constants)]
        case TupleOf(kinds):
            known = isinstance(value, tuple) and len(value) == len(kinds)
            return _tuples(kinds, value if known else [NO_DEFAULT] * len(kinds), constants)
        case RecordOf():
            return [*_records(kind, value, constants)]
        case Other():
            return []
        case _:
            assert_never(kind)


def _numbers(kind: Scalar, value: float | None, constants: Constants) -> list[Any]:
    near = [x + step for x in constants.numbers if 2 <= abs(x) <= 1000 for step in (1, 0)]
    if kind is Scalar.INT:
        beside = [2] if value is None else [int(value) + 1, int(value) // 2]
        return [*beside, *_INTEGERS, *(int(x) for x in near), 2 * int(value or 0)]
    around = [1] if value is None else [2 * value, value / 2, -value]
    values = [*around, 0, 0.5, -1, 10, 2, -10, *_FRACTIONS, 1, 3, 100, -100, *near, 1000]
    values += [10 * (value or 1), (value or 1) / 10]
    if kind is Scalar.NUMBER and type(value) is not float:
        return [int(x) if x % 1 == 0 else x for x in values]
    return [float(x) + 0.0 for x in values]


def _sequences(item: Kind, items: list[Any] | None, constants: Constants) -> list[list[Any]]:
    values = [*distinct([*(items or [])[:1], *_variants(item, NO_DEFAULT, constants)])]
    if len(values) < 2:
        return []
    if item is Scalar.STR:
        values = [*distinct([*(items or []), *values, "b", "c"])]
    items = items or values[:3]
    longer = [[items[place % len(items)] for place in range(size)] for size in (10, 40)]
    changed = [[*items[:-1], value] for value in values[1:5]]
    level = [[value] * len(items) for value in values[1:5]]
    return [items, items * 2, items[:1], *changed, *level, items[::-1], values[:6], *longer, []]


def _tuples(kinds: tuple[Kind, ...], values: Any, constants: Constants) -> list[tuple[Any, ...]]:
    options = [
        [*distinct([value] * (value is not NO_DEFAULT) + _variants(kind, value, constants))]
        for kind, value in zip(kinds, values, strict=True)
    ]
    return list(itertools.islice(ranked_product(*options), 20 * len(kinds) + 1))


def _records(kind: RecordOf, value: Any, constants: Constants) -> Iterator[Any]:
    fields = dict(kind.fields)
    if dataclasses.is_dataclass(kind.cls):
        fields = {f.name: fields[f.name] for f in dataclasses.fields(kind.cls) if f.init}
    known = [getattr(value, name, getattr(kind.cls, name, NO_DEFAULT)) for name in fields]
    known = [NO_DEFAULT if hasattr(item, "__get__") else item for item in known]
    for values in _tuples(tuple(fields.values()), known, constants):
        try:
            yield kind.cls(**dict(zip(fields, values, strict=True)))
        except Exception:  # the record checks its own fields
            continue
