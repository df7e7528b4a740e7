"""Checks that chances form a distribution, and lays a prior over a channel's secrets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dpverify.leakage.figures import LeakageError
from dpverify.leakage.labels import places_among
from dpverify.leakage.shannon import Floats
from dpverify.leakage.spelling import is_number, read_numbers

SUM_TOLERANCE = 1e-6


class PriorFile(NamedTuple):
    name: str
    labels: Sequence[str] | None
    chances: Floats


Prior: TypeAlias = PriorFile | Mapping[Any, float] | Sequence[float] | Floats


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


def prior_over(secrets: Sequence[Any], prior: Prior | None, are_named: bool = True) -> Floats:
    """The chance of each secret, in order. A secret that the prior's labels leave out has none."""
    if prior is None:
        return np.full(len(secrets), 1 / len(secrets))
    where, labels = "", None
    if isinstance(prior, PriorFile):
        where, labels, prior = f"{prior.name}: ", prior.labels, prior.chances
    elif hasattr(prior, "items"):  # a mapping, or a pandas series
        labels, prior = [label for label, _ in prior.items()], [p for _, p in prior.items()]
    chances: Floats = np.asarray(prior, dtype=float)
    if labels is not None:
        places = places_among(labels, secrets)
        if -1 not in places:
            chances = np.bincount(np.array(places, int), chances, len(secrets)).astype(float)
        elif are_named or not where:  # two files go by their order if only one has labels
            unknown = labels[places.index(-1)]
            raise LeakageError(
                f"{where}the prior names {unknown!r}, which is not among the secrets"
            )
        elif all(map(is_number, labels)):  # secrets that are numbered in another way, as from 1
            chances = chances[np.argsort(np.array(read_numbers(labels, ","), float))]
    if chances.shape != (len(secrets),):
        noun = "entry" if chances.size == 1 else "entries"
        sizes = f"{chances.size} {noun}, but the channel has {len(secrets)} secrets"
        raise LeakageError(f"{where}the prior has {sizes}")
    if fault := first_fault(chances[None], SUM_TOLERANCE):
        raise LeakageError(f"{where}the prior {fault[1]}")
    return chances / float(chances.sum())
