"""Splits a CSV or TSV file into rows of one width, each with its line."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TypeAlias

from dpverify.leakage.figures import LeakageError
from dpverify.leakage.spelling import has_decimal_comma, is_number

Row: TypeAlias = tuple[int, list[str]]
Chunk: TypeAlias = tuple[Sequence[int], list[list[str]]]  # some rows, after their lines

MAX_BYTES = 1_000_000_000
MAX_SIDE = 1 << 20  # of a matrix
_CHUNK = 2000  # cells
_HEAD = 200  # lines from which the layout is read
_SEPARATORS = "\t;,|"  # of two that fit equally, the first: "0,5;0,5" holds decimal commas


class Table:
    """`first` is the first row. `body` gives the others, and notes what it passes over."""

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        self.notes: list[str] = []
        self._bytes = self._read(Path(path))
        self.separator = self._separator()
        chunks = self._split()
        lines, rows = next(chunks, ([], []))
        head = list(zip(lines, rows, strict=True))
        filled = [
            cells for _, cells in head if _length(cells) and not _is_comment(cells, self.separator)
        ]
        if not filled:
            raise LeakageError(f"{self.name}: the file has no rows")
        self.has_decimal_commas = any(map(has_decimal_comma, islice(chain(*filled), _CHUNK)))
        # A spreadsheet saves the empty columns on either side of a table too.
        self._start = min(len(list(takewhile(_is_blank, cells))) for cells in filled)
        lengths = Counter(_length(cells) for cells in filled)
        self._end = max(lengths, key=lambda n: (n > self._start + 1, lengths[n]))
        above = list(takewhile(self._is_above, head))
        self._titles = [
            row for row in above if _length(row[1]) and not _is_comment(row[1], self.separator)
        ]
        if skipped := [line for line, cells in above if _length(cells)]:
            self._pass_over(skipped, "above the table")
        line, cells = head[len(above)]
        if _length(cells) == self._end - 1 and not any(map(is_number, cells)):
            cells = ["", *cells]  # R names every column but that of the row names
        self.first: Row = line, self._fitted((line, cells), may_be_blank=1)
        self._rest = chain([(lines[len(above) + 1 :], rows[len(above) + 1 :])], chunks)

    @property
    def width(self) -> int:
        return self._end - self._start

    def error(self, line: int, problem: str) -> LeakageError:
        return LeakageError(f"{self.name}, line {line}: {problem}")

    def note(self, remark: str) -> None:
        self.notes.append(f"{self.name}: {remark}.")

    def body(self) -> Iterator[Chunk]:
        empty: list[int] = []
        for lines, rows in self._rest:
            if self._start or {*map(len, rows)} != {self._end} or not all(map(all, rows)):
                numbered = list(zip(lines, rows, strict=True))
                empty += [line for line, cells in numbered if len(cells) > 1 and not _length(cells)]
                numbered = [row for row in numbered if _length(row[1])]
                lines, rows = [line for line, _ in numbered], [*map(self._fitted, numbered)]
            if rows:
                yield lines, rows
        if empty:
            self._pass_over(empty, "with nothing but separators")

    def limit(self, rows: int, columns: int, cells: int) -> None:
        """Refuses a file that is too large before its rows are read."""
        lines = max(self._bytes.count(b"\n"), self._bytes.count(b"\r")) - self.first[0]
        sizes = {"rows": lines, "columns": self.width, "cells": lines * (self.width - 1)}
        for (noun, size), most in zip(sizes.items(), (rows, columns, cells), strict=True):
            if size > most:
                raise LeakageError(f"{self.name}: the table has more than {most:,} {noun}")

    def ensure_first_is_whole(self, could_be_secret: Callable[[str], bool]) -> None:
        """For a file without a header, where a short line at the top may be a ragged row."""
        for row in self._titles:
            title = row[1][self._start].strip()
            if could_be_secret(title) or not any(map(str.isalpha, title)):
                self._fitted(row)
        if not self.first[1][0]:
            raise self.error(self.first[0], f"column {self._start + 1} is empty")

    def _read(self, path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                # A pipe has no size until it is read.
                size = path.stat().st_size
                content = file.read(size or MAX_BYTES + 1) if size <= MAX_BYTES else b""
            if max(size, len(content)) > MAX_BYTES:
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
        head = list(islice(self._lines(), _HEAD))
        if any(line.count(mark) > MAX_SIDE for line in head for mark in _SEPARATORS):
            raise LeakageError(f"{self.name}: the table has more than {MAX_SIDE:,} columns")
        lines = [line[:100_000] for line in head if line.strip() and not _is_comment([line])]

        def fit(separator: str) -> int:
            reader = (csv.reader([line], delimiter=separator) for line in lines[:30])
            widths = Counter(len(cells) for cells in chain.from_iterable(reader))
            return max((count for width, count in widths.items() if width > 1), default=0)

        best = max(_SEPARATORS, key=fit)
        if best == ";" and fit(",") == fit(best) > 0:
            cells = lines[0].replace('"', "").split(best)
            if any("," in cell and not is_number(cell) for cell in cells):
                self.note("cells are split at semicolons, though commas would fit as well")
        return best if fit(best) else " "

    def _split(self) -> Iterator[Chunk]:
        lines: Iterator[str] = self._lines()
        if self.separator == " ":
            lines = map(str.strip, lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        size = _HEAD
        while True:
            start = reader.line_num + 1
            rows: list[list[str]] = []
            try:
                rows.extend(islice(reader, size))
            except csv.Error as error:
                problem = f"{error}; is a quotation mark not closed?"
                raise self.error(self._starts(start, rows)[-1], problem) from None
            if not rows:
                return
            is_plain = reader.line_num == start + len(rows) - 1
            yield (
                range(start, start + len(rows)) if is_plain else self._starts(start, rows)[:-1],
                rows,
            )
            size = max(_CHUNK // max(len(rows[-1]), 1), 1)

    def _starts(self, line: int, rows: list[list[str]]) -> list[int]:
        """The line of each row and of the next, where quoted cells hold line breaks."""
        starts = [line]
        for cells in rows:
            broken = "".join(cell for cell in cells if "\n" in cell)
            if starts[-1] > 1 and self.separator in broken:
                raise self.error(starts[-1], "a quotation mark is not closed on this line")
            starts.append(starts[-1] + 1 + broken.count("\n"))
        return starts

    def _is_above(self, row: Row) -> bool:
        filled = [cell for cell in row[1] if not _is_blank(cell)]
        is_title = len(filled) == 1 and self.width > 1 and not is_number(filled[0])
        return (
            not filled
            or _is_comment(row[1], self.separator)
            or (is_title and not _is_blank(row[1][self._start]))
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


def _is_comment(cells: list[str], separator: str = ",") -> bool:
    return cells[0].startswith(("# ", "sep=")) or (cells[0] == "#" and separator == " ")
