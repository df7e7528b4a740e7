"""The report of `dpverify audit`, for a terminal and as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, Context
from typing import Any

from rich.text import Text

from dpverify.audit import Audit
from dpverify.report import wording
from dpverify.report.json_report import dumps, witness_json
from dpverify.report.text import INDENT, table_lines, witness_lines

_STILL_RISING = 1.2  # the last loss of a table of growth, over the one before


def json_report(audits: Sequence[Audit]) -> str:
    return dumps({"mechanisms": [audit_json(audit) for audit in audits]})


def audit_json(audit: Audit) -> dict[str, Any]:
    error = audit.error
    return {
        "name": audit.name,
        "file": wording.shown_path(audit.file),
        "line": audit.line,
        "parameters": audit.parameters,
        "delta": audit.claim.delta if audit.claim else None,
        "epsilon_lower": audit.epsilon_lower,
        "epsilon_upper": audit.epsilon_upper,
        "rho_lower": audit.rho_lower,
        "witness": audit.witness and witness_json(audit.witness),
        "growth": [{"length": length, _measure(audit): loss} for length, loss in audit.growth],
        "profile": [{"epsilon": epsilon, "delta_lower": delta} for epsilon, delta in audit.profile],
        "error": error
        and {
            "file": wording.shown_path(error.position.file),
            "line": error.position.line,
            "message": error.text,
        },
        "notes": audit.notes,
        "seconds": round(audit.seconds, 3),
    }


def plain_text(audit: Audit) -> str:
    return "\n".join(line.plain.rstrip() for line in audit_lines(audit)).rstrip()


def audit_lines(audit: Audit) -> list[Text]:
    paragraphs = [
        list(witness_lines(audit.witness)) if audit.witness else [],
        list(_growth(audit)),
        list(_profile(audit)),
        [Text.assemble(("note: ", "bold"), wording.printable(note)) for note in audit.notes],
    ]
    lines = [_header(audit)]
    for paragraph in filter(None, paragraphs):
        lines += [Text(), *(Text(INDENT) + line for line in paragraph)]
    return [*lines, Text()]


def _header(audit: Audit) -> Text:
    position = audit.error.position if audit.error else audit.position
    if audit.error:
        finding = [("ERROR", "bold magenta"), (f"  {audit.error.text}", "")]
    else:
        claimed = f"  claims {wording.claim_words(audit.claim)}" if audit.claim else ""
        finding = [(_bracket(audit), "bold red" if _breaks_claim(audit) else "bold"), (claimed, "")]
    parts = [(wording.place(position), "dim"), (f"  {audit.name}  ", "bold"), *finding]
    parts.append((f"  ({audit.seconds:.1f} s)", "dim"))
    return Text.assemble(*((wording.printable(text), style) for text, style in parts))


def _bracket(audit: Audit) -> str:
    claim, parts = audit.claim, []
    if audit.epsilon_lower == math.inf:
        parts.append("epsilon is infinite")
    elif not claim or claim.epsilon is not None:
        lower = wording.lower_bound(audit.epsilon_lower, claim.epsilon if claim else None)
        if audit.epsilon_upper is None:
            parts.append(f"epsilon >= {lower}, no upper bound proved")
        else:
            parts.append(f"{lower} <= epsilon <= {_upper_bound(audit.epsilon_upper)}")
    if claim and (audit.rho_lower is not None or claim.epsilon is None):
        parts.append(f"rho >= {wording.lower_bound(audit.rho_lower or 0.0, claim.rho)}")
    return ", ".join(parts)


def _upper_bound(number: float) -> str:
    """Rounded up, but for the last digits of a float."""
    exact = Context(prec=9).create_decimal(repr(float(number)))
    return wording.figure(float(Context(prec=4, rounding=ROUND_CEILING).plus(exact)))


def _breaks_claim(audit: Audit) -> bool:
    claim = audit.claim
    return claim is not None and any(
        claimed is not None and (loss or 0.0) > claimed * (1 + 1e-9) + 1e-9
        for loss, claimed in ((audit.epsilon_lower, claim.epsilon), (audit.rho_lower, claim.rho))
    )


def _measure(audit: Audit) -> str:
    return "rho_lower" if audit.claim and audit.claim.epsilon is None else "epsilon_lower"


def _growth(audit: Audit) -> Iterator[Text]:
    if len(audit.growth) < 2:
        return
    label = _measure(audit).replace("_lower", " >=")
    losses = [wording.lower_bound(loss) for _, loss in audit.growth]
    yield from table_lines({"length": [str(length) for length, _ in audit.growth], label: losses})
    (_, before), (length, last) = audit.growth[-2:]
    if audit.epsilon_upper is None and length >= 20 and before * _STILL_RISING < last < math.inf:
        yield Text("the loss is still growing with the length", "yellow")


def _profile(audit: Audit) -> Iterator[Text]:
    if audit.profile:
        epsilons = [wording.figure(epsilon) for epsilon, _ in audit.profile]
        deltas = [wording.lower_bound(delta) for _, delta in audit.profile]
        yield from table_lines({"epsilon": epsilons, "delta >=": deltas})
