"""The report as one page that needs no script, font or network, and as a notebook's display."""

from __future__ import annotations

import linecache
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from dpverify.position import Position
from dpverify.report import wording
from dpverify.report.text import margin_notes
from dpverify.results import Result
from dpverify.sources import definition_lines

MAX_LINES = 400  # of one function; past that, only the lines with notes and their surroundings


@dataclass(frozen=True)
class SourceLine:
    number: int
    text: str
    notes: list[tuple[str, str]]
    at_fault: bool
    after_gap: bool


def html_report(results: Sequence[Result]) -> str:
    return _environment().get_template("page.html").render(results=results)


def html_fragment(result: Result) -> str:
    return _environment().get_template("fragment.html").render(result=result)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("dpverify.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(wording=wording, listings=_listings, inf=math.inf)
    return environment


def _listings(result: Result) -> Iterator[tuple[str, list[SourceLine]]]:
    """By file, the mechanism and each function that has a note."""
    notes = margin_notes(result)
    marked = sorted({result.position, *notes}, key=lambda at: (at.file != result.file, at))
    for file, positions in groupby(marked, key=lambda at: at.file):
        numbers = {number for position in positions for number in _surroundings(position)}
        lines = [
            SourceLine(
                number,
                linecache.getline(file, number).expandtabs(4).rstrip(),
                notes.get(Position(file, number), []),
                Position(file, number) == result.fault != result.position,
                number - 1 not in numbers and number != min(numbers),
            )
            for number in sorted(numbers)
            if linecache.getline(file, number)
        ]
        if lines:
            yield wording.shown_path(file), lines


def _surroundings(position: Position) -> range:
    lines = definition_lines(position)
    near = range(max(position.line - 2, 1), position.line + 3)
    return lines if 0 < len(lines) <= MAX_LINES else near
