"""A channel as a matrix of probabilities: its figures, and the two ways to combine channels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dpverify.leakage.figures import Leakage, LeakageError
from dpverify.leakage.shannon import CAPACITY_TOLERANCE, Floats, capacity_bounds, entropy, surprise

Prior: TypeAlias = Mapping[Any, float] | Sequence[float] | Floats

MAX_ENTRIES = 25_000_000
SUM_TOLERANCE = 1e-6
_ROUNDING = 1e-11  # a ratio of two entries this close to 1 is no leak


class ChannelMatrix:
    """`probabilities[s, o]` is the chance of observation `o` when the secret is `s`.

    Labels are matched by their text, so a file's "3" is a program's 3. Omitted, they are 0, 1, ...
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        secrets: Iterable[Any] | None = None,
        observations: Iterable[Any] | None = None,
    ) -> None:
        matrix = np.asarray(probabilities, dtype=float)
        if matrix.ndim != 2 or not matrix.size:
            raise LeakageError("a channel needs one row of probabilities for each secret")
        self.secrets = _labels(secrets, len(matrix), "secret")
        self.observations = _labels(observations, matrix.shape[1], "observation")
        self._by_position = secrets is None, observations is None
        if fault := first_fault(matrix, SUM_TOLERANCE):
            raise LeakageError(f"the row of secret {self.secrets[fault[0]]} {fault[1]}")
        self.probabilities: Floats = matrix / matrix.sum(axis=1, keepdims=True)

    def __repr__(self) -> str:
        return f"<ChannelMatrix: {len(self.secrets)} by {len(self.observations)}>"

    def then(self, second: ChannelMatrix) -> ChannelMatrix:
        """The cascade: this channel's observation is the secret of `second`."""
        by_position = self._by_position[1] or second._by_position[0]
        rows = _places(self.observations, second.secrets, by_position, "the next channel")
        check_size(len(self.secrets), len(second.observations))
        product = self.probabilities @ second.probabilities[rows]
        cascade = ChannelMatrix(product, self.secrets, second.observations)
        cascade._by_position = self._by_position[0], second._by_position[1]
        return cascade

    __matmul__ = then

    def mix(self, other: ChannelMatrix, weight: float) -> ChannelMatrix:
        """Internal choice: this channel with probability `weight`, else `other`, unannounced."""
        if not 0 <= weight <= 1:
            raise LeakageError(f"the weight must be from 0 to 1, not {weight}")
        if len(self.secrets) != len(other.secrets):
            sizes = f"{len(self.secrets)} and {len(other.secrets)}"
            raise LeakageError(f"the channels of a choice need the same secrets, but have {sizes}")
        by_position = self._by_position[0] or other._by_position[0]
        rows = _places(self.secrets, other.secrets, by_position, "the other channel")
        known = set(map(str, self.observations))
        labels = [*self.observations, *(o for o in other.observations if str(o) not in known)]
        check_size(len(self.secrets), len(labels))
        mixed = np.zeros((len(self.secrets), len(labels)))
        mixed[:, : len(self.observations)] = weight * self.probabilities
        columns = _places(other.observations, labels, False, "the choice")
        np.add.at(mixed.T, columns, (1 - weight) * other.probabilities[rows].T)
        choice = ChannelMatrix(mixed, self.secrets, labels)
        choice._by_position = self._by_position[0], self._by_position[1] and other._by_position[1]
        return choice

    def leakage(self, prior: Prior | None = None) -> Leakage:
        """The figures under `prior`: chances in the order of the secrets, or by their labels."""
        chances = prior_over(self.secrets, prior)
        matrix = self.probabilities[:, self.probabilities.any(axis=0)]
        highest, lowest = matrix.max(axis=0), matrix.min(axis=0)
        with np.errstate(divide="ignore"):
            epsilon = float((np.log(highest) - np.log(lowest)).max())
        leaks = epsilon > _ROUNDING
        information = entropy(chances @ matrix) - float(chances @ surprise(matrix).sum(axis=1))
        guessing_error = 1 - float(chances.max())
        risk = 1 - float((chances[:, None] * matrix).max(axis=0).sum())
        lower, upper = capacity_bounds(matrix) if leaks else (0.0, 0.0)
        is_open = upper - lower > 100 * CAPACITY_TOLERANCE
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
            epsilon=epsilon if leaks else 0.0,
            notes=(f"The Shannon capacity lies between {lower:.5f} and {upper:.5f} bits.",)
            * is_open,
        )


def check_size(secrets: int, observations: int) -> None:
    if secrets * observations > MAX_ENTRIES:
        raise LeakageError(
            f"a matrix of {secrets:,} by {observations:,} has more than {MAX_ENTRIES:,} entries"
        )


def first_fault(matrix: Floats, tolerance: float) -> tuple[int, str] | None:
    """The first row that is not a distribution, and what is wrong with it."""
    improper = ~(np.isfinite(matrix) & (matrix >= 0))
    with np.errstate(all="ignore"):
        totals = matrix.sum(axis=1)
    faulty = improper.any(axis=1) | (np.abs(totals - 1) > tolerance)
    if not faulty.any():
        return None
    row = int(faulty.argmax())
    if improper[row].any():
        return row, f"holds {matrix[row, improper[row].argmax()]:g}, which is not a probability"
    return row, f"sums to {totals[row]:.9g}, not 1"


def prior_over(secrets: Sequence[Any], prior: Prior | None) -> Floats:
    """The chance of each secret, in order. A secret that a mapping leaves out has none."""
    if prior is None:
        return np.full(len(secrets), 1 / len(secrets))
    if isinstance(prior, Mapping):
        chances = np.zeros(len(secrets))
        labels = _labels(prior, len(prior), "secret")
        chances[_places(labels, secrets, False, "the channel")] = list(prior.values())
    else:
        chances = np.asarray(prior, dtype=float)
        if chances.shape != (len(secrets),):
            raise LeakageError(
                f"the prior has {chances.size} entries, but the channel has {len(secrets)} secrets"
            )
    if fault := first_fault(chances[None], SUM_TOLERANCE):
        raise LeakageError(f"the prior {fault[1]}")
    return chances / float(chances.sum())


def _labels(given: Iterable[Any] | None, count: int, noun: str) -> tuple[Any, ...]:
    labels = tuple(range(count) if given is None else given)
    if len(labels) != count:
        raise LeakageError(f"there are {len(labels)} labels for {count} {noun}s")
    label, times = Counter(map(repr, labels)).most_common(1)[0] if labels else ("", 0)
    if times > 1:
        raise LeakageError(f"the {noun} {label} is listed {times} times")
    return labels


def _places(wanted: Sequence[Any], secrets: Sequence[Any], by_position: bool, of: str) -> list[int]:
    """Where each of `wanted` is among `secrets`."""
    if by_position:
        if len(wanted) != len(secrets):
            raise LeakageError(f"{of} needs {len(wanted)} rows, but has {len(secrets)}")
        return list(range(len(wanted)))
    same = {repr(label): place for place, label in enumerate(secrets)}
    alike = {str(label): place for place, label in enumerate(secrets)}
    places = [same.get(repr(label), alike.get(str(label), -1)) for label in wanted]
    if -1 in places:
        raise LeakageError(f"{of} has no secret {wanted[places.index(-1)]!r}")
    return places
