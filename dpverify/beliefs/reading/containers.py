"""Sets and ranges for a function that runs as itself, in which `in` works on a whole box."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dpverify.beliefs.reading.stand_ins import StandIn, contains


class _Members:
    def __contains__(self: Any, item: object) -> bool:
        if isinstance(item, StandIn) and set(map(type, self)) == {int}:
            return contains(tuple(self), item)
        return bool(super().__contains__(item))  # type: ignore[misc]

    def __repr__(self: Any) -> str:
        return repr(set(self) if isinstance(self, set) else frozenset(self))


SETS = {cls: type(cls.__name__, (_Members, cls), {}) for cls in (set, frozenset)}


class Range:
    """`range` itself cannot have subclasses."""

    def __init__(self, *ends: Any) -> None:
        self.plain = range(*ends)

    def __contains__(self, item: object) -> bool:
        return contains(self.plain, item)

    def __iter__(self) -> Iterator[int]:
        return iter(self.plain)

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, index: Any) -> Any:
        return self.plain[index]

    def __eq__(self, other: object) -> bool:
        return self.plain == other

    def __hash__(self) -> int:
        return hash(self.plain)

    def __repr__(self) -> str:
        return repr(self.plain)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plain, name)
