"""Learns a score that orders outcomes as their likelihood ratio does, for a threshold to cut.

By the lemma of Neyman and Pearson no event is better. The log-ratio is a sum of clamped values
under Laplace noise, of plain values under Gaussian noise, of bits under randomized response, and of
distances from the centre when the scale differs. Each of these is fitted by least squares.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dpverify.events.nodes import Between, Clamped, Distance, Indicator, Sum, Term
from dpverify.events.table import Numbers, Table
from dpverify.outcomes import Slot
from dpverify.search.learn.contrast import Contrast
from dpverify.search.learn.cuts import Ordered
from dpverify.search.learn.features import COARSE, FINE, Feature, Features, typical_size

PIECE = 1 << 14  # rows of the design matrix at a time


def bases(fit: Contrast, features: Features) -> Iterator[list[Term]]:
    """The lists of terms that a score may be a weighted sum of."""
    plain: list[Term] = []
    clamped: list[Term] = []
    spread: list[Term] = []
    for feature in (*features.numbers, *features.differences):
        term = feature.term
        if feature.slot is Slot.BOOL:
            bit = Indicator(Between(term, True, True))
            plain.append(bit)
            clamped.append(bit)
            continue
        sides = [Ordered(term.values(table), table) for table in fit.tables]
        low, high = sorted(side.quantile(0.5) for side in sides)
        least = min(side.quantile(0.0) for side in sides)
        most = max(side.quantile(1.0) for side in sides)
        width = max(side.quantile(0.8) - side.quantile(0.2) for side in sides) or most - least
        if not 1000 * feature.resolution < width < math.inf or not math.isfinite(low + high):
            continue
        digits = 0 if feature.slot is Slot.INT else 2 - math.floor(math.log10(width))
        low, high = round(low, digits), round(high, digits)
        step = 10.0**-digits
        if low == high:
            low, high = (low - step, high) if high >= most else (low, high + step)
        clamped.append(Clamped(term, round(low, digits), round(high, digits)))
        in_every_run = all(len(s.values) == len(t) for s, t in zip(sides, fit.tables, strict=True))
        if in_every_run and most - least < 1000 * width and not isinstance(term, Sum):
            plain.append(term)
            spread.append(Distance(term, round((low + high) / 2, digits)))
    tests = [Indicator(test) for test in features.tests[:16]]
    distinct = [plain, clamped] if plain != clamped else [plain]
    for basis in (*([*terms, *tests] for terms in distinct), spread):
        if len(basis) > 1:
            yield basis


def scores(fit: Contrast, basis: Sequence[Term]) -> Iterator[Feature]:
    """Sums of the terms that differ beyond doubt: with fitted weights, and with weights of ±1."""
    weights, doubts = _discriminant(fit, basis)
    sure = np.flatnonzero(np.abs(weights) > 1.5 * doubts)
    # What is left by chance alone adds about 0.5 a term to this sum.
    if len(sure) < 2 or ((weights / doubts)[sure] ** 2).sum() < 0.8 * len(basis) + 6:
        return
    terms = tuple(basis[place] for place in sure.tolist())
    weights, doubts = weights[sure], doubts[sure]
    size = max(typical_size(term.values(fit.tables[0])) for term in terms)
    resolution = (FINE * 64 if size > 2**12 else COARSE) * size
    weights = weights if np.sign(weights).sum() + np.sign(weights[0]) / 2 > 0 else -weights
    level = np.average(np.abs(weights), weights=doubts**-2)
    misfit = np.mean(((np.abs(weights) - level) / doubts) ** 2)
    if misfit < 4 or np.abs(weights).max() < 1.5 * np.abs(weights).min():
        signed = Sum(tuple(np.sign(weights).tolist()), terms)
        counts = all(isinstance(term, Indicator) for term in terms)
        yield Feature(signed, Slot.INT) if counts else Feature(signed, Slot.FLOAT, resolution)
    if misfit > 1:
        rounded = tuple(float(f"{weight:.2g}") for weight in weights / np.abs(weights).max())
        yield Feature(Sum(rounded, terms), Slot.FLOAT, resolution)


def _discriminant(fit: Contrast, basis: Sequence[Term]) -> tuple[Numbers, Numbers]:
    """Fisher's weights, and the standard error of each."""
    (n1, mean1, scatter1), (n2, mean2, scatter2) = (_moments(t, basis) for t in fit.tables)
    gap = mean1 - mean2
    covariance = np.nan_to_num((scatter1 + scatter2) / (n1 + n2) + np.outer(gap, gap) / 4)
    spreads = np.sqrt(np.diag(covariance))
    spreads[spreads == 0] = np.inf
    ridge = 1e-3 + len(basis) / (n1 + n2)
    inverse = np.linalg.inv(covariance / np.outer(spreads, spreads) + ridge * np.eye(len(basis)))
    weights = inverse @ np.nan_to_num(gap / spreads) / spreads
    variances = np.diag(inverse) - ridge * (inverse**2).sum(axis=1)
    return weights, np.sqrt(np.abs(variances) * (1 / n1 + 1 / n2)) / spreads + 1e-300


def _moments(table: Table, basis: Sequence[Term]) -> tuple[float, Numbers, Numbers]:
    total, products = np.zeros(len(basis)), np.zeros((len(basis), len(basis)))
    origin = None  # near the mean, so that large values keep their digits
    for start in range(0, len(table), PIECE):
        piece = table.slice(start, start + PIECE)
        design = np.array([term.values(piece) for term in basis])
        origin = design[:, :1].copy() if origin is None else origin
        design -= origin
        weighted = design if piece.weights is None else design * piece.weights
        total += weighted.sum(axis=1)
        products += weighted @ design.T
    assert origin is not None
    runs = table.runs
    return runs, origin[:, 0] + total / runs, products - np.outer(total, total) / runs
