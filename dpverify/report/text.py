"""The report for a terminal: the verdict, then the evidence, the source, and what to do."""

from __future__ import annotations

import linecache
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.text import Text

from dpverify.position import Position
from dpverify.report import wording
from dpverify.results import Result, Violation
from dpverify.witness import Witness

COLOURS = {"proved": "green", "violated": "red", "unproved": "yellow", "error": "magenta"}
WIDTH = 100
MAX_VALUE = 600  # characters of an input or an event; the JSON has them whole
MAX_SOURCE = 160  # characters of a source line
MAX_REPRODUCTION = 2000
INDENT = "   "


def plain_text(result: Result) -> str:
    return unstyled(result_lines(result)).rstrip()


def text_report(results: Sequence[Result], explain: bool) -> str:
    lines = [line for result in results for line in result_lines(result, explain)]
    return unstyled([*lines, *closing_lines(results)])


def unstyled(lines: Iterable[Text]) -> str:
    return "".join(f"{line.plain.rstrip()}\n" for line in lines)


def result_lines(result: Result, explain: bool = False) -> list[Text]:
    paragraphs = [
        *(list(witness_lines(witness)) for witness in result.violations),
        list(_source(result)),
        list(_explanation(result)) if explain else [],
        [_labelled(label, sentence) for label, sentence in wording.remarks(result)],
        *(list(_reproduction(violation)) for violation in result.violations),
    ]
    lines = [_header(result)]
    for paragraph in filter(None, paragraphs):
        lines += [Text(), *(Text(INDENT) + line for line in paragraph)]
    return [*lines, Text()]


def gone_lines(result: Result) -> list[Text]:
    """For a replayed witness that no longer holds."""
    lines = [_labelled("note", note) for note in result.notes]
    if result.searched and (now := result.searched.highest):
        claim = wording.claim_words(now.claim)
        lines += [
            *witness_lines(now),
            _labelled("certified", f"{wording.loss(now)}, within {claim}"),
        ]
    header = _line(
        (f"{wording.place(result.position)}  ", "dim"),
        (f"{result.name}  ", "bold"),
        ("the witness no longer holds", "bold green"),
        "; `dpverify check` says whether the claim does",
    )
    return [header, Text(), *(Text(INDENT) + line for line in lines)]


def closing_lines(results: Sequence[Result], seconds: float | None = None) -> list[Text]:
    """A table for each file of several mechanisms, then the count of each verdict."""
    lines = []
    for file, group in groupby(results, key=lambda result: result.imported or result.file):
        if len(variants := list(group)) > 1:
            lines += [_line((wording.shown_path(file), "bold")), *_comparison(variants), Text()]
    took = "" if seconds is None else f" in {seconds:.1f} s"
    return [*lines, _line((wording.tally(results), "bold"), (took, "dim"))]


def witness_lines(witness: Witness) -> Iterator[Text]:
    inputs = [_cut(wording.assignments(side), MAX_VALUE) for side in witness.inputs]
    chances = [f"P[event] = {chance:.3g}" for chance in witness.probabilities]
    yield _labelled("event", _cut(witness.event, MAX_VALUE))
    width = max(map(cell_len, inputs))
    for side, chance in zip(inputs, chances, strict=True):
        if width <= WIDTH - 25:
            yield _line("  ", _padded(side, width + 4), (chance, "bold"))
        else:
            yield _line("  ", (chance, "bold"), "  with ", side)
    if witness.parameters:
        yield _labelled("with", _cut(wording.assignments(witness.parameters), MAX_VALUE))
    yield _line((wording.method_words(witness), "dim"))


def table_lines(rows: dict[str, list[str]]) -> Iterator[Text]:
    widths = [max(map(len, column)) for column in zip(*rows.values(), strict=True)]
    for label, cells in rows.items():
        row = "".join(f"  {cell:>{width}}" for cell, width in zip(cells, widths, strict=True))
        yield Text.assemble((label.ljust(max(map(len, rows))), "bold"), row)


def margin_notes(result: Result) -> dict[Position, list[tuple[str, str]]]:
    """What to write beside each source line, as pairs of a kind and a text."""
    notes = defaultdict(list)
    proof = result.bound
    for entry in proof.ledger if proof else ():
        notes[entry.position].append(("cost", entry.cost))
    for stop in wording.stops(result):
        notes[stop.position].append(("stop", stop.text))
    if result.error and result.error.position.line > 1:  # line 1 stands for the whole file
        notes[result.error.position].append(("error", ""))
    return dict(notes)


def _header(result: Result) -> Text:
    position = result.error.position if result.error else result.position
    return _line(
        (wording.place(position), "dim"),
        "  ",
        (result.name, "bold"),
        "  ",
        (result.verdict.upper(), f"bold {COLOURS[result.verdict]}"),
        "  ",
        wording.headline(result),
        ("  (cached)" if result.cached else f"  ({result.seconds:.1f} s)", "dim"),
    )


def _source(result: Result) -> Iterator[Text]:
    notes = margin_notes(result)
    home = result.error.position.file if result.error else result.file
    positions = sorted(notes, key=lambda at: (at.file != home, at))
    gutter = max((len(str(at.line)) for at in positions), default=0)
    rule = (f"{'':{gutter}} |  ", "blue")
    for file, group in groupby(positions, key=lambda at: at.file):
        here = list(group)
        if file != home:
            yield _line((f"{'':{gutter}}--> ", "blue"), wording.shown_path(file))
        sources = _excerpts(here)
        costed = [s for at, s in zip(here, sources, strict=True) if notes[at][0][0] == "cost"]
        width = max(map(cell_len, costed), default=0)
        for at, source in zip(here, sources, strict=True):
            costs = " + ".join(text for kind, text in notes[at] if kind == "cost")
            number = (f"{at.line:{gutter}} |  ", "blue")
            if source or costs:
                yield _line(
                    number, _padded(source, width + 4) if costs else source, (costs, "cyan")
                )
            indent = " " * (len(source) - len(source.lstrip()))
            for text in (text for kind, text in notes[at] if kind == "stop"):
                yield _line(rule, indent, (f"^ {text}", COLOURS[result.verdict]))
    proof = result.bound
    if proof:
        yield _line(rule, "proved cost: ", (wording.cost(proof), "bold cyan"))


def _excerpts(positions: Iterable[Position]) -> list[str]:
    lines = [linecache.getline(at.file, at.line).expandtabs(4).rstrip() for at in positions]
    dedented = textwrap.dedent("\n".join(lines)).split("\n")
    return [_cut(line, MAX_SOURCE) for line in dedented]


def _explanation(result: Result) -> Iterator[Text]:
    proof = result.bound
    for position, sentence in proof.explanation if proof else ():
        yield _labelled(wording.place(position, result.file), sentence)


def _reproduction(violation: Violation) -> Iterator[Text]:
    if violation.reproduction and len(violation.reproduction) > MAX_REPRODUCTION:
        yield _labelled("reproduce", "the code is long; --format json and html have it")
    elif violation.reproduction:
        yield _line(("reproduce:", "bold"))
        yield from (_line("  ", (line, "dim")) for line in violation.reproduction.split("\n"))


def _comparison(results: Sequence[Result]) -> Iterator[Text]:
    rows = [wording.comparison_row(result) for result in results]
    widths = {
        key: max(cell_len(cell) for cell in (key, *(r[key] for r in rows))) for key in rows[0]
    }
    yield _line(INDENT, *((_padded(key, width + 2), "dim") for key, width in widths.items()))
    for row in rows:
        styles = {"verdict": COLOURS[row["verdict"]]}
        cells = ((_padded(row[key], widths[key] + 2), styles.get(key, "")) for key in row)
        yield _line(INDENT, *cells)


def _labelled(label: str, sentence: str) -> Text:
    return _line((f"{label}: ", "bold green" if label == "fix" else "bold"), sentence)


def _line(*parts: str | tuple[str, str]) -> Text:
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((wording.printable(text), style) for text, style in styled))


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 20]} ... {text[-15:]}"
