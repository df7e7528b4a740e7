"""The figures, places and sentences that every format shares."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import ROUND_FLOOR, Decimal
from pathlib import Path
from typing import Any

from dpverify.api.mechanism import Claim
from dpverify.list_display import list_display
from dpverify.position import Position
from dpverify.proofs import Proof, Repair
from dpverify.results import Remark, Result, Searched, Verdict
from dpverify.witness import BlindSpot, LedgerLine, Witness

LONG = 12  # items in a list
VERDICTS: tuple[Verdict, ...] = ("proved", "violated", "unproved", "error")


def shown_path(file: str) -> str:
    """The path from the working folder, where the file is below it."""
    path = Path(file)
    return str(path.relative_to(os.getcwd()) if path.is_relative_to(os.getcwd()) else path)


def place(position: Position, within: str | None = None) -> str:
    """As "file:line", or as "line N" in the file `within`."""
    if position.file == within:
        return f"line {position.line}"
    return f"{shown_path(position.file)}:{position.line}"


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal or an XML parser would act on."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def figure(number: float) -> str:
    return f"{number:.6g}"


def lower_bound(number: float, above: float | None = None) -> str:
    """Rounded down, so that it stays a bound, and with the digits to show it is `above`."""
    if not math.isfinite(number) or number == 0:
        return figure(number)
    exact = Decimal(repr(float(number)))
    for digits in range(3, 17):
        unit = Decimal(1).scaleb(exact.adjusted() - digits + 1)
        rounded = float(exact.quantize(unit, ROUND_FLOOR))
        if above is None or not rounded <= above < number:
            break
    return repr(rounded).removesuffix(".0")


def claim_words(claim: Claim) -> str:
    figures = {"epsilon": claim.epsilon, "delta": claim.delta or None, "rho": claim.rho}
    return ", ".join(f"{name} = {figure(x)}" for name, x in figures.items() if x is not None)


def loss(witness: Witness) -> str:
    """The certified loss, such as "1.52" or "rho = 0.61"."""
    if witness.rho_lower is not None:
        return f"rho = {lower_bound(witness.rho_lower, witness.claim.rho)}"
    return lower_bound(witness.epsilon_lower or 0.0, witness.claim.epsilon)


def cost(proof: Proof) -> str:
    return f"rho = {proof.cost}" if proof.measure == "rho" and proof.cost != "rho" else proof.cost


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_brief(value)}" for name, value in values.items())


def _brief(value: Any) -> str:
    is_long = type(value) is list and len(value) > LONG
    return list_display([*map(repr, value)]) if is_long else repr(value)


def headline(result: Result) -> str:
    """What follows the verdict."""
    if result.error:
        return result.error.text
    if result.violations:
        witness = result.violations[0]
        amount = "without bound" if loss(witness).endswith("inf") else f"at least {loss(witness)}"
        through = {"floating-point": " through floating point", "timing": " through running time"}
        return f"claims {claim_words(witness.claim)}, loses {amount}{through.get(witness.kind, '')}"
    if result.verdict == "proved" and result.proof:
        return f"claims {result.claim}, costs at most {cost(result.proof)}"
    if result.proof and not result.searched:
        return f"claims {result.claim}; proved over the reals only"
    found = "no violation found" if result.searched else "not searched"
    return f"claims {result.claim}; {'' if result.proof else 'no proof, '}{found}"


def method_words(witness: Witness) -> str:
    if witness.counts and witness.runs:
        first, second = witness.counts
        return (
            f"sampled: {first:,} of {witness.runs[0]:,} runs, and {second:,} of {witness.runs[1]:,}"
        )
    return witness.method


def repair_words(repair: Repair, within: str) -> str:
    scales = [f"a scale of {scale} on {place(at, within)}" for at, scale in repair.scales]
    return f"{' and '.join(scales)} {'proves' if len(scales) == 1 else 'prove'} the claim"


def search_words(searched: Searched) -> str:
    highest = loss(searched.highest) if searched.highest else "0"
    effort = f"{searched.runs:,} runs on {counted(searched.pairs, 'pair')} of inputs"
    against = f", against {claim_words(searched.highest.claim)}" if searched.highest else ""
    return f"{effort}; the highest loss certified is {highest}{against}"


def blind_words(best: BlindSpot, others: BlindSpot) -> str:
    sizes = [f"a loss of {s.loss:.3g}" if s.loss < math.inf else "any loss" for s in (best, others)]
    return (
        f"{sizes[0]} on the likeliest pair ({best.runs:,} runs a side) and {sizes[1]} on the rest "
        f"({others.runs:,}), if half the runs show it; more in a rarer event, or on other inputs"
    )


def ledger_words(line: LedgerLine, within: str | None = None) -> str:
    if line.moved is None or line.covers is None:
        return f"{place(line.position, within)} {line.fault}"
    moved, covers = (float(f"{number:.3g}") for number in (line.moved, line.covers))
    return f"{place(line.position, within)} moved by {moved}, and its scale covers {covers}"


def stops(result: Result) -> list[Remark]:
    """Where a leak arises, or else where the proof stopped or could not start."""
    if result.violations and result.violations[0].causes:
        return [*result.violations[0].causes]
    if result.no_proof:
        return [Remark(result.no_proof.position, f"no proof: {result.no_proof.reason}")]
    if outside := result.left_subset:
        return [Remark(outside.position, f"outside the subset that can be proved: {outside.text}")]
    return []


def remarks(result: Result) -> list[tuple[str, str]]:
    """What there is to say after the evidence, as labels and sentences."""
    said = []
    for leak in result.violations:
        parts = {"leak": leak.meaning, "example": leak.example, "fix": leak.repair}
        said += [(label, text) for label, text in parts.items() if text]
        # A proved cost says it better, and a ledger within the claim explains nothing.
        spent = sum(line.share for line in leak.ledger)
        if spent > 1.001 and not (result.bound and result.needs_proof):
            said += [("ledger", ledger_words(line, result.file)) for line in leak.ledger]
            if len(leak.ledger) > 1 and spent < math.inf:
                said.append(("ledger", f"together they spend {spent:.3g} times the claim"))
    if result.no_proof and result.no_proof.repair:
        said.append(("fix", repair_words(result.no_proof.repair, result.file)))
    said += [("hint", witness.hint) for witness in result.violations if witness.hint]
    if result.searched and not result.violations:
        said.append(("searched", search_words(result.searched)))
        if result.searched.blind:
            said.append(("could miss", blind_words(*result.searched.blind)))
    if result.proof:
        said += [("trusts", sentence) for sentence in result.proof.trusted]
    said += [("note", note) for note in result.notes]
    if result.verdict == "unproved" and result.exit_code() == 0:
        said.append(("note", "proof=False accepts a clean search in place of a proof"))
    return said


def tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    parts = [
        counted(counts[verdict], verdict) if verdict == "error" else f"{counts[verdict]} {verdict}"
        for verdict in VERDICTS
        if counts[verdict]
    ]
    return ", ".join(parts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def comparison_row(result: Result) -> dict[str, str]:
    """One mechanism in the table that compares several."""
    witness = next(iter(result.violations), result.searched.highest if result.searched else None)
    certified = "-"
    if witness:
        claimed = witness.claim.epsilon if witness.rho_lower is None else witness.claim.rho
        certified = f"{loss(witness)} {'>' if result.violations else '<='} {figure(claimed or 0)}"
    return {
        "mechanism": result.name,
        "claim": result.claim or "-",
        "proved cost": cost(result.bound) if result.bound else "-",
        "certified loss": certified,
        "verdict": result.verdict,
        "at fault": place(result.fault, result.file) if result.fault else "-",
    }
