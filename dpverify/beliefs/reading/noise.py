"""One draw of noise. It is drawn only as far as the function looks at it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from dpverify.api.distributions import Distribution
from dpverify.beliefs import limits
from dpverify.beliefs.probability import Chance
from dpverify.beliefs.reading.laws import Law, share
from dpverify.beliefs.reading.run import Run

_LAPLACES = (Distribution.LAPLACE, Distribution.DISCRETE_LAPLACE)
_CHANCES_A_STEP = 4


@dataclass(slots=True, eq=False)
class Draw:
    """On this path it is above `low` and at most `high`."""

    run: Run
    law: Law
    low: Any
    high: Any

    def at_most(self, bound: Any) -> bool:
        if not self.low < bound < self.high:
            return bool(bound >= self.high)
        whole = self.low, self.high
        parts = (self.low, bound), (bound, self.high)
        self.low, self.high = self.run.pick(lambda: [(p, share(self.law, p, whole)) for p in parts])
        return bool(self.high == bound)


@dataclass(slots=True, frozen=True)
class Noise:
    """A draw itself if `width` is None; else the least k with `draw <= offset + k * width`."""

    draw: Draw
    offset: Any
    width: Any

    @classmethod
    def of(cls, run: Run, law: Law) -> Noise:
        run.has_noise = True
        return cls(Draw(run, law, *law.support()), 0, 1 if law.whole else None)

    @property
    def low(self) -> Any:
        """Of an integer: it is above this."""
        low = self.draw.low
        return low if low == -math.inf else (low - self.offset) // self.width

    @property
    def high(self) -> Any:
        high = self.draw.high
        return high if high == math.inf else -((self.offset - high) // self.width)

    def count(self) -> Any:
        return math.inf if self.width is None else self.high - self.low

    def is_laplace(self) -> bool:
        return self.draw.law.distribution in _LAPLACES

    def is_untouched(self) -> bool:
        return (self.draw.low, self.draw.high) == self.draw.law.support()

    def is_memoryless(self) -> bool:
        """Whether it is geometric from its one finite end, wherever that is."""
        draw = self.draw
        if draw.high == math.inf:
            return self.is_laplace() and -draw.law.whole <= draw.low == self._edge(self.low)
        return self.is_laplace() and 0 >= draw.high == self._edge(self.high)

    def at_most(self, bound: Any) -> bool:
        return self.draw.at_most(bound if self.width is None else self._edge(math.floor(bound)))

    def is_faint(self) -> bool:
        """Parts off the far tails. What is left has finitely many values."""
        reach = math.ceil(self.draw.law.reach() / self.width)
        start = min(self.high, 0) - reach if self.low == -math.inf else self.low
        stop = max(self.low, 0) + reach if self.high == math.inf else self.high
        return not self.at_most(stop) or self.at_most(start)

    def chance(self, k: int) -> Chance:
        return share(self.draw.law, self._part(k), (self.draw.low, self.draw.high))

    def chances(self) -> list[tuple[int, Chance]]:
        """Of each of its values, which are finitely many."""
        self.draw.run.spend(self.count() // _CHANCES_A_STEP)
        return [(k, self.chance(k)) for k in range(self.low + 1, self.high + 1)]

    def value(self) -> int:
        draw = self.draw
        if self.count() == math.inf and self.is_faint():
            draw.run.give_up(None)
        while self.count() > limits.FEW:
            self.at_most((self.low + self.high) // 2)
        if self.count() > 1:
            draw.low, draw.high = self._part(draw.run.pick(self.chances))
        return int(self.high)

    def _edge(self, k: Any) -> Any:
        return self.offset + k * self.width

    def _part(self, k: int) -> tuple[Any, Any]:
        return max(self._edge(k - 1), self.draw.low), min(self._edge(k), self.draw.high)
