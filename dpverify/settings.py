"""What the user may choose about a check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Settings:
    seconds: float = 10.0  # the budget of one mechanism, in wall time
    alpha: float = 1e-6  # the chance of a false alarm on one mechanism, all tests together
    seed: int = 0
    jobs: int = 1
    pinned: Mapping[str, Any] = field(default_factory=dict)  # public parameters, from --set
    memory: float = 2.0  # gigabytes that the check of one mechanism may allocate
    only: Literal["prove", "search"] | None = None
