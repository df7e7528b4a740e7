"""TreeHist's public randomness: all that the clients and the server agree on beforehand.

A user, an item or a place in the sketch may be one integer or a NumPy array of `uint64`. The same
lines serve both, so every product is masked to 64 bits.
"""

from dataclasses import dataclass
from typing import Any

__all__ = ["Plan"]

STEP = 8  # bits of the item from one level of the prefix tree to the next
ROWS = 256  # of each sketch; with far fewer, one very common item makes false ones
MAX_BITS = 64
MAX_USERS = 2**32
WORD = 2**64 - 1
HALF_WORD = 2**32 - 1


@dataclass(frozen=True)
class Plan:
    """Users are numbered from 0 and hold items below `2**bits`. The seed is public."""

    users: int
    bits: int
    epsilon: float
    seed: int = 0


def is_valid(plan: Plan) -> bool:
    return 1 <= plan.users <= MAX_USERS and 1 <= plan.bits <= MAX_BITS and plan.epsilon > 0


def levels(plan: Plan) -> int:
    """The number of levels of prefixes. Level 0 is the whole item; each next drops `STEP` bits."""
    return max((int(plan.bits) - 1) // STEP, 1)


def columns(plan: Plan) -> int:
    """The width of a sketch: the first power of two from the square root of the users up."""
    width = 1
    while width * width < plan.users:
        width *= 2
    return width


def _mix(x: Any) -> Any:
    """The output function of the SplitMix64 generator."""
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & WORD
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & WORD
    return x ^ (x >> 31)


def _public_word(stream: int, index: Any, plan: Plan) -> Any:
    """Word number `index` of one of the plan's four streams of public random words."""
    start = _mix((4 * int(plan.seed) + stream) & WORD)
    return _mix((start + index * 0x9E3779B97F4A7C15) & WORD)


def assignment(user: Any, plan: Plan) -> tuple[Any, Any, Any]:
    """The user's level of the tree, row of the sketch and row of the Hadamard matrix."""
    word = _public_word(0, user, plan)
    return 1 + (word >> 32) % levels(plan), word & (ROWS - 1), (word >> 8) & (columns(plan) - 1)


def sketch_hash(prefix: Any, level: Any, row: Any, plan: Plan) -> tuple[Any, Any]:
    """A prefix's column in one row of a level's sketch, and 1 if its sign there is negative.

    Multiply-add-shift on the two halves of the prefix: the top 32 bits are pairwise independent.
    """
    index = level * ROWS + row
    low = _public_word(1, index, plan) * (prefix & HALF_WORD)
    high = _public_word(2, index, plan) * (prefix >> 32)
    mixed = (low + high + _public_word(3, index, plan)) & WORD
    return (mixed >> 32) & (columns(plan) - 1), mixed >> 63
