"""What is asked of a channel, whatever its source."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dpverify.leakage.distributions import Prior
from dpverify.leakage.figures import Leakage, LeakageError
from dpverify.leakage.matrix import ChannelMatrix
from dpverify.leakage.samples import Samples
from dpverify.settings import Settings


@dataclass(frozen=True)
class Question:
    settings: Settings
    prior: Prior | None = None
    relabel: Callable[[Any], Any] | None = None
    features: Callable[[Any], Any] | None = None
    must_pin: frozenset[str] = frozenset()  # names in `settings.pinned` that a function must have

    def of_matrix(self, matrix: ChannelMatrix) -> Leakage:
        shown = matrix.features(self.features) if self.features else matrix
        return shown.leakage(self.prior, self.relabel)

    def of_samples(self, samples: Samples) -> Leakage:
        from dpverify.leakage.estimation import estimate  # it loads SciPy

        if self.prior is not None:
            raise LeakageError(
                "samples take no prior: theirs is the frequency of each secret. A matrix file "
                "needs --channel"
            )
        if self.features:
            samples = samples.features(self.features)
        if self.relabel:
            samples = samples.relabel(self.relabel)
        return estimate(samples, self.settings.alpha, self.settings.seed)
