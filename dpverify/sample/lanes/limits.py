"""What keeps a run within bounded memory, and the two ways in which a step can refuse."""

from __future__ import annotations

# Arrays of floats this long fit the cache, and stay below the size at which malloc maps pages.
LANES = 16_000
MAX_CELLS = 2**22  # the array entries that a batch's variables may hold: 32 MB
MAX_ITEMS = 2**20  # in one list, tuple or string
MAX_BITS = 2**20  # in one int
_CELLS_AN_ARRAY = 32  # what an array costs before it has entries


class TooWide(Exception):
    """The step needs too much memory. It has drawn nothing, and can be tried on fewer lanes."""


class Unsupported(Exception):
    """The step cannot be given Python's meaning. The message says why."""


def check_room(arrays: int, width: int) -> None:
    if arrays * (width + _CELLS_AN_ARRAY) > MAX_CELLS:
        raise TooWide
