"""The report as SARIF 2.1.0, for code scanning. A proved mechanism gives no result."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dpverify.position import Position
from dpverify.report.findings import RULES, Finding, findings, repository_path
from dpverify.report.json_report import strict, witness_json
from dpverify.results import Result

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def sarif_report(results: Sequence[Result], allow_unproved: bool) -> str:
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "help": {"text": text}}
        for rule, text in RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "dpverify", "version": version("dpverify"), "rules": rules}},
        "results": [_result(finding) for finding in findings(results, allow_unproved)],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding) -> dict[str, Any]:
    result = finding.result
    # No line, seed or figure goes in, so an alert keeps its identity while the file is edited.
    identity = json.dumps(
        [repository_path(result.imported or result.file), result.name, finding.rule]
    )
    location = {**_location(finding.position), "logicalLocations": [{"name": result.name}]}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.level,
        "message": {"text": _escaped(finding.message)},
        "locations": [location],
        "relatedLocations": [{**_location(result.position), "message": {"text": "the mechanism"}}],
        "partialFingerprints": {"dpverify/v1": hashlib.sha256(identity.encode()).hexdigest()},
        "properties": {"witness": strict(witness_json(finding.witness))} if finding.witness else {},
    }


def _location(position: Position) -> dict[str, Any]:
    path = repository_path(position.file)
    artifact = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    if Path(path).is_absolute():
        artifact = {"uri": Path(path).as_uri()}
    region = {"startLine": position.line}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _escaped(text: str) -> str:
    """In a message, braces mark a placeholder (section 3.11.5), and `[text](target)` a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")
