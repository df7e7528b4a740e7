"""Reads samples: on each row a secret, and then the columns of its observation."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from dpverify.api.exactness import WHOLE_FLOATS
from dpverify.grouping import Integers
from dpverify.leakage.figures import LeakageError
from dpverify.leakage.headers import heads_samples
from dpverify.leakage.labels import coded
from dpverify.leakage.samples import Samples
from dpverify.leakage.shannon import Floats
from dpverify.leakage.spelling import Unclear, is_missing, is_number, read_numbers
from dpverify.leakage.tables import Chunk, Table

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 20_000_000, 20_000, 50_000_000
_HEAD = 20  # chunks, that the first row is compared with
_NOT_PLAIN = re.compile(r"\0 *0\d|_")  # `float` takes "007" and "1_2", which may be labels
_WHOLE = re.compile(r"-?[0-9]+")
_SUMMARIES = {"total", "sum", "mean", "average", "grand total"}


def read_samples(*paths: str | Path, header: bool | None = None) -> Samples:
    """The rows of all the files together. `header` says if they have one; None finds out."""
    sheet = _Sheet(header)
    for path in paths:
        sheet.add(Table(path))
    labels, secrets = sheet.secrets()
    numbers = np.zeros((len(secrets), len(sheet.columns) - 1))
    words = np.zeros(numbers.shape, np.int32)
    for part in range(numbers.shape[1]):
        numbers[:, part], words[:, part] = sheet.observations(part + 1)
    if header is None and _is_matrix(labels, secrets, numbers):
        raise LeakageError(
            f"{paths[0]}: every row sums to 1, so this looks like a matrix, which needs --channel; "
            "--header or --no-header reads it as samples"
        )
    notes = tuple(note for table in sheet.tables for note in table.notes)
    return Samples(labels, secrets, numbers, words, sheet.names[1:], notes)


class _Sheet:
    """The cells of some files by column. A chunk of a column is one string, to save memory."""

    def __init__(self, header: bool | None) -> None:
        self._header = header
        self._starts_oddly = False  # whether the first row has a secret that no other has
        self.tables: list[Table] = []
        self.names: tuple[str, ...] = ()
        self.columns: list[list[str]] = []
        self._lines: list[tuple[Table, Sequence[int]]] = []

    def add(self, table: Table) -> None:
        table.limit(MAX_ROWS, MAX_COLUMNS, MAX_CELLS)
        body = table.body()
        head = list(islice(body, _HEAD))
        below = [cells for _, rows in head for cells in rows]
        line, first = table.first
        skip = 0
        if heads_samples(first, below) if self._header is None else self._header:
            skip = int(not first[0] and len({cells[0] for cells in below}) == len(below))
            table.note(f"line {line} is the header" + ", and column 1 numbers the rows" * skip)
            self._name(table, tuple(first[skip:]))
        else:
            table.ensure_first_is_whole(lambda title: any(title == cells[0] for cells in below))
            head.insert(0, ([line], [first]))
        if table.width - skip < 2:
            raise table.error(line, "a row needs a secret, and then an observation")
        if not head:
            raise table.error(line, "no rows follow the header")
        self.columns = self.columns or [[] for _ in range(table.width - skip)]
        if table.width - skip != len(self.columns):
            problem = f"{table.width} cells, where {self.tables[0].name} has {len(self.columns)}"
            raise table.error(line, problem)
        self.tables.append(table)
        self._store(table, chain(head, body), skip)

    def secrets(self) -> tuple[tuple[Any, ...], Integers]:
        texts, codes = self._texts(0)
        self._starts_oddly = (
            self._header is None and len(texts) < len(codes) / 2 and 0 not in codes[1:]
        )
        if "" in texts:
            raise self._error(codes, texts.index(""), "column 1 is empty")
        if self.names and self.names[0] in texts and not is_number(self.names[0]):
            row = int(np.argmax(codes == texts.index(self.names[0])))
            if next(islice(self._cells(1), row, None)).strip() == self.names[1]:
                raise self._error(codes, codes[row], "the header is repeated")
        if texts[codes[-1]].lower() in _SUMMARIES and np.count_nonzero(codes == codes[-1]) == 1:
            raise self._error(codes, codes[-1], "this row sums up the others; remove it")
        numbers = self._numbers(0, texts, codes)
        labels, merged = coded(
            text if number is None else int(number) if number.is_integer() else number
            for text, number in zip(texts, numbers, strict=True)
        )
        if len(labels) < len(texts):
            self._mention_merged(texts, merged.tolist(), codes)
        return labels, merged[codes]

    def observations(self, column: int) -> tuple[Floats, Integers | int]:
        plain = self._plain(column)
        if plain is not None:
            return plain, 0
        texts, codes = self._texts(column)
        if "" in texts:
            raise self._error(codes, texts.index(""), f"column {column + 1} is empty")
        numbers = self._numbers(column, texts, codes)
        is_word = np.array([number is None for number in numbers])
        values = np.array([number or 0.0 for number in numbers])
        return values[codes], (np.cumsum(is_word) * is_word)[codes]

    def _name(self, table: Table, names: tuple[str, ...]) -> None:
        if self.names and names != self.names:
            raise table.error(table.first[0], f"the header is not that of {self.tables[0].name}")
        lowered = [name.lower() for name in names]
        if "secret" in lowered[1:] and self._header is None:
            place = lowered.index("secret", 1) + 1
            problem = f"the secret must be column 1, not {place}; if column 1 is it, use --header"
            raise table.error(table.first[0], problem)
        self.names = names

    def _store(self, table: Table, chunks: Iterable[Chunk], skip: int) -> None:
        for lines, rows in chunks:
            self._lines.append((table, lines))
            parts = islice(zip(*rows, strict=True), skip, None)
            for column, part in zip(self.columns, parts, strict=True):
                column.append("\0".join(part))

    def _cells(self, column: int) -> Iterator[str]:
        return chain.from_iterable(chunk.split("\0") for chunk in self.columns[column])

    def _plain(self, column: int) -> Floats | None:
        """The column, if every cell is a number that needs no second look."""
        chunks = self.columns[column]
        if self.tables[0].has_decimal_commas or any(_NOT_PLAIN.search(f"\0{c}") for c in chunks):
            return None
        try:
            numbers = np.fromiter(map(float, self._cells(column)), float)
        except ValueError:
            return None
        return numbers if (np.abs(numbers) < WHOLE_FLOATS).all() else None

    def _texts(self, column: int) -> tuple[tuple[str, ...], Integers]:
        cells, codes = coded(self._cells(column))
        texts, merged = coded(normalize("NFC", cell.strip()) for cell in cells)
        return texts, merged[codes]

    def _numbers(self, column: int, texts: Sequence[str], codes: Integers) -> list[float | None]:
        """The number that each text stands for. Labels that only look like numbers have none."""
        table = self.tables[0]
        try:
            numbers = read_numbers(texts, table.separator, table.has_decimal_commas)
        except Unclear as unclear:
            raise self._error(codes, unclear.place, str(unclear)) from None
        numbers = [n if n is not None and math.isfinite(n) else None for n in numbers]
        words = [text for text, number in zip(texts, numbers, strict=True) if number is None]
        if len(words) < len(texts) and (gaps := [word for word in words if is_missing(word)]):
            raise self._error(
                codes,
                texts.index(gaps[0]),
                f"column {column + 1} has {gaps[0]!r} for a number; if that is a value in its own "
                "right, give it another name",
            )
        if 0 < len(words) < len(texts):
            self._mention_text(column, words[0], texts.index(words[0]), codes)
        self._mention_lookalikes(column, texts if words else (), codes)
        # As numbers, the bit strings 01 and 001 would be one, and so would two long identifiers.
        whole = [n for text, n in zip(texts, numbers, strict=True) if _WHOLE.fullmatch(text)]
        is_lossy = len(set(whole)) < len(whole) - ("-0" in texts)
        is_inexact = column == 0 and any(abs(n or 0) >= WHOLE_FLOATS for n in whole)
        has_slash = any("/" in text for text in texts)  # among samples, 1/2 is a label or a date
        return [None] * len(texts) if is_lossy or is_inexact or has_slash else numbers

    def _mention_text(self, column: int, text: str, code: int, codes: Integers) -> None:
        table, line = self._place(codes, code)
        found = f"column {column + 1} holds {text[:40]!r} among its numbers"
        if self._starts_oddly and np.flatnonzero(codes == code).tolist() == [0]:
            advice = (
                "a header has one row: remove this one, or say which with --header or --no-header"
            )
            raise table.error(line, f"{found}; {advice}")
        table.note(f"{found}, on line {line}; each such text counts as a value of its own")

    def _mention_lookalikes(self, column: int, texts: Sequence[str], codes: Integers) -> None:
        """They stay apart: "Error" for "error" may be the very leak."""
        seen: dict[str, str] = {}
        for code, text in enumerate(texts):
            other = seen.setdefault(normalize("NFKC", text).casefold().rstrip("."), text)
            if other != text:
                table, line = self._place(codes, code)
                table.note(
                    f"{text[:40]!r}, in column {column + 1} of line {line}, counts as another "
                    f"value than {other[:40]!r}; if they are one, spell them alike"
                )
                return

    def _mention_merged(self, texts: Sequence[str], merged: list[int], codes: Integers) -> None:
        """As labels, such as versions, 1.1 and 1.10 would be two secrets."""
        code = next(code for code, label in enumerate(merged) if label != code)
        table, line = self._place(codes, code)
        table.note(
            f"the secret {texts[code][:40]!r}, on line {line}, is the same number as "
            f"{texts[merged[code]][:40]!r}; to keep them apart, put a letter before each"
        )

    def _place(self, codes: Integers, code: int) -> tuple[Table, int]:
        """The file and line of the first row with this code."""
        row = int(np.argmax(codes == code))
        for table, lines in self._lines:
            if row < len(lines):
                return table, lines[row]
            row -= len(lines)
        raise AssertionError

    def _error(self, codes: Integers, code: int, problem: str) -> LeakageError:
        table, line = self._place(codes, code)
        return table.error(line, problem)


@np.errstate(over="ignore", invalid="ignore")
def _is_matrix(labels: Sequence[Any], secrets: Integers, numbers: Floats) -> bool:
    if not all(isinstance(label, int | float) and 0 <= label <= 1 for label in labels):
        return False
    totals = np.array(labels)[secrets] + numbers.sum(axis=1)
    return any(0 < label < 1 for label in labels) and np.allclose(totals, 1, atol=1e-3)
