"""Splits a CSV or TSV file into rows of one width, each with its line."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TypeAlias

from dpverify.leakage.figures import LeakageError
from dpverify.leakage.spelling import is_number

Row: TypeAlias = tuple[int, list[str]]

MAX_BYTES = 500_000_000
_HEAD = 200  # lines from which the layout is read
_SEPARATORS = "\t;,|"  # of two that fit equally, the first: "0,5;0,5" holds decimal commas


class Table:
    """`first` is the first row. `body` gives the others, and notes what it passes over."""

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        self.notes: list[str] = []
        self._bytes = self._read(Path(path))
        self.separator = self._separator()
        rows = self._split()
        head = list(islice(rows, _HEAD))
        filled = [cells for _, cells in head if _length(cells) and not _is_comment(cells)]
        if not filled:
            raise LeakageError(f"{self.name}: the file has no rows")
        # A spreadsheet saves the empty columns on either side of a table too.
        self._start = min(len(list(takewhile(_is_blank, cells))) for cells in filled)
        lengths = Counter(_length(cells) for cells in filled)
        self._end = max(lengths, key=lambda n: (n > self._start + 1, lengths[n]))
        above = list(takewhile(self._is_above, head))
        self._titles = [row for row in above if _length(row[1]) and not _is_comment(row[1])]
        if skipped := [line for line, cells in above if _length(cells)]:
            self._pass_over(skipped, "above the table")
        line, cells = head[len(above)]
        if _length(cells) == self._end - 1 and not any(map(is_number, cells)):
            cells = ["", *cells]  # R names every column but that of the row names
        self.first: Row = line, self._fitted((line, cells), may_be_blank=1)
        self._rest = chain(head[len(above) + 1 :], rows)

    @property
    def width(self) -> int:
        return self._end - self._start

    def error(self, line: int, problem: str) -> LeakageError:
        return LeakageError(f"{self.name}, line {line}: {problem}")

    def note(self, remark: str) -> None:
        self.notes.append(f"{self.name}: {remark}.")

    def body(self) -> Iterator[Row]:
        empty = []
        start, end = self._start, self._end
        for row in self._rest:
            cells = row[1]
            if not start and len(cells) == end and all(cells):
                yield row
            elif _length(cells):
                yield row[0], self._fitted(row)
            elif len(cells) > 1:
                empty.append(row[0])
        if empty:
            self._pass_over(empty, "with nothing but separators")

    def ensure_first_is_whole(self) -> None:
        """For a file without a header, where a short line at the top is a ragged row."""
        for row in self._titles:
            self._fitted(row)
        if not self.first[1][0]:
            raise self.error(self.first[0], f"column {self._start + 1} is empty")

    def _read(self, path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
            if content is None or len(content) > MAX_BYTES:
                raise LeakageError(f"{self.name}: the file is larger than {MAX_BYTES:,} bytes")
            content.decode()
        except OSError as error:
            raise LeakageError(f"{self.name}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            fault = error.start
            content = error.object
        else:
            fault = content.find(b"\0")
        if fault >= 0:
            line = content.count(b"\n", 0, fault) + 1
            raise self.error(line, 'this is not UTF-8 text; save the file as "CSV UTF-8"')
        return content

    def _lines(self) -> io.TextIOWrapper[io.BytesIO]:
        return io.TextIOWrapper(io.BytesIO(self._bytes), "utf-8-sig", newline=None)

    def _separator(self) -> str:
        lines = [line[:100_000] for line in islice(self._lines(), _HEAD) if line.strip()]
        lines = [line for line in lines if not _is_comment([line])]

        def fit(separator: str) -> int:
            reader = (csv.reader([line], delimiter=separator) for line in lines[:30])
            widths = Counter(len(cells) for cells in chain.from_iterable(reader))
            return max((count for width, count in widths.items() if width > 1), default=0)

        best = max(_SEPARATORS, key=fit)
        return best if fit(best) else " "

    def _split(self) -> Iterator[Row]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        line, is_spaced = 1, self.separator == " "
        try:
            for cells in reader:
                if reader.line_num > line > 1 and any(self.separator in c for c in cells):
                    raise self.error(line, "a quotation mark is not closed on this line")
                yield line, [" ".join(cells)] if is_spaced and cells[:1] == ["#"] else cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; is a quotation mark not closed?") from None

    def _is_above(self, row: Row) -> bool:
        filled = [cell for cell in row[1] if not _is_blank(cell)]
        is_title = len(filled) == 1 and self.width > 1 and not is_number(filled[0])
        return (
            not filled or _is_comment(row[1]) or (is_title and not _is_blank(row[1][self._start]))
        )

    def _fitted(self, row: Row, may_be_blank: int = 0) -> list[str]:
        line, cells = row
        if len(cells) < self._end or _length(cells) > self._end:
            found = max(_length(cells), min(len(cells), self._end)) - self._start
            raise self.error(
                line, f"{found} cell{'s' * (found != 1)}, where other rows have {self.width}"
            )
        if not all(map(_is_blank, cells[: self._start])):
            raise self.error(line, "a cell lies to the left of the table")
        kept = [cell.strip() for cell in cells[self._start : self._end]]
        if "" in kept[may_be_blank:]:
            raise self.error(
                line, f"column {self._start + kept.index('', may_be_blank) + 1} is empty"
            )
        return kept

    def _pass_over(self, lines: list[int], which: str) -> None:
        listed = ", ".join(map(str, lines[:5])) + f" and {len(lines) - 5:,} more" * (len(lines) > 5)
        self.note(f"skipped line{'s' * (len(lines) > 1)} {listed}, {which}")


def _is_blank(cell: str) -> bool:
    return not cell.strip()


def _length(cells: list[str]) -> int:
    """How many cells there are up to the last that is filled."""
    return len(cells) - len(list(takewhile(_is_blank, reversed(cells))))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "sep="))
