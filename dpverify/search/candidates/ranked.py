"""Combines lists of options, each with its best first, into one such list."""

from __future__ import annotations

import heapq
import io
import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def ranked_product(*options: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Every combination, by the product of its ranks: few and slight departures come first."""
    if not all(options):
        return
    start = (0,) * len(options)
    queue, seen = [(1, 0, start)], {start}
    while queue:
        _, _, ranks = heapq.heappop(queue)
        yield tuple(values[rank] for values, rank in zip(options, ranks, strict=True))
        for place, values in enumerate(options):
            after = (*ranks[:place], ranks[place] + 1, *ranks[place + 1 :])
            if after[place] < len(values) and after not in seen:
                seen.add(after)
                heapq.heappush(queue, (math.prod(rank + 1 for rank in after), len(seen), after))


def interleaved(*sources: Iterable[T]) -> Iterator[T]:
    """One from each in turn, until all have ended."""
    waiting = [iter(source) for source in sources]
    while waiting:
        for source in list(waiting):
            try:
                yield next(source)
            except StopIteration:
                waiting.remove(source)


def distinct(values: Iterable[T]) -> Iterator[T]:
    """Without repeats."""
    seen = set()
    for value in values:
        key = fingerprint(value)
        if key not in seen:
            seen.add(key)
            yield value


def fingerprint(value: Any) -> int:
    """A hash of the contents. Lists have none, NaN equals nothing, and `repr` cuts arrays short."""
    pickler = pickle.Pickler(pickled := io.BytesIO())
    pickler.fast = True  # or one row listed twice would differ from two equal rows
    try:
        pickler.dump(value)
    except Exception:  # such as a lambda
        return hash(repr(value))
    return hash(pickled.getvalue())
