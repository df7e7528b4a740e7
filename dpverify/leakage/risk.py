"""Estimates the Bayes risk: train a rule on most rows, and count its wrong guesses on the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dpverify.leakage.figures import CurvePoint, RiskEstimate
from dpverify.leakage.rows import Rows
from dpverify.leakage.shannon import Floats
from dpverify.leakage.votes import neighbours_for

# Of rules that do equally well, the first wins.
RULES = ("wide_knn", "knn", "histogram", "nn", "frequentist")
_CHOOSING_ROWS = 10_000
_CURVE_ROWS = 4000  # test rows, for all but the last two points of the curve
_LEAST_TRAINING = 8
_ENOUGH_TEST_ROWS = 100
_NEGLIGIBLE_FALL = 0.002


def estimate_risk(rows: Rows) -> RiskEstimate:
    training = len(rows) * 4 // 5
    rule, space = _choose(rows, training)
    tested = rows.tested(training, len(rows))
    mistakes = _mistakes(rows, RULES, space, training, tested)
    errors = {name: float(wrong.mean()) for name, wrong in mistakes.items()}
    count = len(mistakes[rule])

    curve, fall = [CurvePoint(training, errors[rule])], None
    while (size := curve[0].rows // 2) >= _LEAST_TRAINING:
        stop = tested.stop if fall is None else min(tested.stop, training + _CURVE_ROWS)
        wrong = _mistakes(rows, [rule], space, size, slice(training, stop))[rule]
        curve.insert(0, CurvePoint(size, float(wrong.mean())))
        if fall is None:
            fall = wrong.astype(float) - mistakes[rule]
    return RiskEstimate(
        rule=rule,
        errors=errors,
        test_rows=count,
        standard_error=math.sqrt(errors[rule] * (1 - errors[rule]) / count),
        cover_hart_bound=cover_hart_bound(errors["nn"], len(rows.totals)),
        curve=tuple(curve),
        converged=fall is not None and count >= _ENOUGH_TEST_ROWS and not _is_falling(fall),
    )


def cover_hart_bound(nn_error: float, secrets: int) -> float:
    """The least Bayes risk that this nearest-neighbour error allows, given endless rows."""
    blind = (secrets - 1) / secrets
    return blind * (1 - math.sqrt(max(0.0, 1 - nn_error / blind))) if blind else 0.0


def _is_falling(fall: Floats) -> bool:
    """From the change in each test row's error over the last doubling of the training rows."""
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
        for rule, votes in zip(ks, voters.nearest(points, list(ks.values())), strict=True):
            guesses[rule] = voters.guesses(votes)[where]
    return {rule: guesses[rule] != rows.secrets[tested] for rule in rules}
