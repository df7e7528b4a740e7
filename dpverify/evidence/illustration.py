"""Samples a witness's two inputs once more, to illustrate it. Nothing here decides anything."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.events.layout import layout_of, pattern
from dpverify.events.nodes import AllOf, Between, Event, Number, Term, number_in
from dpverify.events.table import Table
from dpverify.evidence.reproduction import reproduction
from dpverify.floats.explain import about_floats, about_time
from dpverify.lang.ir import Program
from dpverify.outcomes import Block, Slot
from dpverify.results import Bar, Growth, Portrait, Violation
from dpverify.sample.limits import NoOutcome
from dpverify.sample.recording.tracer import Tracer
from dpverify.sample.runner import Case, Runner
from dpverify.search.candidates.cases import Candidates
from dpverify.search.computed.audit import computed_audit
from dpverify.search.computed.witness import Disagreement
from dpverify.search.ledger import ledger_of
from dpverify.witness import LedgerLine, Witness

SECONDS = 0.1
ROUNDS = (50, 450, 3500)  # runs an input; a slow mechanism gets only the first few
BINS = 30
OUTCOMES = 12
MAX_SLOTS = 200


def illustrated(mechanism: Mechanism, program: Program | None, witness: Witness) -> Violation:
    violation = Violation.of(witness)
    if witness.definition is None:
        return violation
    if witness.kind == "timing":
        return about_time(violation)
    tables = _sample(mechanism, program, witness)
    if witness.kind == "floating-point":
        violation = about_floats(violation, mechanism, program, witness, tables[0])
    else:
        violation = replace(violation, ledger=_ledger(mechanism, witness))
    code = reproduction(mechanism, witness, witness.definition, tables)
    return replace(violation, reproduction=code, portrait=_portrait(witness.definition, tables))


def _ledger(mechanism: Mechanism, witness: Witness) -> tuple[LedgerLine, ...]:
    case = Case(witness.inputs, witness.parameters)
    with suppress(NoOutcome):
        return ledger_of(Tracer(mechanism, 0), case, witness.claim, SECONDS).lines
    return ()


def _sample(mechanism: Mechanism, program: Program | None, witness: Witness) -> tuple[Table, Table]:
    runner = Runner(mechanism, program if witness.kind == "algorithm" else None)
    case, rng = Case(witness.inputs, witness.parameters), np.random.default_rng(0)
    first: list[Block] = []
    second: list[Block] = []
    deadline = time.monotonic() + SECONDS
    with suppress(NoOutcome):
        for runs in ROUNDS:
            for one, other in runner.chunks(case, runs, rng, deadline):
                first += one
                second += other
    return Table.of(first), Table.of(second)


def _portrait(event: Event, tables: tuple[Table, Table]) -> Portrait | None:
    """A histogram of the number that the event reads, or else the commonest outcomes."""
    slots = [len(layout.slots) for table in tables for layout in table.layouts]
    if not slots or max(slots) > MAX_SLOTS:
        return None
    with np.errstate(all="ignore"):
        term = next(_terms(event), Number("out"))
        values = [term.values(table) for table in tables]
        finite = np.concatenate([column[np.isfinite(column)] for column in values])
        numeric = len(np.unique(finite)) > OUTCOMES
        if numeric:
            low, high = np.quantile(finite, [0.002, 0.998])
            edges = np.linspace(low, high, BINS + 1)
            order = [f"{middle:.4g}" for middle in (edges[:-1] + edges[1:]) / 2]
            places = [np.digitize(column, edges[1:-1]) for column in values]
            labels = [
                [
                    order[place] if known else None
                    for place, known in zip(p, np.isfinite(v), strict=True)
                ]
                for p, v in zip(places, values, strict=True)
            ]
        else:
            labels = [list(_patterns(table)) for table in tables]
        shares = _shares(event, tables, labels)
    if not numeric:
        # Those in the event come first, however rare.
        order = sorted(shares, key=lambda k: (not any(shares[k][2:]), -sum(shares[k][:2]), k))
    bars = [
        Bar(label, (shares[label][0], shares[label][1]), (shares[label][2], shares[label][3]))
        for label in dict.fromkeys(order if numeric else order[:OUTCOMES])
    ]
    runs = tables[0].count(np.ones(len(tables[0]), bool))
    return Portrait(term.text() if numeric else None, tuple(bars), runs)


def _terms(event: Event) -> Iterator[Term]:
    if isinstance(event, Between):
        yield event.term
    elif isinstance(event, AllOf):
        for part in event.events:
            yield from _terms(part)


def _patterns(table: Table) -> Iterator[str | None]:
    """Each row's outcome, with `_` for its floats."""
    known: dict[tuple[object, ...], str] = {}
    columns = [
        [(slot, table.column(path)) for path, (_, slot) in layout_of(template).slots.items()]
        for template in table.templates
    ]
    for row, shape in enumerate(table.shapes.tolist()):
        key = (shape, *[column[row] for slot, column in columns[shape] if slot is not Slot.FLOAT])
        if key not in known:
            numbers = [None if s is Slot.FLOAT else number_in(s, c[row]) for s, c in columns[shape]]
            known[key] = pattern(table.templates[shape], numbers).removeprefix("out == ")
        yield known[key]


def _shares(
    event: Event, tables: tuple[Table, Table], labels: list[list[str | None]]
) -> dict[str, list[float]]:
    """By label: its share of each input's runs, then the part of each that is in the event."""
    shares: dict[str, list[float]] = defaultdict(lambda: [0.0] * 4)
    for side, table in enumerate(tables):
        weights = np.ones(len(table)) if table.weights is None else table.weights
        rows = labels[side], (weights / weights.sum()).tolist(), event.holds(table).tolist()
        for label, share, inside in zip(*rows, strict=True):
            if label is not None:
                shares[label][side] += share
                shares[label][side + 2] += share * inside
    return shares


def growth_of(
    mechanism: Mechanism, program: Program, violation: Violation, seconds: float, seed: int
) -> Growth | None:
    """The computed loss at each length of the input, at the witness's parameters."""
    claimed = violation.claim.epsilon
    if violation.method != "computed" or claimed is None or seconds <= 0:
        return None
    # A violation holds stand-ins for records, and those parameters stay at their defaults.
    pinned = {k: v for k, v in violation.parameters.items() if type(v) in (bool, int, float, str)}
    with suppress(Disagreement):
        found = computed_audit(Candidates(mechanism, program, pinned), program, seconds, seed, None)
        if len(found.growth) > 1:
            return Growth(claimed, found.growth)
    return None
