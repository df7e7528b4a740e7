"""The error that is the user's to mend."""

from __future__ import annotations

from dpverify.position import Position


class MechanismError(Exception):
    """A mechanism cannot be checked as it is written. The verdict is `error`."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.position = position
