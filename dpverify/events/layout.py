"""Names the parts of an outcome by the Python that reaches them, such as `out[2]['mean']`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import assert_never

from dpverify.list_display import list_display
from dpverify.outcomes import Container, Literal, Raised, Slot, Template

WILDCARD = "_"
MAX_WRITTEN = 32  # numbers in one string
_WRITTEN = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


@dataclass
class Layout:
    """What a template says of its outcomes. Paths and facts are Python-like text."""

    slots: dict[str, tuple[int, Slot]] = field(default_factory=dict)  # path: place, type
    lengths: dict[str, int] = field(default_factory=dict)  # "len(out)": 3
    written: dict[str, float] = field(default_factory=dict)  # in text; "numbers_in(out)[0]": 2.5
    facts: set[str] = field(default_factory=set)  # true of every outcome with this template
    # For each list, set or dict, the paths of the numbers that `in` looks at.
    members: dict[str, list[str]] = field(default_factory=dict)


@lru_cache(maxsize=4096)
def layout_of(template: Template) -> Layout:
    layout = Layout()
    _visit(template, "out", layout)
    return layout


def _visit(template: Template, path: str, layout: Layout, typed: bool = False) -> None:
    match template:
        case Slot():
            layout.slots[path] = len(layout.slots), template
            if not typed:
                layout.facts.add(f"type({path}) is {template.value}")
        case Literal(text):
            layout.facts.add(f"{path} is None" if text == "None" else f"{path} == {text}")
            for place, number in enumerate(_WRITTEN.findall(text)[:MAX_WRITTEN]):
                layout.written[f"numbers_in({path})[{place}]"] = float(number)
        case Raised(name, _):
            layout.facts |= {f"raises {name}", pattern(template, ())}
        case Container(name, items, access):
            if not typed:
                layout.facts.add(f"type({path}) is {name}")
            if access:
                for item, way in zip(items, access, strict=True):
                    _visit(item, way.format(path), layout, typed=way == "{}")
            else:
                _visit_collection(template, path, layout)
        case _:
            assert_never(template)


def _visit_collection(template: Container, path: str, layout: Layout) -> None:
    is_dict = template.type == "dict"
    members = template.items[::2] if is_dict else template.items
    layout.lengths[f"len({path})"] = len(members)
    for place, member in enumerate(members):
        member_path = f"list({path})[{place}]" if is_dict else f"{path}[{place}]"
        _visit(member, member_path, layout)
        if member_path in layout.slots:
            layout.members.setdefault(path, []).append(member_path)
        if isinstance(member, Literal):
            layout.facts.add(f"{member.text} in {path}")
        if is_dict:
            by_place = f"list({path}.values())[{place}]"
            value_path = f"{path}[{member.text}]" if isinstance(member, Literal) else by_place
            # Two keys can print alike, and each number needs a path of its own.
            if member in members[:place]:
                value_path = by_place
            _visit(template.items[2 * place + 1], value_path, layout)


def pattern(template: Template, numbers: Sequence[object]) -> str:
    """The test for a template with these numbers in its slots. None stands for any number."""
    if isinstance(template, Raised):
        return f"raises {template.type}({template.message!r})"
    if isinstance(template, Slot) and numbers[0] is None:
        return f"type(out) is {template.value}"
    return f"out == {_shown(template, iter(numbers))}"


def _shown(template: Template, numbers: Iterator[object]) -> str:
    if isinstance(template, Slot):
        number = next(numbers)
        return WILDCARD if number is None else repr(number)
    if not isinstance(template, Container):
        return template.text if isinstance(template, Literal) else template.type
    items = [_shown(item, numbers) for item in template.items]
    if template.access == ("{}",):
        return items[0]
    if template.type == "dict":
        return "{" + ", ".join(map("{}: {}".format, items[::2], items[1::2])) + "}"
    if template.type == "list":
        return list_display(items)
    if template.type == "tuple":
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if template.access and all(way[3:].isidentifier() for way in template.access):
        items = [f"{way[3:]}={item}" for way, item in zip(template.access, items, strict=True)]
    return f"{template.type}({', '.join(items)})"
