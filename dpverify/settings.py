"""What the user may choose about a check."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal


@dataclass(frozen=True)
class Settings:
    seconds: float = 10.0  # the budget of one mechanism, in wall time
    alpha: float = 1e-6  # the chance of a false alarm on one mechanism, all tests together
    seed: int = 0
    jobs: int = 1
    cluster: str | None = None  # the address of a Dask scheduler
    pinned: Mapping[str, Any] = field(default_factory=dict)  # public parameters, from --set
    memory: float = 2.0  # gigabytes that the check of one mechanism may allocate
    only: Literal["prove", "search"] | None = None
    growth: bool = False  # whether to work out how a violation's loss grows with the length

    def validated(self) -> Settings:
        """Raises ValueError, with a message that starts with the name of the setting."""
        for name, below in (("seconds", math.inf), ("alpha", 1), ("memory", math.inf)):
            value = getattr(self, name)
            if (
                isinstance(value, bool)
                or not isinstance(value, Real)
                or not 0 < float(value) < below
            ):
                limit = "a number between 0 and 1" if below == 1 else "a positive number"
                raise ValueError(f"{name} must be {limit}, not {value!r}")
        for name, least in (("seed", 0), ("jobs", 1)):
            value = getattr(self, name)
            if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")
        if self.cluster is not None and not (isinstance(self.cluster, str) and self.cluster):
            raise ValueError(f"cluster must be the address of a scheduler, not {self.cluster!r}")
        if self.only not in (None, "prove", "search"):
            raise ValueError(f"only must be 'prove' or 'search', not {self.only!r}")
        return self
