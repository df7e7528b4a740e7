"""Runs of a system, each a secret and an observation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dpverify.grouping import Integers, groups, joint_codes
from dpverify.leakage.figures import FEATURES_ONLY, LeakageError
from dpverify.leakage.labels import classes_of
from dpverify.leakage.observations import from_values
from dpverify.leakage.shannon import Floats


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

    def kinds(self) -> Integers:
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
