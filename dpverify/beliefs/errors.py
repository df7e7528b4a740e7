"""How an analysis says that it has no answer, or no close one."""

from __future__ import annotations

from dpverify.position import Position


class QueryError(ValueError):
    """A function cannot be analysed soundly."""

    def __init__(self, reason: str, position: Position | None = None) -> None:
        super().__init__(reason)
        self.reason, self.position = reason, position

    def __str__(self) -> str:
        at = self.position
        return f"{at.file}:{at.line}: {self.reason}" if at else self.reason


class LooseBound(UserWarning):
    """A result is on the safe side, but may be more than 1% from the truth."""


class Refused(Exception):
    """A policy does not allow the query. The secret had no part in that."""
