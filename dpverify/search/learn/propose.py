"""Runs the learners on one pair of samples, the cheap and readable ones first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from dpverify.api.mechanism import Claim
from dpverify.events.nodes import Distance
from dpverify.events.table import Table
from dpverify.outcomes import Slot
from dpverify.sample.runner import Samples
from dpverify.search.learn.boxes import best_test, boxes
from dpverify.search.learn.cells import Cells
from dpverify.search.learn.contrast import Contrast, Proposal
from dpverify.search.learn.cuts import Ordered
from dpverify.search.learn.features import Feature, features_of, most_telling
from dpverify.search.learn.scores import bases, scores

BOX_FEATURES = 10


def propose(
    samples: Samples, claim: Claim, rng: Generator, cautions: Sequence[float], fitted: bool
) -> list[Proposal]:
    """Events that tell the samples apart. A lower caution gives rarer ones, for larger samples.

    Their ratings flatter them. Those of `fitted` scores do so badly, and need fresh runs.
    """
    first, second = map(Table.of, samples)
    with np.errstate(all="ignore"):
        cells = Cells(Contrast((first, second), first.runs, claim))
        contrast = cells.merged()
        found = [*cells.singles(3 * len(cautions) if fitted else 1), *cells.unions(rng)]
        for part in (contrast, *map(contrast.restricted, cells.open_cells())):
            if all(map(len, part.tables)):
                found += _within(part, cautions, fitted)
    return found


def _within(contrast: Contrast, cautions: Sequence[float], fitted: bool) -> Iterator[Proposal]:
    features = features_of(contrast)
    single = most_telling([*features.numbers, *features.differences], contrast, BOX_FEATURES)
    if len(features.numbers) <= 3:
        single += [_distance(f, contrast) for f in features.numbers if f.slot is not Slot.BOOL]
    for caution in cautions:
        yield from boxes(contrast, single, features.tests, caution)
    if not fitted or len(features.numbers) + len(features.tests) < 2:
        return
    for basis in bases(contrast, features):
        for score in scores(contrast, basis):
            for caution in cautions:
                event, _ = best_test(contrast, [score], [], caution)
                if event is not None:
                    yield contrast.proposal(event)


def _distance(feature: Feature, contrast: Contrast) -> Feature:
    """Noise of another scale shows on both sides of the centre at once."""
    table = contrast.tables[0]
    values = Ordered(feature.term.values(table), table)
    centre, width = values.quantile(0.5), values.quantile(0.8) - values.quantile(0.2)
    if feature.slot is Slot.FLOAT and 0 < width < np.inf:
        centre = round(centre, -int(np.floor(np.log10(width))))
    centre = centre + 0.0 if np.isfinite(centre) else 0.0
    return Feature(Distance(feature.term, centre), feature.slot, feature.resolution)
