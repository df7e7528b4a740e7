"""Where the noise calls get their random bits."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_generator: ContextVar[random.Random] = ContextVar("generator", default=random.SystemRandom())
current = _generator.get


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make this thread's noise repeatable, and so not private. For checks only."""
    token = _generator.set(random.Random(int(seed)))
    try:
        yield
    finally:
        _generator.reset(token)
