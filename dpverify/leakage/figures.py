"""The result of measuring a channel."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from dpverify.position import Position

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEATURES_ONLY = (
    "The figures hold for the chosen features only: the whole observation may leak more."
)


class LeakageError(ValueError):
    """The input cannot be measured as it is. The message says where, and why."""


@dataclass(frozen=True)
class CurvePoint:
    rows: int  # of training
    error: float


@dataclass(frozen=True)
class RiskEstimate:
    rule: str  # the key of `errors` that did best within the training rows
    errors: dict[str, float]  # each rule's share of wrong guesses on test rows
    test_rows: int
    standard_error: float
    cover_hart_bound: float
    curve: tuple[CurvePoint, ...]
    converged: bool


@dataclass(frozen=True, repr=False)
class Leakage:
    """Information is in bits. A figure that does not apply is None. `print` it."""

    method: Literal["computed", "sampled"]
    leaks: bool
    secrets: int
    observations: int  # distinct ones
    entropy: float  # of the secret
    mutual_information: float
    guessing_error: float
    bayes_risk: float
    multiplicative_leakage: float = field(init=False)
    min_entropy_leakage: float = field(init=False)
    bayes_security: float | None = field(init=False)
    bayes_capacity: float | None = None
    shannon_capacity: float | None = None
    epsilon: float | None = None
    rows: int | None = None
    alpha: float | None = None
    bins: int | None = None
    estimators: dict[str, float] | None = None
    risk: RiskEstimate | None = None
    notes: tuple[str, ...] = ()
    name: str | None = None  # of the function or the files
    position: Position | None = None
    parameters: dict[str, Any] | None = None
    seconds: float = 0.0

    def __post_init__(self) -> None:
        gain = (1 - self.bayes_risk) / (1 - self.guessing_error)
        security = self.bayes_risk / self.guessing_error if self.guessing_error else None
        object.__setattr__(self, "multiplicative_leakage", gain)
        object.__setattr__(self, "min_entropy_leakage", math.log2(gain))
        object.__setattr__(self, "bayes_security", security)

    def __repr__(self) -> str:
        from dpverify.report.leakage_report import leakage_lines
        from dpverify.report.text import unstyled

        return unstyled(leakage_lines(self)).rstrip()

    def plot(self) -> Figure:
        """The convergence curve, as a Matplotlib figure."""
        from dpverify.report.leakage_report import curve_figure

        if self.risk is None:
            raise ValueError("a computed channel has no convergence curve")
        return curve_figure(self, self.risk)
