"""Reads a channel's matrix, or a prior, with or without labels."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from dpverify.leakage.distributions import SUM_TOLERANCE, PriorFile, first_fault
from dpverify.leakage.headers import heads_matrix
from dpverify.leakage.matrix import MAX_ENTRIES, ChannelMatrix
from dpverify.leakage.shannon import Floats
from dpverify.leakage.spelling import Unclear, is_missing, is_number, read_numbers
from dpverify.leakage.tables import MAX_SIDE, Row, Table

_MAX_ROUNDING = 0.002  # of a row's sum
_JOINT = "\0"


def read_matrix(path: str | Path, header: bool | None = None) -> ChannelMatrix:
    """The channel with one secret's distribution on each row."""
    table = Table(path)
    names, rows = _header_and_rows(table, header)
    firsts = _firsts(rows)
    is_labelled = table.width > 1 and (
        (names is not None and not names[0])
        or 2 * sum(map(is_number, firsts)) <= len(firsts) - any(map(is_missing, firsts))
    )
    matrix = _numbers(table, rows, skip=int(is_labelled))
    if not is_labelled and _is_numbered(matrix):
        is_labelled, matrix = True, matrix[:, 1:]
        table.note("column 1 names the secrets")
    if fault := first_fault(matrix, _tolerance(matrix)):
        raise table.error(rows[fault[0]][0], f"the row {fault[1]}")
    if is_labelled:
        _ensure_distinct(table, firsts, [line for line, _ in rows])
    if names is not None:
        names = names[is_labelled:]
        _ensure_distinct(table, names, [table.first[0]] * len(names))
    could_be_names = names is None and table.first[1][is_labelled:] == ["0", "1"]
    if header is None and could_be_names and not np.isin(matrix, (0, 1)).all():
        table.note(f"line {table.first[0]} is read as chances; if they are names, use --header")
    totals = matrix.sum(axis=1, keepdims=True)
    if (gap := np.abs(totals - 1).max()) > 10 * SUM_TOLERANCE:
        table.note(f"rounding has left rows up to {gap:.2g} from a sum of 1; they were scaled")
    matrix /= totals
    return ChannelMatrix(matrix, firsts if is_labelled else None, names, notes=table.notes)


def read_prior(path: str | Path) -> tuple[PriorFile, list[str]]:
    """A row or a column of chances. Labels may stand above the row, or left of the column."""
    table = Table(path)
    labels, rows = _header_and_rows(table, None)
    lines = [line for line, _ in rows]
    if table.width == 2 and len(rows) > 1:
        labels = _firsts(rows)
        chances = _numbers(table, rows, skip=1).T
    elif len(rows) == 1 and table.width > 1:
        chances, lines = _numbers(table, rows, skip=0), [table.first[0]] * table.width
    elif table.width == 1:
        labels, chances = None, _numbers(table, rows, skip=0).T
    else:
        raise table.error(lines[1], "a prior is one row, one column, or rows of secret and chance")
    if fault := first_fault(chances, _tolerance(chances)):
        improper = np.flatnonzero(~((chances >= 0) & (chances <= 1)))
        raise table.error(
            lines[improper[0]] if len(improper) else rows[-1][0], f"the prior {fault[1]}"
        )
    if labels is not None:
        _ensure_distinct(table, labels, lines)
    return PriorFile(table.name, labels, chances[0] / chances.sum()), table.notes


def _header_and_rows(
    table: Table, header: bool | None
) -> tuple[list[str] | None, list[tuple[int, str]]]:
    """Each row's cells are joined into one string, which takes a quarter of the memory."""
    line, first = table.first
    table.limit(MAX_SIDE, MAX_SIDE + 1, MAX_ENTRIES)
    rows = [_joined(row) for chunk in table.body() for row in zip(*chunk, strict=True)]
    if heads_matrix(first, _firsts(rows)) if header is None else header:
        if not rows:
            raise table.error(line, "no rows follow the header")
        table.note(f"line {line} is the header")
        return first, rows
    table.ensure_first_is_whole(lambda title: not is_number(first[0]) and " " not in title)
    return None, [_joined(table.first), *rows]


def _firsts(rows: list[tuple[int, str]]) -> list[str]:
    return [cells.partition(_JOINT)[0].strip() for _, cells in rows]


def _joined(row: Row) -> tuple[int, str]:
    return row[0], _JOINT.join(row[1])


def _numbers(table: Table, rows: list[tuple[int, str]], skip: int) -> Floats:
    matrix = np.empty((len(rows), table.width - skip))
    for entries, (line, joined) in zip(matrix, rows, strict=True):
        cells = joined.split(_JOINT)[skip:]
        try:
            entries[:] = list(map(float, cells))
        except ValueError:
            entries[:] = _spelled(table, line, cells, skip)
    return matrix


def _spelled(table: Table, line: int, cells: list[str], skip: int) -> list[float | None]:
    # No probability has thousands, so a comma marks decimals.
    try:
        numbers = read_numbers([cell.replace(",", ".") for cell in cells], table.separator)
    except Unclear as unclear:
        raise table.error(line, str(unclear)) from None
    if None in numbers:
        place = numbers.index(None)
        cell = cells[place].strip()
        problem = f"holds {cell[:40]!r}, which is not a probability" if cell else "is empty"
        raise table.error(line, f"column {place + skip + 1} {problem}")
    return numbers


@np.errstate(over="ignore", invalid="ignore")
def _is_numbered(matrix: Floats) -> bool:
    """Whether the first column holds distinct whole numbers, and most rows sum to 1 without it."""
    first, rest = matrix[:, 0], matrix[:, 1:].sum(axis=1)
    if not np.isfinite(matrix).all() or (first != np.rint(first)).any():
        return False
    fits = [int((np.abs(total - 1) <= _MAX_ROUNDING).sum()) for total in (rest, rest + first)]
    return bool(len(set(first)) == len(first) > 1 and fits[0] > max(fits[1], len(first) / 2))


def _tolerance(matrix: Floats) -> float:
    """How far from 1 a sum may be because the entries were rounded, as in 0.333, 0.333, 0.333."""
    matrix = matrix.clip(0, 1)
    for digits in range(3, 10):
        if np.allclose(matrix, matrix.round(digits), rtol=0, atol=1e-13):
            rounding = matrix.shape[1] * 0.5 / 10**digits
            return max(SUM_TOLERANCE, min(_MAX_ROUNDING, float(rounding)))
    return 10 * SUM_TOLERANCE  # entries printed with six significant digits


def _ensure_distinct(table: Table, labels: list[str], lines: list[int]) -> None:
    seen = set()
    for label, line in zip(labels, lines, strict=True):
        if label in seen or not label:
            raise table.error(line, f"{label!r} is listed twice" if label else "column 1 is empty")
        seen.add(label)
