"""Where the noise calls get their random bits: the operating system, a block at a time."""

from __future__ import annotations

import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

WORD_BITS = 64
_BLOCK_BYTES = 2048


class Source:
    """Uniform 64-bit words. No word is given out twice."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.read = read
        self._words: list[int] = []

    def word(self) -> int:
        # `pop` and `extend` are atomic, so threads need no lock, and a fork can leave none held.
        while True:
            try:
                return self._words.pop()
            except IndexError:
                self._words.extend(memoryview(self.read(_BLOCK_BYTES)).cast("Q").tolist())

    def bits(self, count: int) -> int:
        """A uniform integer below `2**count`."""
        if count <= WORD_BITS:
            return self.word() >> (WORD_BITS - count)
        return int.from_bytes(self.read((count + 7) // 8)) >> (-count % 8)

    def make_secret(self) -> None:
        """Forget the words in hand, and take all further ones from the operating system."""
        self.read = os.urandom
        self._words.clear()


_system = Source(os.urandom)
_source: ContextVar[Source] = ContextVar("source", default=_system)
current = _source.get


def _after_fork() -> None:
    _system.make_secret()
    current().make_secret()


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make this thread's noise repeatable, and so not private. For checks only."""
    source = Source(random.Random(int(seed)).randbytes)
    token = _source.set(source)
    try:
        yield
    finally:
        _source.reset(token)
        source.make_secret()  # a task started in the block has a copy of the context
