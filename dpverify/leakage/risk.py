"""Estimates the Bayes risk: train a rule on most rows, and count its wrong guesses on the rest."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpverify.leakage.figures import CurvePoint, RiskEstimate
from dpverify.leakage.rows import Rows
from dpverify.leakage.shannon import Floats
from dpverify.leakage.votes import neighbours_for

# Of rules that do equally well, the first wins.
RULES = ("wide_knn", "knn", "histogram", "nn", "frequentist")
_CHOOSING_ROWS = 10_000
_CURVE_ROWS = 2000  # test rows, for all but the last two points of the curve
_ASKED_AT_ONCE = 20_000
_LEAST_TRAINING = 8
_ENOUGH_TEST_ROWS, _AMPLE_TEST_ROWS = 200, 20_000
_NEGLIGIBLE_FALL = 0.004


class _Fold(NamedTuple):
    rule: str
    errors: list[float]  # of each of RULES
    curve: list[float]  # the errors of `rule`, from all the training rows down
    fall: Floats  # of each test row's error, over the last doubling of the training rows


def estimate_risk(rows: Rows) -> RiskEstimate:
    """Where a fifth of the rows is too few to test on, other fifths take their turn."""
    training = len(rows) * 4 // 5
    held_out = len(rows) - training
    sizes = [training >> n for n in range(max(1, (training // _LEAST_TRAINING).bit_length()))]
    turns = min(max(min(_AMPLE_TEST_ROWS, rows.searches) // held_out, 1), len(rows) // held_out)
    folds = [_fold(rows.rotated(turn * held_out) if turn else rows, sizes) for turn in range(turns)]
    errors = dict(zip(RULES, np.mean([f.errors for f in folds], axis=0).tolist(), strict=True))
    curve = np.mean([fold.curve for fold in folds], axis=0).tolist()
    fall = np.concatenate([fold.fall for fold in folds])
    return RiskEstimate(
        rule=statistics.mode(fold.rule for fold in folds),
        errors=errors,
        test_rows=len(fall),
        standard_error=math.sqrt(curve[0] * (1 - curve[0]) / len(fall)),
        cover_hart_bound=cover_hart_bound(errors["nn"], len(rows.totals)),
        curve=tuple(map(CurvePoint, sizes[::-1], curve[::-1])),
        converged=len(fall) >= _ENOUGH_TEST_ROWS and not _is_falling(fall),
    )


def _fold(rows: Rows, sizes: list[int]) -> _Fold:
    training = sizes[0]
    rule, space = _choose(rows, training)
    tested = rows.tested(training, len(rows))
    mistakes = _mistakes(rows, RULES, space, training, tested)
    fewer = slice(training, min(tested.stop, training + _CURVE_ROWS))
    wrong = [mistakes[rule]] + [
        _mistakes(rows, [rule], space, size, tested if size == sizes[1] else fewer)[rule]
        for size in sizes[1:]
    ]
    return _Fold(
        "frequentist" if np.array_equal(mistakes[rule], mistakes["frequentist"]) else rule,
        [float(mistakes[name].mean()) for name in RULES],
        [float(each.mean()) for each in wrong],
        wrong[:2][-1].astype(float) - wrong[0],
    )


def cover_hart_bound(nn_error: float, secrets: int) -> float:
    """The least Bayes risk that this nearest-neighbour error allows, given endless rows."""
    blind = (secrets - 1) / secrets
    return blind * (1 - math.sqrt(max(0.0, 1 - nn_error / blind))) if blind else 0.0


def _is_falling(fall: Floats) -> bool:
    return bool(fall.mean() > max(_NEGLIGIBLE_FALL, 2 * fall.std() / math.sqrt(len(fall))))


def _choose(rows: Rows, training: int) -> tuple[str, Floats | None]:
    """The best rule and coordinates. Chosen on the test rows, they would find leaks in noise."""
    fitting = max(training * 4 // 5, training - _CHOOSING_ROWS, 1)
    if fitting == training or rows.spaces[0] is None:
        return "frequentist", rows.spaces[0]
    trials = [
        (int(wrong.sum()), RULES.index(rule), place)
        for place, space in enumerate(rows.spaces)
        for rule, wrong in _mistakes(
            rows, RULES, space, fitting, rows.tested(fitting, training)
        ).items()
    ]
    _, rule, place = min(trials)
    return RULES[rule], rows.spaces[place]


def _mistakes(
    rows: Rows, rules: Sequence[str], space: Floats | None, training: int, tested: slice
) -> dict[str, NDArray[np.bool_]]:
    """For each rule, which of the tested rows it gets wrong."""
    guesses = {}
    if "histogram" in rules:
        cells, where = np.unique(rows.cells[tested], return_inverse=True)
        voters = rows.voters(rows.cells, training)
        guesses["histogram"] = voters.guesses(voters.equal(cells))[where]
    points, where = np.unique(rows.codes[tested], return_inverse=True)
    voters = rows.voters(rows.codes, training, space)
    if "frequentist" in rules:
        guesses["frequentist"] = voters.guesses(voters.equal(points))[where]
    k = neighbours_for(training)
    ks = {rule: n for rule, n in (("nn", 1), ("knn", k), ("wide_knn", 3 * k)) if rule in rules}
    if ks:
        parts = [
            [voters.guesses(votes) for votes in voters.nearest(some, list(ks.values()))]
            for some in np.array_split(points, 1 + len(points) // _ASKED_AT_ONCE)
        ]
        guesses |= dict(zip(ks, np.concatenate(parts, axis=1)[:, where], strict=True))
    return {rule: guesses[rule] != rows.secrets[tested] for rule in rules}
