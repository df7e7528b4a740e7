"""Runs of a system, each a secret and an observation, and the figures estimated from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dpverify.leakage.figures import Leakage, LeakageError
from dpverify.leakage.information import estimates
from dpverify.leakage.points import Points, joint_codes
from dpverify.leakage.shannon import Floats, Integers, entropy
from dpverify.outcomes import split

_FEW_VALUES = 32  # so few are never binned


@dataclass(frozen=True, eq=False)
class Samples:
    """An observation has a column of `numbers` and a column of `words` for each of its parts.

    Where the word is 0 the part is its number. Any other word is the code of a value that has no
    distance to others, such as a string, and the number is then 0.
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
        secrets: Iterable[Hashable],
        observations: Iterable[Any],
        features: Callable[[Any], Any] | None = None,
    ) -> Samples:
        """From two sequences of one length. `features` maps each observation to what is kept."""
        labels, codes = coded(secrets.tolist() if isinstance(secrets, np.ndarray) else secrets)
        kept = observations if features is None else [features(o) for o in observations]
        numbers, words = _columns(kept)
        if len(numbers) != len(codes):
            raise LeakageError(f"there are {len(codes)} secrets for {len(numbers)} observations")
        return cls(labels, codes, numbers, words, notes=() if features is None else (_FEATURES,))

    def relabel(self, function: Callable[[Any], Hashable]) -> Samples:
        """The samples with each secret replaced by its class, such as whether it is below 50."""
        labels, classes = coded(map(function, self.labels))
        return replace(self, labels=labels, secrets=classes[self.secrets])

    def select(self, columns: Sequence[int]) -> Samples:
        """The samples with only these parts of each observation, counted from 0."""
        return replace(
            self,
            numbers=self.numbers[:, columns],
            words=self.words[:, columns],
            names=tuple(self.names[column] for column in columns if self.names),
            notes=(*self.notes, _FEATURES),
        )

    def leakage(self, alpha: float = 1e-6, seed: int = 0) -> Leakage:
        """The estimates. `alpha` is the chance that `leaks` is true when nothing leaks."""
        from dpverify.leakage.independence import is_dependent
        from dpverify.leakage.risk import estimate_risk
        from dpverify.leakage.rows import Rows

        if len(self.secrets) < 2:
            raise LeakageError("estimates need at least 2 samples")
        if not 0 < alpha < 1:
            raise LeakageError(f"alpha must be between 0 and 1, not {alpha}")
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


_FEATURES = "The figures hold for the chosen features only: the whole observation may leak more."


def coded(values: Iterable[Hashable]) -> tuple[tuple[Any, ...], Integers]:
    """The distinct values in the order that they come, and the place of each value among them."""
    places: dict[Hashable, int] = {}
    codes = np.array([places.setdefault(value, len(places)) for value in values], int)
    return tuple(places), codes


def without_infinities(numbers: Floats) -> tuple[Floats, Integers]:
    """Numbers and words for a table in which NaN and the infinities, having no distance, are words."""
    words = np.select([np.isnan(numbers), numbers == np.inf, numbers == -np.inf], [1, 2, 3], 0)
    return np.where(words == 0, numbers, 0.0), words.astype(np.int32)


def _columns(observations: Iterable[Any]) -> tuple[Floats, Integers]:
    array = np.asarray(observations) if hasattr(observations, "__array__") else None
    if array is not None and array.dtype.kind in "biuf" and array.size:
        return without_infinities(array.reshape(len(array), -1).astype(float))
    parts = [split(one) for one in (observations if array is None else array.tolist())]
    numbers = np.zeros((len(parts), max([1, *(len(found) for _, found in parts)])))
    for row, (_, found) in zip(numbers, parts, strict=True):
        row[: len(found)] = found
    numbers, words = without_infinities(numbers)
    words += 4 * coded(template for template, _ in parts)[1][:, None]
    return numbers, words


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
