"""Runs of a system, each a secret and an observation, and the figures estimated from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dpverify.grouping import Integers, groups, joint_codes
from dpverify.leakage.figures import FEATURES_ONLY, Leakage, LeakageError
from dpverify.leakage.information import estimates
from dpverify.leakage.labels import classes_of
from dpverify.leakage.observations import from_values
from dpverify.leakage.points import Points
from dpverify.leakage.shannon import Floats, entropy

_FEW_VALUES = 32  # so few are never binned


@dataclass(frozen=True, eq=False)
class Samples:
    """An observation has a column of `numbers` and a column of `words` for each of its parts.

    A word is the code of what has no distance: a string, NaN, or the shape of a returned value.
    Observations are only near each other if all their words agree. A plain number has the word 0.
    """

    labels: tuple[Any, ...]
    secrets: Integers  # places in `labels`
    numbers: Floats
    words: Integers
    names: tuple[str, ...] = ()  # of the parts, where a file has a header
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        secrets: Iterable[Any],
        observations: Iterable[Any],
        features: Callable[[Any], Any] | None = None,
    ) -> Samples:
        """From two sequences of one length. `features` maps each observation to what is kept."""
        labels, codes = _secrets(secrets)
        if features is not None:
            is_table = hasattr(observations, "__array__")  # a data frame iterates over its names
            observations = map(features, np.asarray(observations) if is_table else observations)
        numbers, words = from_values(observations)
        if len(numbers) != len(codes):
            raise LeakageError(f"there are {len(codes)} secrets for {len(numbers)} observations")
        return cls(labels, codes, numbers, words, notes=(FEATURES_ONLY,) * bool(features))

    def relabel(self, function: Callable[[Any], Any]) -> Samples:
        """The samples with each secret replaced by its class, such as whether it is below 50."""
        labels, classes = classes_of(map(function, self.labels))
        return replace(self, labels=labels, secrets=classes[self.secrets])

    def features(self, function: Callable[[Any], Any]) -> Samples:
        """The samples with `function` of each observation: of its number, or of its row of them."""
        if self.words.any():
            raise LeakageError("features of a file need observations that are all numbers")
        rows = self.numbers if self.numbers.shape[1] > 1 else self.numbers[:, 0]
        numbers, words = from_values(map(function, rows))
        return Samples(self.labels, self.secrets, numbers, words, (), (*self.notes, FEATURES_ONLY))

    def select(self, wanted: Sequence[str]) -> Samples:
        """The samples with only some columns of their file: by name, or by number from 2 up."""
        numbered = [str(place + 2) for place in range(self.numbers.shape[1])]
        names = [name.lower() for name in self.names]
        places = {name: place for each in (numbered, names) for place, name in enumerate(each)}
        if unknown := [name for name in wanted if name.strip().lower() not in places]:
            known = ", ".join((self.names or numbered)[:20])
            raise LeakageError(f"no observation has a column {unknown[0]!r}; they have: {known}")
        columns = [places[name.strip().lower()] for name in wanted]
        numbers, words = self.numbers[:, columns], self.words[:, columns]
        return Samples(self.labels, self.secrets, numbers, words, (), (*self.notes, FEATURES_ONLY))

    def leakage(self, alpha: float, seed: int) -> Leakage:
        """The estimates. `alpha` is the chance that `leaks` is true when nothing leaks."""
        from dpverify.leakage.independence import is_dependent
        from dpverify.leakage.risk import estimate_risk
        from dpverify.leakage.rows import Rows

        if len(self.secrets) < 2:
            raise LeakageError("estimates need at least 2 samples")
        rng = np.random.default_rng(seed)
        points, codes = Points.of(self._kinds(), self.numbers)
        order = rng.permutation(len(codes))
        rows = Rows(joint_codes(self.secrets)[order], codes[order], points)
        shares = rows.totals / len(rows)

        is_binned = _needs_bins(points, len(shares))
        # With fewer bins than secrets, even a channel that hides nothing would seem to.
        wanted = min(4 * len(shares), len(rows) // 8)
        bins = rows.cells if wanted <= math.isqrt(len(rows)) else rows.binned(wanted)
        estimators = estimates(rows.secrets, bins if is_binned else rows.codes, rng)
        risk = estimate_risk(rows)
        guessing_error = 1 - float(shares.max())
        return Leakage(
            method="sampled",
            leaks=is_dependent(rows, alpha),
            secrets=len(shares),
            observations=len(points),
            entropy=entropy(shares),
            mutual_information=min(max(estimators["chao_sec"], 0.0), entropy(shares)),
            guessing_error=guessing_error,
            bayes_risk=min(risk.errors[risk.rule], guessing_error),
            rows=len(rows),
            alpha=alpha,
            bins=int(bins.max()) + 1 if is_binned else None,
            estimators=estimators,
            risk=risk,
            notes=self.notes + _warnings(rows.totals, points, is_binned),
        )

    def _kinds(self) -> Integers:
        worded = self.words[:, self.words.any(axis=0)]
        return joint_codes(*worded.T) if worded.size else np.zeros(len(self.secrets), int)


def _secrets(secrets: Iterable[Any]) -> tuple[tuple[Any, ...], Integers]:
    array = np.asarray(secrets) if hasattr(secrets, "__array__") else None
    if array is not None and array.ndim == 1 and array.size and array.dtype.kind in "biufU":
        codes, examples = groups(array)
        labels = tuple(array[examples].tolist())
    else:
        labels, codes = classes_of(secrets if array is None else array.tolist())
    if any(label != label for label in labels if isinstance(label, float)):
        raise LeakageError("a secret is NaN")
    return labels, codes


def _needs_bins(points: Points, secrets: int) -> bool:
    """Whether the observations are so fine-grained that counting equal ones would say nothing."""
    total, alone = int(points.sizes.sum()), int(np.count_nonzero(points.sizes == 1))
    if not points.numbers.size or (points.numbers == np.rint(points.numbers)).all():
        return bool(points.numbers.size) and len(points) > _FEW_VALUES and alone > total / 2
    return alone > total / 2 or (
        len(points) > max(_FEW_VALUES, secrets) and alone > len(points) / 20
    )


def _warnings(totals: Integers, points: Points, is_binned: bool) -> tuple[str, ...]:
    warnings = []
    if len(totals) == 1:
        warnings.append("Every row has the same secret, so there is nothing to learn.")
    elif np.count_nonzero(totals == 1) > totals.sum() / 2:
        warnings.append(
            "Most secrets occur once, too seldom to learn from. Group them into classes."
        )
    if not is_binned and np.count_nonzero(points.sizes == 1) > totals.sum() / 2:
        warnings.append(
            "Most observations occur once, so the mutual information runs far too high."
        )
    return tuple(warnings)
