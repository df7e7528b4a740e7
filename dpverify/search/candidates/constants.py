"""The numbers and strings that a mechanism names. Its behaviour is likeliest to change at them."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from dpverify.search.candidates.ranked import distinct

MAX_CONSTANTS = 16
LARGEST = 2**32


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...] = ()
    strings: tuple[str, ...] = ()

    def after(self, values: Iterable[Any]) -> Constants:
        """These constants, behind those that `values` hold at any depth."""
        found = [leaf for value in values for leaf in leaves(value)]
        numbers = (float(x) for x in found if type(x) in (int, float) and abs(x) <= LARGEST)
        strings = (x for x in found if type(x) is str and len(x) <= 24)
        return Constants(
            tuple(distinct([*numbers, *self.numbers]))[:MAX_CONSTANTS],
            tuple(distinct([*strings, *self.strings]))[:MAX_CONSTANTS],
        )

    def sizes(self, limit: int) -> list[int]:
        """Lengths just past the whole numbers named, as the code may treat longer lists apart."""
        return [int(x) + 1 for x in self.numbers if x.is_integer() and 2 <= x < limit]


def constants_of(function: Any) -> Constants:
    """Those in the function, in the helpers of its module that it calls, and in names it reads."""
    found: list[Any] = []
    queue = [inspect.unwrap(function)]
    for current in queue:
        if not isinstance(current, FunctionType):
            continue
        named = [cell.cell_contents for cell in current.__closure__ or () if _is_filled(cell)]
        for code in _codes(current.__code__):
            found += [value for value in code.co_consts if value != current.__doc__]
            named += [current.__globals__.get(name) for name in code.co_names]
        for value in named:
            helper = inspect.unwrap(value) if isinstance(value, FunctionType) else None
            if helper is None:
                found.append(value)
            elif helper.__module__ == current.__module__ and helper not in queue:
                queue.append(helper)
    return Constants().after(found)


def leaves(value: Any, depth: int = 4) -> Iterator[Any]:
    """The scalars in a value; of a long collection, those in its first items."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif isinstance(value, dict):
        value = [*value.values(), *value]
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    elif type(value).__module__ == "numpy" and getattr(value, "size", 1 << 20) < 1 << 20:
        value = value.tolist()
    if not isinstance(value, list | tuple):
        yield value
    elif depth:
        for item in value[:MAX_CONSTANTS]:
            yield from leaves(item, depth - 1)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True
