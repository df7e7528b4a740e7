"""`dp.Policy`: answers a query only if no output could teach the observer too much."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from threading import Lock
from typing import Any

from dpverify.beliefs.belief import Belief, Function, On
from dpverify.beliefs.errors import Refused
from dpverify.beliefs.reading.queries import parameters_of, takes


class Policy:
    """`at_most` and `at_least` map what may be guessed to a threshold on the chance of that.

    A key is a field, a tuple of fields, a function of fields, or None for the whole secret.
    """

    def __init__(
        self, belief: Belief, at_most: Mapping[Any, Any], at_least: Mapping[Any, Any] | None = None
    ) -> None:
        self.belief = belief
        self._at_most, self._at_least = dict(at_most), dict(at_least or {})
        for threshold in (*self._at_most.values(), *self._at_least.values()):
            if not 0 <= threshold <= 1:
                raise ValueError(f"a threshold is a chance between 0 and 1, not {threshold!r}")
        for on in (*self._at_most, *self._at_least):
            if not callable(on):
                belief.places(on)
        self._lock = Lock()

    def allows(self, query: Function, /, **keywords: Any) -> bool:
        """Depends on the belief and the query, and never on the secret."""
        return next(self._objections(query, keywords), None) is None

    def ask(self, query: Function, secret: Mapping[str, Any], /, **keywords: Any) -> Any:
        """Runs the query on the secret and updates the belief, or raises `Refused`."""
        if missing := [name for name in self.belief.fields if name not in secret]:
            raise ValueError(f"the secret has no `{missing[0]}`")
        with self._lock:  # two queries that are each safe may not be so together
            if objection := next(self._objections(query, keywords), None):
                raise Refused(objection)
            own = {name: value for name, value in keywords.items() if takes(query, name)}
            given = {name: secret[name] for name in self.belief.fields if takes(query, name)} | own
            by_position = [
                given.pop(name, each.default)
                for name, each in parameters_of(query).items()
                if each.kind is each.POSITIONAL_ONLY
            ]
            try:
                output = query(*by_position, **given)
            except Exception as error:
                self.belief = self.belief.after(query, error, **own)
                raise
            self.belief = self.belief.after(query, output, **own)
            return output

    def sweep(
        self, query: Function, name: str, values: Iterable[Any], /, **keywords: Any
    ) -> list[Any]:
        """Those values of the parameter `name` with which the query is allowed."""
        return [value for value in values if self.allows(query, **{**keywords, name: value})]

    def _objections(self, query: Function, keywords: Mapping[str, Any]) -> Iterator[str]:
        functions = [query, *filter(callable, (*self._at_most, *self._at_least))]
        for name in keywords:
            if not any(takes(function, name) for function in functions):
                raise TypeError(f"no parameter is named `{name}`")

        def own(on: On) -> dict[str, Any]:
            users = [query, on] if callable(on) else [query]
            return {k: v for k, v in keywords.items() if any(takes(each, k) for each in users)}

        for on, most in self._at_most.items():
            if (chance := self.belief.worst_case(query, on, **own(on))) > most:
                yield f"{_name(on)} might be guessed with chance {chance}; the limit is {most}"
        for on, least in self._at_least.items():
            if (chance := self.belief.least_case(query, on, **own(on))) < least:
                yield f"{_name(on)} might be guessed with chance {chance} only; {least} is needed"


def _name(on: Any) -> str:
    if on is None:
        return "the secret"
    return f"`{on if isinstance(on, str) else getattr(on, '__name__', None) or on}`"
