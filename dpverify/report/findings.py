"""Results as a CI system shows them: a message, with a level, on a line."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from dpverify.position import Position
from dpverify.report import wording
from dpverify.report.text import witness_lines
from dpverify.results import Result, Violation

RULES = {
    "violated": "Two neighbouring inputs break the claim of privacy.",
    "violated-floating-point": "Floating-point arithmetic breaks the claim of privacy.",
    "violated-timing": "Running time breaks the claim of privacy.",
    "unproved": "The claim of privacy was neither proved nor refuted.",
    "error": "The mechanism cannot be checked.",
}


@dataclass(frozen=True)
class Finding:
    result: Result
    rule: str
    level: Literal["error", "warning", "note"]
    position: Position
    message: str
    witness: Violation | None = None


def findings(results: Sequence[Result], allow_unproved: bool) -> Iterator[Finding]:
    for result in results:
        position = result.fault or result.position
        for witness in result.violations:
            rule = f"violated-{witness.kind}".removesuffix("-algorithm")
            alone = replace(result, violations=(witness,))
            yield Finding(result, rule, "error", alone.fault or position, _message(alone), witness)
        if result.verdict == "error":
            yield Finding(result, "error", "error", position, _message(result))
        elif result.verdict == "unproved":
            fails = result.exit_code(allow_unproved)
            level: Literal["warning", "note"] = "warning" if fails else "note"
            yield Finding(result, "unproved", level, position, _message(result))


def repository_path(file: str) -> str:
    """The path from the top of the checkout, or else from the working folder, if it is below."""
    here = Path.cwd()
    checkouts = [folder for folder in (here, *here.parents) if (folder / ".git").exists()]
    root, path = next(iter(checkouts), here), Path(os.path.abspath(file))
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _message(result: Result) -> str:
    lines = [f"{result.name}: {wording.headline(result)}"]
    lines += [line.plain for witness in result.violations for line in witness_lines(witness)]
    lines += [f"{wording.place(stop.position)}: {stop.text}" for stop in wording.stops(result)]
    if result.bound:
        lines.append(f"proved cost: {wording.cost(result.bound)}")
    lines += [f"{label}: {sentence}" for label, sentence in wording.remarks(result)]
    return "\n".join(map(wording.printable, lines))
