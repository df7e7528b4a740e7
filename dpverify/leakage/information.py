"""Four estimates of mutual information from a table of counts."""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from dpverify.grouping import Integers
from dpverify.leakage.chao import rebuild
from dpverify.leakage.shannon import Floats, entropy


def estimates(secrets: Integers, observations: Integers, rng: Generator) -> dict[str, float]:
    """Both arguments hold a code for each sample, and use every code from 0 to their largest."""
    table = _Table(secrets, observations)
    return {**_plug_in(table), "chao_flat": _chao_flat(table, rng), "chao_sec": _chao_sec(table)}


def plug_in(secrets: Integers, observations: Integers) -> dict[str, float]:
    """Those of the `estimates` that rebuild nothing."""
    return _plug_in(_Table(secrets, observations))


class _Table:
    """The cells that are not empty, by row and then by column."""

    def __init__(self, secrets: Integers, observations: Integers) -> None:
        self.total = len(secrets)
        self.height, self.width = int(secrets.max()) + 1, int(observations.max()) + 1
        flat = secrets.astype(np.int64) * self.width + observations
        self.cells, self.counts = np.unique(flat, return_counts=True)
        self.rows, self.columns = np.divmod(self.cells, self.width)

    def bias(self, smallest_mass: float = 1.0) -> float:
        """Miller's term, for a sample large enough to show a cell of `smallest_mass`."""
        size = max(self.total, math.ceil(1 / max(smallest_mass, 1e-300) - 1e-6))
        return (self.height - 1) * (self.width - 1) / (2 * size)


def _plug_in(table: _Table) -> dict[str, float]:
    empirical = _information(table.rows, table.columns, table.counts / table.total)
    return {"empirical": empirical, "miller": empirical - table.bias()}


def _information(rows: Integers, columns: Integers, masses: Floats) -> float:
    margins = (entropy(np.bincount(codes, masses).astype(float)) for codes in (rows, columns))
    return max(0.0, sum(margins) - entropy(masses))


def _chao_flat(table: _Table, rng: Generator) -> float:
    order = np.argsort(-table.counts, kind="stable")
    empty = table.height * table.width - len(order)
    seen, unseen = rebuild(table.counts[order], empty)
    chosen = rng.choice(empty, len(unseen), replace=False)
    # The n-th empty cell lies past every filled cell that has at most n empty ones before it.
    chosen += np.searchsorted(table.cells - np.arange(len(order)), chosen, side="right")
    rows, columns = np.divmod(np.concatenate([table.cells[order], chosen]), table.width)
    masses = np.concatenate([seen, unseen])
    return _information(rows, columns, masses) - table.bias(masses[masses > 0].min())


def _chao_sec(table: _Table) -> float:
    order = np.lexsort((-table.counts, table.rows))
    counts, columns = table.counts[order], table.columns[order]
    ends = np.cumsum(np.bincount(table.rows)).tolist()
    shares = np.bincount(table.rows, table.counts) / table.total
    solved: dict[bytes, tuple[Floats, float, float, float]] = {}
    solutions = []
    for start, end in zip([0, *ends], ends, strict=False):
        key = counts[start:end].tobytes()
        if key not in solved:
            seen, unseen = rebuild(counts[start:end], table.width - (end - start))
            masses = np.concatenate([seen, unseen])
            solved[key] = seen, unseen.sum(), entropy(masses), masses[masses > 0].min()
        solutions.append(solved[key])
    missing, entropies, smallest = np.array([solution[1:] for solution in solutions]).T

    # Each row's missing mass goes to its empty cells, in proportion to the column totals.
    totals = np.bincount(columns, counts)
    room = table.total - np.bincount(table.rows, totals[columns])
    rates = shares * missing / np.maximum(room, 1)
    seen = np.concatenate([solution[0] for solution in solutions]) * shares[table.rows]
    output = np.bincount(columns, seen - rates[table.rows] * totals[columns]) + rates.sum() * totals
    excess = _excess(table, (shares * smallest).min())
    return entropy(output) - float(shares @ entropies) - excess


def _excess(table: _Table, smallest_mass: float) -> float:
    """What to take off the rebuilt table's information. It errs towards taking too little.

    ChaoSec as published takes Miller's term. That is too much where most cells are impossible, so
    the term for the filled cells caps it; and too little where most samples are alone in their
    cell, so a second part grows with their share. The weights are fitted: see docs/leakage.md.
    """
    freedom = max(0, len(table.cells) - table.height - table.width + 1)
    cap = freedom / (2 * table.total * math.log(2))
    alone = int(np.count_nonzero(table.counts == 1)) / table.total
    return 0.75 * min(table.bias(smallest_mass), cap) + min(alone**2, cap)
