"""Writes a few lines of Python that show a violation with nothing but the mechanism."""

from __future__ import annotations

import ast
import dataclasses
import math
import re
from typing import Any

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.events.json_form import to_json
from dpverify.events.layout import layout_of
from dpverify.events.nodes import AllOf, Between, Contains, Event, Fact, Matches, OnGrid
from dpverify.events.table import Table
from dpverify.outcomes import Container, Raised, Slot, Template
from dpverify.results import plain
from dpverify.sample.arguments import arguments_for
from dpverify.witness import Witness

LEAST_RUNS, MOST_RUNS = 10_000, 1_000_000
_NAMES = {
    "out",
    "len",
    "sum",
    "abs",
    "type",
    "list",
    "tuple",
    "dict",
    "bool",
    "int",
    "float",
    "ANY",
}
_SYNTAX = (
    *(
        ast.Expression,
        ast.BoolOp,
        ast.BinOp,
        ast.UnaryOp,
        ast.Compare,
        ast.Call,
        ast.Subscript,
        ast.Slice,
    ),
    *(ast.List, ast.Tuple, ast.Dict, ast.Constant, ast.Name),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)


class _NoSource(Exception):
    """A value that no short piece of Python makes."""


def reproduction(
    mechanism: Mechanism, witness: Witness, event: Event, seen: tuple[Table, Table]
) -> str | None:
    """Code that prints how many runs on each input fall in the event. It imports no mechanism.

    `seen` holds some outcomes. None where counting runs would show nothing.
    """
    chance = witness.probabilities[0]
    if chance * MOST_RUNS < 10:
        return None
    imports: set[str] = set()
    try:
        calls = [_call(mechanism, inputs, witness.parameters, imports) for inputs in witness.inputs]
    except _NoSource:
        return None
    runs = min(max(10 ** math.ceil(math.log10(200 / chance)), LEAST_RUNS), MOST_RUNS)
    templates = {template for table in seen for template in table.templates}
    test = _test(event) if templates and not any(isinstance(t, Raised) for t in templates) else None
    if test is not None and _cannot_raise(event, templates):
        if "ANY" in test:
            imports.add("from unittest.mock import ANY")
        lines = [
            f"first = [{calls[0]} for _ in range({runs:_})]",
            f"second = [{calls[1]} for _ in range({runs:_})]",
            "for outs in first, second:",
            f"    print(sum({test} for out in outs))",
        ]
    else:
        imports.add("from dpverify.evidence.reproduction import count")
        lines = [f"event = {to_json(event)!r}"]
        lines += [f"print(count(event, lambda: {call}, {runs:_}))" for call in calls]
    return "\n".join([*sorted(imports), *lines])


def count(event: Any, run: Any, runs: int) -> int:
    """How many calls of `run` fall in an event given as JSON data. Raising is an outcome too."""
    from dpverify.events.json_form import from_json
    from dpverify.sample.collect import Collector

    outcomes = Collector()
    for _ in range(runs):
        try:
            outcome = run()
        except Exception as error:
            outcomes.add_error(error)
        else:
            outcomes.add(outcome)
    return from_json(event).count(outcomes.blocks())


def _parts(event: Event) -> tuple[Event, ...]:
    return event.events if isinstance(event, AllOf) else (event,)


def _test(event: Event) -> str | None:
    """The event as a Python expression over `out`, if it is one. It may come from a file."""
    clauses = []
    for part in _parts(event):
        if isinstance(part, Matches) and _is_built_in(part.template):
            clauses.append(re.sub(r"""(['"]).*?\1|\b_\b""", _wildcard, part.text()))
            slots = zip(layout_of(part.template).slots.items(), part.numbers, strict=True)
            wild = [f"type({path}) is {slot.value}" for (path, (_, slot)), n in slots if n is None]
            clauses += [clause for clause in wild if clause not in clauses]
        elif isinstance(part, Between | Contains | Fact | OnGrid):
            clauses.append(part.text())
        else:
            return None
    text = " and ".join(clauses)
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    is_simple = names <= _NAMES and all(isinstance(node, _SYNTAX) for node in nodes)
    return text if is_simple and text.isprintable() else None


def _wildcard(match: re.Match[str]) -> str:
    return "ANY" if match[0] == "_" else match[0]


def _is_built_in(template: Template) -> bool:
    if isinstance(template, Container):
        return template.type in ("list", "tuple", "dict") and all(map(_is_built_in, template.items))
    return not isinstance(template, Raised)


def _cannot_raise(event: Event, templates: set[Template]) -> bool:
    """Whether every part that the test reads is there: its shape is tested first, or is fixed."""
    if isinstance(_parts(event)[0], Matches) or templates <= set(Slot):
        return True
    return len(templates) == 1 or re.search(r"\bout\b(?!\))", event.text()) is None


def _call(
    mechanism: Mechanism, inputs: dict[str, Any], parameters: dict[str, Any], imports: set[str]
) -> str:
    defaults = {name: repr(plain(value)) for name, value in mechanism.defaults().items()}
    given = arguments_for(mechanism, inputs, parameters)
    arguments = [
        f"{name}={_source(given[name], imports)}"
        for name in mechanism.parameters
        if name in given and defaults.get(name) != repr(plain(given[name]))
    ]
    if mechanism.batch:
        return f"{mechanism.name}({', '.join(arguments)}, {mechanism.batch}=1)[0]"
    return f"{mechanism.name}({', '.join(arguments)})"


def _source(value: Any, imports: set[str]) -> str:
    cls = type(value)
    if cls is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or cls in (bool, int, float, str, bytes):
        return repr(value)
    if cls in (list, tuple):
        items = ", ".join(_source(item, imports) for item in value)
        return f"[{items}]" if cls is list else f"({items}{',' * (len(value) == 1)})"
    if cls is dict:
        pairs = (f"{_source(k, imports)}: {_source(v, imports)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if cls is np.ndarray:
        imports.add("import numpy as np")
        if value.size == 0:
            return f"np.empty({value.shape}, '{value.dtype}')"
        return f"np.array({_source(value.tolist(), imports)}, '{value.dtype}')"
    if cls.__name__ in ("DataFrame", "Series"):
        imports.add("import pandas as pd")
        data = value.to_numpy() if value.ndim == 1 else {k: v.to_numpy() for k, v in value.items()}
        return f"pd.{cls.__name__}({_source(data, imports)})"
    if (dataclasses.is_dataclass(cls) or hasattr(value, "_fields")) and "." not in cls.__qualname__:
        if cls.__module__ != "__main__":
            imports.add(f"from {cls.__module__} import {cls.__name__}")
        fields = (f"{k}={_source(getattr(value, k), imports)}" for k in plain(value).fields)
        return f"{cls.__name__}({', '.join(fields)})"
    raise _NoSource
