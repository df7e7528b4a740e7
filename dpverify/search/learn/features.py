"""What there is to look at in a sample: its numbers, their differences, and yes-or-no tests."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpverify.events.nodes import (
    Contains,
    Event,
    Fact,
    IsNan,
    IsNegativeZero,
    Number,
    Sum,
    Term,
    Total,
)
from dpverify.events.table import Numbers, Table, negative_zeros
from dpverify.outcomes import Slot
from dpverify.search.learn.contrast import Contrast

MAX_PATHS = 4096
MAX_NUMBERS = 128
MAX_TESTS = 64
MAX_DIFFERENCES = 40
LONG = 32  # numbers in a list
GLANCE = 1024  # rows a side that are enough to choose features by

# Events keep clear of the low bits, which are the floating-point search's matter: values closer
# than this, relative to their size, are never told apart. Sums lose more bits, to cancellation.
FINE = 2.0**-40
COARSE = 2.0**-20


@dataclass(frozen=True)
class Feature:
    term: Term
    slot: Slot
    resolution: float = 0.0  # the least difference that an event may see


@dataclass(frozen=True)
class Features:
    numbers: list[Feature]
    differences: list[Feature]  # of numbers that move together
    tests: list[Event]


def features_of(contrast: Contrast) -> Features:
    present = [np.unique(table.shapes).tolist() for table in contrast.tables]
    layouts = [
        t.layouts[s] for t, shapes in zip(contrast.tables, present, strict=True) for s in shapes
    ]
    slots: dict[str, Slot] = {}
    for layout in layouts:
        slots.update({path: Slot.INT for path in layout.lengths if path not in slots})
        slots.update(dict.fromkeys(layout.written, Slot.FLOAT))
        for path, (_, slot) in layout.slots.items():
            slots[path] = slot if slots.get(path, slot) is slot else Slot.FLOAT
    glances = [_glance(table) for table in contrast.tables]
    numbers: list[Feature] = []
    tests = _facts(contrast)
    for path, slot in itertools.islice(slots.items(), MAX_PATHS):
        values = np.concatenate([table.column(path) for table in contrast.tables])
        if slot is Slot.FLOAT and len(tests) < 2 * MAX_TESTS and negative_zeros(values).any():
            tests.append(IsNegativeZero(path))
        if values.min() == values.max():
            continue
        size = typical_size(values) if slot is Slot.FLOAT else 0.0
        numbers.append(Feature(Number(path), slot, FINE * size))
        if slot is Slot.FLOAT and np.isnan(values.min()) and len(tests) < 2 * MAX_TESTS:
            nan = IsNan(path)
            tests += [nan] * any(nan.holds(table).any() for table in contrast.tables)
    if len(numbers) > MAX_NUMBERS:
        numbers = most_telling(numbers, contrast, MAX_NUMBERS)
    numbers += _totals(contrast, slots)
    tests += _memberships(contrast, slots, glances)
    return Features(numbers, _differences(numbers, glances), tests)


def typical_size(values: Numbers) -> float:
    """A size that few of the values exceed, and at least 1."""
    sizes = np.abs(values[:: len(values) // 64 + 1])
    sizes = np.sort(sizes[np.isfinite(sizes)])
    return max(float(sizes[len(sizes) * 9 // 10]), 1.0) if len(sizes) else 1.0


def most_telling(features: list[Feature], contrast: Contrast, count: int) -> list[Feature]:
    """Those whose means or spreads differ most between the inputs, in their first order."""
    if len(features) <= count:
        return features

    def gap(feature: Feature) -> float:
        (m1, v1), (m2, v2) = (_moments(feature.term.values(t), t) for t in contrast.tables)
        total = v1 + v2 + feature.resolution**2 + 1e-300
        return float(np.nan_to_num((m1 - m2) ** 2 / total + 0.3 * ((v1 - v2) / total) ** 2))

    places = np.argsort([-gap(feature) for feature in features], kind="stable")[:count]
    return [features[place] for place in sorted(places)]


def _moments(values: Numbers, table: Table) -> tuple[np.float64, np.float64]:
    values = np.where(np.isfinite(values), values, 0.0)
    weights = np.ones(len(values)) if table.weights is None else table.weights
    mean = values @ weights / weights.sum()
    return mean, (values - mean) ** 2 @ weights / weights.sum()


def _totals(contrast: Contrast, slots: dict[str, Slot]) -> Iterator[Feature]:
    """Where each entry of a long list leaks a little: their sum, and the sums on each side of the
    place at which the leak turns."""
    layout = contrast.tables[0].layouts[contrast.tables[0].shapes[0]]
    for path, paths in itertools.islice(layout.members.items(), 4):
        size = len(paths)
        if LONG <= size <= MAX_PATHS and paths[-1] == f"{path}[{size - 1}]":
            first, second = ([t.column(p).mean() for p in paths] for t in contrast.tables)
            gaps = np.nan_to_num(np.subtract(first, second))
            turn = 1 + int(np.abs((gaps - gaps.mean()).cumsum()[:-1]).argmax())
            is_whole = all(slots[each] is not Slot.FLOAT for each in paths)
            for total in (Total(path, 0, turn), Total(path, turn, size), Total(path, 0, size)):
                resolution = COARSE * typical_size(total.values(contrast.tables[0]))
                yield Feature(total, *((Slot.INT, 0) if is_whole else (Slot.FLOAT, resolution)))


def _glance(table: Table) -> Table:
    return table.take(np.arange(0, len(table), len(table) // GLANCE + 1))


def _facts(contrast: Contrast) -> list[Event]:
    """Of the facts that hold in some runs only, those that differ most between the inputs."""
    counts: list[Counter[str]] = [Counter(), Counter()]
    for table, counter in zip(contrast.tables, counts, strict=True):
        runs = np.bincount(table.shapes, table.weights, len(table.layouts)).tolist()
        for layout, count in zip(table.layouts, runs, strict=True):
            if count:
                counter.update(dict.fromkeys(layout.facts, count))
    total = sum(table.runs for table in contrast.tables)
    # One fact will do for all that hold equally often; the shortest is the easiest to read.
    by_counts: dict[tuple[float, float], str] = {}
    for fact in sorted(counts[0] | counts[1], key=lambda fact: (len(fact), fact)):
        if counts[0][fact] + counts[1][fact] < total:
            by_counts.setdefault((counts[0][fact], counts[1][fact]), fact)
    ranked = sorted(by_counts, key=lambda c: -abs(c[0] - c[1]) / (c[0] + c[1]) ** 0.5)
    return [Fact(by_counts[key]) for key in ranked[:MAX_TESTS]]


def _memberships(contrast: Contrast, slots: dict[str, Slot], glances: list[Table]) -> list[Event]:
    """Tests for numbers that turn up at varying places, as the keys that a selection kept."""
    places: dict[str, dict[str, None]] = {}
    for layout in (*contrast.tables[0].layouts, *contrast.tables[1].layouts):
        for path, members in layout.members.items():
            whole = [member for member in members if slots.get(member) is Slot.INT]
            places.setdefault(path, {}).update(dict.fromkeys(whole))
    tests: list[Event] = []
    for path, paths in itertools.islice(places.items(), 4):
        if 1 < len(paths) <= MAX_NUMBERS:
            first, second = (
                Counter(v for p in paths for v in table.column(p).tolist() if abs(v) < 2**53)
                for table in glances
            )
            ranked = sorted(first | second, key=lambda v: -abs(first[v] - second[v]))
            tests += [Contains(path, int(number)) for number in ranked[:3]]
    return tests


def _differences(numbers: list[Feature], glances: list[Table]) -> list[Feature]:
    """Noise that two numbers share cancels in their difference, or in their sum."""
    numbers = [n for n in numbers if n.slot is not Slot.BOOL and n.term.text()[:4] != "len("]
    if len(numbers) < 2:
        return []
    sides = [np.array([n.term.values(table) for n in numbers]) for table in glances]
    sides = [np.where(np.isfinite(side), side, 0.0) for side in sides if side.shape[1] > 3]
    if not sides:
        return []
    centred = np.hstack([side - side.mean(axis=1, keepdims=True) for side in sides])
    correlations = np.tril(np.nan_to_num(np.corrcoef(centred)), -1)
    found = []
    for later, row in enumerate(correlations):
        earlier = int(np.abs(row).argmax())
        if abs(row[earlier]) > max(0.4, 4 / np.sqrt(centred.shape[1])):
            found.append((abs(row[earlier]), later, earlier))
    features = []
    for _, later, earlier in sorted(found, reverse=True)[:MAX_DIFFERENCES]:
        parts = numbers[later], numbers[earlier]
        factors = [float(np.sign(correlations[later, earlier]))]
        if abs(correlations[later, earlier]) > 0.999:  # one draw, at two scales
            slope = centred[later] @ centred[earlier] / (centred[earlier] @ centred[earlier])
            factors = [*{factors[0]: 0, float(f"{slope:.4g}"): 0}]
        for factor in factors:
            whole = factor.is_integer() and all(part.slot is Slot.INT for part in parts)
            size = max(parts[0].resolution, abs(factor) * parts[1].resolution, FINE) / FINE
            term = Sum((1.0, -factor), (parts[0].term, parts[1].term))
            features.append(
                Feature(term, *((Slot.INT, 0) if whole else (Slot.FLOAT, COARSE * size)))
            )
    return features
