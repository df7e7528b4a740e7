"""A channel as a matrix of probabilities: its figures, and the ways to combine channels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dpverify.leakage.distributions import SUM_TOLERANCE, Prior, first_fault, prior_over
from dpverify.leakage.figures import FEATURES_ONLY, Leakage, LeakageError
from dpverify.leakage.labels import checked_labels, classes_of, places_among
from dpverify.leakage.shannon import CAPACITY_TOLERANCE, Floats, capacity_bounds, entropy, surprise

MAX_ENTRIES = 25_000_000
_ROUNDING = 1e-11  # a ratio of two entries this close to 1 is no leak


class Accuracy(NamedTuple):
    """How far the entries that were worked out from a program can be trusted."""

    error: float = 0.0  # of an entry, as a share of it
    faint: float = 0.0  # of a smaller entry, it is only known that it is not zero


class ChannelMatrix:
    """`probabilities[s, o]` is the chance of observation `o` when the secret is `s`.

    Labels are matched by their text, so a file's "3" is a program's 3. Omitted, they are 0, 1, ...
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        secrets: Iterable[Any] | None = None,
        observations: Iterable[Any] | None = None,
        *,
        accuracy: Accuracy = Accuracy(),  # noqa: B008
        notes: Iterable[str] = (),
    ) -> None:
        try:
            matrix = np.asarray(probabilities, dtype=float)
        except (TypeError, ValueError):
            matrix = np.empty(0)
        if matrix.ndim != 2 or not matrix.size:
            raise LeakageError("a channel needs a row of probabilities a secret, all of one length")
        self.secrets = checked_labels(secrets, len(matrix), "secret")
        self.observations = checked_labels(observations, matrix.shape[1], "observation")
        if fault := first_fault(matrix, SUM_TOLERANCE):
            raise LeakageError(f"the row of secret {self.secrets[fault[0]]} {fault[1]}")
        self.probabilities: Floats = matrix / matrix.sum(axis=1, keepdims=True)
        self.notes = tuple(notes)
        self._accuracy = accuracy
        self._given_secrets = None if secrets is None else self.secrets
        self._given_observations = None if observations is None else self.observations

    def __repr__(self) -> str:
        return f"<ChannelMatrix: {len(self.secrets)} by {len(self.observations)}>"

    def then(self, second: ChannelMatrix) -> ChannelMatrix:
        """The cascade: this channel's observation is the secret of `second`."""
        rows = second._rows_for(self.observations, self._given_observations is not None)
        _limit(len(self.secrets), len(second.observations))
        product = self.probabilities @ rows
        return self._derived(product, self._given_secrets, second._given_observations, second)

    __matmul__ = then

    def mix(self, other: ChannelMatrix, weight: float) -> ChannelMatrix:
        """Internal choice: this channel with probability `weight`, else `other`, unannounced."""
        if not 0 <= weight <= 1:
            raise LeakageError(f"the weight must be from 0 to 1, not {weight}")
        if len(self.secrets) != len(other.secrets):
            sizes = f"{len(self.secrets)} and {len(other.secrets)}"
            raise LeakageError(f"the channels of a choice need the same secrets, but have {sizes}")
        rows = other._rows_for(self.secrets, self._given_secrets is not None)
        columns = np.array(places_among(other.observations, self.observations))
        new = np.flatnonzero(columns < 0)
        columns[new] = len(self.observations) + np.arange(len(new))
        labels = [*self.observations, *(other.observations[place] for place in new)]
        _limit(len(self.secrets), len(labels))
        mixed = np.pad(weight * self.probabilities, ((0, 0), (0, len(new))))
        mixed[:, columns] += (1 - weight) * rows
        is_named = self._given_observations or other._given_observations
        return self._derived(mixed, self._given_secrets, labels if is_named else None, other)

    def features(self, function: Callable[[Any], Any]) -> ChannelMatrix:
        """The channel that shows only `function` of each observation."""
        labels, classes = classes_of(map(function, self.observations))
        merged = np.zeros((len(labels), len(self.secrets)))
        np.add.at(merged, classes, self.probabilities.T)
        notes = (*self.notes, FEATURES_ONLY)
        return ChannelMatrix(
            merged.T, self._given_secrets, labels, accuracy=self._accuracy, notes=notes
        )

    def leakage(
        self, prior: Prior | None = None, relabel: Callable[[Any], Any] | None = None
    ) -> Leakage:
        """The figures under `prior`: chances in the order of the secrets, or by their labels.

        With `relabel`, they are about the class that it gives each secret.
        """
        chances = prior_over(self.secrets, prior, self._given_secrets is not None)
        if relabel is not None:
            labels, classes = classes_of(map(relabel, self.secrets))
            joint = np.zeros((len(labels), len(self.observations)))
            np.add.at(joint, classes, chances[:, None] * self.probabilities)
            shares = joint.sum(axis=1)
            rows = joint[shares > 0] / shares[shares > 0, None]
            return self._derived(rows, None, None).leakage(shares[shares > 0])
        matrix = self.probabilities[:, self.probabilities.any(axis=0)]
        highest, lowest = matrix.max(axis=0), matrix.min(axis=0)
        with np.errstate(divide="ignore"):
            losses = np.log(highest) - np.log(lowest)
        leaks = bool(losses.max() > _ROUNDING + 2 * self._accuracy.error)
        epsilon, notes = self._epsilon(matrix, losses) if leaks else (0.0, [])
        information = entropy(chances @ matrix) - float(chances @ surprise(matrix).sum(axis=1))
        guessing_error = 1 - float(chances.max())
        risk = 1 - float((chances[:, None] * matrix).max(axis=0).sum())
        lower, upper = capacity_bounds(matrix) if leaks else (0.0, 0.0)
        if upper - lower > 100 * CAPACITY_TOLERANCE:
            notes.append(f"The Shannon capacity lies between {lower:.5f} and {upper:.5f} bits.")
        return Leakage(
            method="computed",
            leaks=leaks,
            secrets=len(matrix),
            observations=matrix.shape[1],
            entropy=entropy(chances),
            mutual_information=min(max(information, 0.0), entropy(chances)) if leaks else 0.0,
            guessing_error=guessing_error,
            bayes_risk=min(max(risk, 0.0), guessing_error) if leaks else guessing_error,
            bayes_capacity=float(highest.sum()) if leaks else 1.0,
            shannon_capacity=upper,
            epsilon=epsilon,
            notes=(*self.notes, *notes),
        )

    def _epsilon(self, matrix: Floats, losses: Floats) -> tuple[float | None, list[str]]:
        faint = self._accuracy.faint
        is_sure = ~((matrix > 0) & (matrix < faint)).any(axis=0)
        is_sure |= np.isinf(losses) & (matrix.max(axis=0) >= faint)
        epsilon = float(losses[is_sure].max(initial=0))
        if is_sure.all() or epsilon == math.inf:
            return epsilon, []
        return None, [
            f"Epsilon is at least {epsilon:.6g}. It may be more on observations with a chance "
            f"below {faint:.0e}, which were not all worked out."
        ]

    def _rows_for(self, wanted: Sequence[Any], are_named: bool) -> Floats:
        """This channel's rows for these secrets: by label or, lacking labels, in order."""
        places = places_among(wanted, self.secrets)
        if are_named and -1 not in places:
            return self.probabilities[places]
        if are_named and self._given_secrets is not None:
            raise LeakageError(f"the second channel has no secret {wanted[places.index(-1)]!r}")
        if len(wanted) != len(self.secrets):
            sizes = f"{len(wanted)} rows, but has {len(self.secrets)}"
            raise LeakageError(f"the second channel needs {sizes}")
        return self.probabilities

    def _derived(
        self,
        matrix: Floats,
        secrets: Iterable[Any] | None,
        observations: Iterable[Any] | None,
        *others: ChannelMatrix,
    ) -> ChannelMatrix:
        errors, faints = zip(*(each._accuracy for each in (self, *others)), strict=True)
        notes = dict.fromkeys(note for each in (self, *others) for note in each.notes)
        accuracy = Accuracy(sum(errors), max(faints))
        return ChannelMatrix(matrix, secrets, observations, accuracy=accuracy, notes=notes)


def _limit(secrets: int, observations: int) -> None:
    if secrets * observations > MAX_ENTRIES:
        raise LeakageError(
            f"a matrix of {secrets:,} by {observations:,} has more than {MAX_ENTRIES:,} entries"
        )
