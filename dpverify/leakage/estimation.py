"""The figures of a channel, estimated from its samples."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from dpverify.grouping import Integers, joint_codes
from dpverify.leakage.figures import Leakage, LeakageError, RiskEstimate
from dpverify.leakage.independence import is_dependent
from dpverify.leakage.information import estimates, plug_in
from dpverify.leakage.points import Points
from dpverify.leakage.risk import estimate_risk
from dpverify.leakage.rows import Rows
from dpverify.leakage.samples import Samples
from dpverify.leakage.shannon import entropy

_FEW_VALUES = 32  # so few are never binned
_NOTABLE = 0.02  # bits


def estimate(samples: Samples, alpha: float, seed: int) -> Leakage:
    """`alpha` is the chance that `leaks` is true when nothing leaks."""
    if len(samples.secrets) < 2:
        raise LeakageError("estimates need at least 2 samples")
    rng = np.random.default_rng(seed)
    points, codes = Points.of(samples.kinds(), samples.numbers)
    order = rng.permutation(len(codes))
    rows = Rows(joint_codes(samples.secrets)[order], codes[order], points)
    shares = rows.totals / len(rows)
    estimators, bins = _information(rows, rng)
    information = min(max(estimators["chao_sec"], 0.0), entropy(shares))
    risk, leaks = estimate_risk(rows), is_dependent(rows, alpha)

    notes = _shortages(rows.totals, points, bins is not None)
    if notes:  # the curve may be flat only because nothing could be learned
        risk = replace(risk, converged=False)
    elif not leaks and information > _NOTABLE:
        notes.append("On so few samples, noise alone can give this much mutual information.")
    elif bins and leaks and (least := entropy(shares) - _fano(risk, len(shares))) > information:
        information = least
        notes.append(
            "The bins hide leakage: the mutual information is the least that the risk allows."
        )
    guessing_error = 1 - float(shares.max())
    return Leakage(
        method="sampled",
        leaks=leaks,
        secrets=len(shares),
        observations=len(points),
        entropy=entropy(shares),
        mutual_information=information,
        guessing_error=guessing_error,
        bayes_risk=min(risk.curve[-1].error, guessing_error),
        rows=len(rows),
        alpha=alpha,
        bins=bins,
        estimators=estimators,
        risk=risk,
        notes=(*samples.notes, *notes),
    )


def _information(rows: Rows, rng: Generator) -> tuple[dict[str, float], int | None]:
    """The estimates, and the number of bins if they come from bins."""
    points, secrets = rows.points, len(rows.totals)
    whole = None if _needs_bins(points, secrets) else estimates(rows.secrets, rows.codes, rng)
    # With fewer bins than secrets, even a channel that hides nothing would seem to.
    wanted = max(min(4 * secrets, len(rows) // 8), math.isqrt(len(rows)))
    if whole and (not points.numbers.size or len(points) <= max(2 * wanted, _FEW_VALUES)):
        return whole, None
    bins = rows.cells if wanted == math.isqrt(len(rows)) else rows.binned(wanted)
    binned = estimates(rows.secrets, bins, rng)
    # Bins add no information: if they show more, the estimate on the thin table is too low.
    if whole and binned["chao_sec"] <= max(whole["chao_sec"], 0) + _NOTABLE:
        return whole, None
    if _is_whole(points):  # these two keep their published meaning: the counts as they are
        binned |= plug_in(rows.secrets, rows.codes)
    return binned, int(bins.max()) + 1


def _fano(risk: RiskEstimate, secrets: int) -> float:
    """The most doubt, in bits, that can remain where guesses are as good as these."""
    error = min(risk.curve[-1].error + 2 * risk.standard_error, 1 - 1 / secrets)
    return entropy(np.array([error, 1 - error])) + error * math.log2(secrets - 1)


def _is_whole(points: Points) -> bool:
    return bool((points.numbers == np.rint(points.numbers)).all())


def _needs_bins(points: Points, secrets: int) -> bool:
    """Whether the observations are so fine-grained that counting equal ones would say nothing."""
    total, alone = int(points.sizes.sum()), int(np.count_nonzero(points.sizes == 1))
    if _is_whole(points):
        return bool(points.numbers.size) and len(points) > _FEW_VALUES and alone > total / 2
    return alone > total / 2 or (
        len(points) > max(_FEW_VALUES, secrets) and alone > len(points) / 20
    )


def _shortages(totals: Integers, points: Points, is_binned: bool) -> list[str]:
    notes = []
    if len(totals) == 1:
        notes.append("Every row has the same secret, so there is nothing to learn.")
    elif np.count_nonzero(totals == 1) > totals.sum() / 2:
        notes.append("Most secrets occur once, too seldom to learn from. Relabel them as classes.")
    if not is_binned and np.count_nonzero(points.sizes == 1) > totals.sum() / 2:
        notes.append("Most observations occur once, so the mutual information runs far too high.")
    return notes
