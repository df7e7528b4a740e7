"""Works out a function's channel matrix from its program."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from dpverify.api.distributions import Distribution
from dpverify.compute.chance import NEVER, CannotCompute
from dpverify.compute.options import TINY
from dpverify.compute.state import Run
from dpverify.compute.tabulate import OUTCOME, Tabulator
from dpverify.errors import MechanismError
from dpverify.grouping import Integers, groups
from dpverify.lang import ir
from dpverify.lang.traversal import statements
from dpverify.leakage.labels import coded
from dpverify.leakage.matrix import MAX_ENTRIES, Accuracy, ChannelMatrix
from dpverify.leakage.shannon import Floats
from dpverify.leakage.subject import Subject
from dpverify.outcomes import Raised, split
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.limits import NoOutcome, time_limit

_FINITE = {Distribution.FLIP, Distribution.RANDRANGE, Distribution.CHOICE, Distribution.SELECT}
_TOLERANCE = 1e-5  # of an integral over noise
_FAINT_WHEN_CUT = 1e-9
_SPOT_CHECKS, _SPOT_SECONDS = 200, 0.1


class _Entries(NamedTuple):
    secrets: Integers
    observations: Integers  # places in `values`
    chances: Floats
    values: Sequence[Any]
    is_cut: bool  # an endless loop was not followed to its end
    error: float = 0.0  # of a chance, as a share of it


def compute_matrix(subject: Subject, program: ir.Program, deadline: float) -> ChannelMatrix:
    """Raises CannotCompute."""
    draws = {each.distribution for each in statements(program.body) if isinstance(each, ir.Draw)}
    if draws <= _FINITE:
        with suppress(CannotCompute):  # a draw with very many values may still be integrated
            return _matrix(subject, _tabulated(subject, program, deadline))
    return _matrix(subject, _integrated(subject, program, deadline))


def function_agrees(subject: Subject, matrix: ChannelMatrix, rng: Generator) -> bool:
    """False if the function itself gives an outcome that the matrix rules out."""
    columns = {_identity(value): place for place, value in enumerate(matrix.observations)}
    secrets = rng.integers(len(subject.secrets), size=_SPOT_CHECKS).tolist()
    box, deadline = BlackBox(subject.declared), time.monotonic() + _SPOT_SECONDS
    with suppress(NoOutcome), time_limit(deadline):
        for secret in secrets:
            [block] = box.sample(subject.arguments(secret), 1, rng)
            numbers = tuple(np.asarray(column).item() for column in block.columns)
            is_error = type(block.template) is Raised
            place = columns.get(block.template if is_error else (block.template, repr(numbers)))
            is_exact = all(abs(number) < 2**63 for number in numbers)
            if is_exact and (place is None or not matrix.probabilities[secret, place]):
                return False
    return True


def ensure_returns(subject: Subject, outcomes: Sequence[Any]) -> None:
    if all(type(outcome) is Raised for outcome in outcomes):
        problem = f"it always raises: {outcomes[0].type}: {outcomes[0].message}"
        raise MechanismError(problem, subject.declared.position)


def _tabulated(subject: Subject, program: ir.Program, deadline: float) -> _Entries:
    tabulator = Tabulator(program, deadline)
    parts, cells = [], 0
    for table in tabulator.tables(subject.inputs, subject.parameters):
        outcomes = np.broadcast_to(table.columns[OUTCOME], len(table))
        parts.append((table.starts, outcomes, table.chances))
        _limit(cells := cells + len(table))
    secrets, codes, chances = map(np.concatenate, zip(*parts, strict=True))
    places, examples = groups(codes)
    values = [tabulator.pool.values[code] for code in codes[examples].tolist()]
    return _Entries(secrets, places, chances, values, tabulator.is_cut)


def _integrated(subject: Subject, program: ir.Program, deadline: float) -> _Entries:
    from dpverify.compute.model import EFFORT, Model

    model, ends, is_cut = Model(program), [], False
    count, started = len(subject.secrets), time.monotonic()
    for secret in range(count):
        pace = (time.monotonic() - started) / secret if secret > count // 20 else 0.0
        if time.monotonic() + pace * (count - secret) > deadline:
            raise CannotCompute("the program has too many paths or steps")
        run = Run(True, EFFORT)
        ends += [(secret, *end) for end in model.ends(subject.arguments(secret), run, _TOLERANCE)]
        is_cut |= run.lost != NEVER
    ends = [end for end in ends if end[2] != NEVER]
    if not ends:
        raise CannotCompute("the program does not end")
    secrets, values, bounds = zip(*ends, strict=True)
    _, places = coded(map(_identity, values))
    cells, examples = groups(np.array(secrets), places)
    low, high = (np.bincount(cells, np.exp(side)) for side in zip(*bounds, strict=True))
    error = float(((high - low) / np.maximum(high, TINY)).max())
    if error > 100 * _TOLERANCE:
        raise CannotCompute("the integrals over its noise are not exact enough")
    chances = np.maximum((low + high) / 2, TINY)
    distinct = [values[row] for row in groups(places)[1]]
    return _Entries(np.array(secrets)[examples], places[examples], chances, distinct, is_cut, error)


def _matrix(subject: Subject, entries: _Entries) -> ChannelMatrix:
    ensure_returns(subject, entries.values)
    _limit(len(subject.secrets) * len(entries.values))
    values = list(entries.values)
    with suppress(TypeError, ValueError):
        values = sorted(values)
    labels = {_identity(value): value for value in values}
    column_of = {identity: column for column, identity in enumerate(labels)}
    columns = np.array([column_of[_identity(value)] for value in entries.values])
    shape = len(subject.secrets), len(labels)
    cells = np.ravel_multi_index((entries.secrets, columns[entries.observations]), shape)
    matrix = np.bincount(cells, entries.chances, math.prod(shape)).reshape(shape)
    accuracy = Accuracy(entries.error, _FAINT_WHEN_CUT if entries.is_cut else 1e10 * TINY)
    rows = matrix / matrix.sum(axis=1, keepdims=True)
    return ChannelMatrix(rows, subject.secrets, labels.values(), accuracy=accuracy)


def _identity(value: Any) -> Hashable:
    """Equal for outcomes that a caller cannot tell apart."""
    if type(value) is Raised:
        return value
    template, numbers = split(value)
    return template, repr(numbers)


def _limit(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise CannotCompute(f"its matrix has more than {MAX_ENTRIES:,} entries")
