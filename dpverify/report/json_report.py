"""The report as strict JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from dpverify.api.mechanism import Claim
from dpverify.position import Position
from dpverify.proofs import NoProof, Proof
from dpverify.report.wording import ledger_words, shown_path
from dpverify.results import Record, Remark, Result, Searched, plain
from dpverify.witness import LedgerLine, Witness

VERSION = 1


def json_report(results: Sequence[Result]) -> str:
    return dumps({"mechanisms": [result_json(result) for result in results]})


def dumps(report: dict[str, Any]) -> str:
    """A report of any command, with its version."""
    return json.dumps(strict({"version": VERSION, **report}), indent=2, allow_nan=False) + "\n"


def strict(value: Any) -> Any:
    """The value as data that JSON can hold. Non-finite numbers become "inf", "-inf" and "nan"."""
    match value:
        case float():
            return float(value) if math.isfinite(value) else repr(float(value))
        case None | int() | str():
            return value
        case dict():
            return {k if isinstance(k, str) else repr(k): strict(v) for k, v in value.items()}
        case list() | tuple():
            return [strict(item) for item in value]
        case Record():
            return strict(value.fields)
    return repr(value)


def result_json(result: Result) -> dict[str, Any]:
    return {
        "name": result.name,
        **_position(result.position),
        "verdict": result.verdict,
        "seconds": round(result.seconds, 3),
        "claim": result.claim or None,
        "proof": result.proof and _proof(result.proof),
        "floating_point": result.floating_point,
        "violations": [witness_json(witness) for witness in result.violations],
        "fault": result.fault and _position(result.fault),
        "no_proof": result.no_proof and _no_proof(result.no_proof),
        "left_subset": result.left_subset and _remark(result.left_subset),
        "searched": result.searched and _searched(result.searched),
        "error": result.error and _remark(result.error),
        "notes": result.notes,
        "cached": result.cached,
    }


def witness_json(witness: Witness) -> dict[str, Any]:
    optional: tuple[str, ...]
    optional = ("epsilon_lower", "rho_lower", "order", "counts", "runs", "hint", "reproduction")
    optional += ("meaning", "example", "repair")
    causes = [*map(_remark, getattr(witness, "causes", ()))]
    ledger = [*map(_ledger_line, getattr(witness, "ledger", ()))]
    return {
        "kind": witness.kind,
        "inputs": plain(witness.inputs),
        "parameters": plain(witness.parameters),
        "claim": _claim(witness.claim),
        "event": witness.event,
        "method": witness.method,
        "probabilities": witness.probabilities,
        **{key: value for key in optional if (value := getattr(witness, key, None)) is not None},
        **({"causes": causes} if causes else {}),
        **({"ledger": ledger} if ledger else {}),
    }


def _ledger_line(line: LedgerLine) -> dict[str, Any]:
    said = _remark(Remark(line.position, ledger_words(line, line.position.file)))
    return {**said, "moved": line.moved, "covers": line.covers, "share": line.share}


def _claim(claim: Claim) -> dict[str, float]:
    figures = {} if claim.epsilon is None else {"epsilon": claim.epsilon, "delta": claim.delta}
    return figures if claim.rho is None else {**figures, "rho": claim.rho}


def _position(position: Position) -> dict[str, Any]:
    return {"file": shown_path(position.file), "line": position.line}


def _remark(remark: Remark) -> dict[str, Any]:
    return {**_position(remark.position), "message": remark.text}


def _proof(proof: Proof) -> dict[str, Any]:
    return {
        "cost": proof.cost,
        "measure": proof.measure,
        "ledger": [{**_position(entry.position), "cost": entry.cost} for entry in proof.ledger],
        "trusted": proof.trusted,
        "explanation": [_remark(Remark(*step)) for step in proof.explanation],
    }


def _no_proof(no_proof: NoProof) -> dict[str, Any]:
    repair = no_proof.repair
    return {
        **_remark(Remark(no_proof.position, no_proof.reason)),
        "provable": no_proof.provable and _proof(no_proof.provable),
        "repair": repair and [{**_position(at), "scale": scale} for at, scale in repair.scales],
    }


def _searched(searched: Searched) -> dict[str, Any]:
    highest = searched.highest and witness_json(searched.highest)
    blind = dict(zip(("likeliest_pair", "other_pairs"), map(vars, searched.blind), strict=False))
    return {
        "runs": searched.runs,
        "pairs": searched.pairs,
        "highest": highest,
        "could_miss": blind or None,
    }
