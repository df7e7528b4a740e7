"""The report as workflow commands, which GitHub shows as annotations on a pull request."""

from __future__ import annotations

from collections.abc import Sequence

from dpverify.report.findings import findings, repository_path
from dpverify.results import Result

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_DATA = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_DATA = str.maketrans(_DATA)
_IN_PROPERTY = str.maketrans({**_DATA, ":": "%3A", ",": "%2C"})


def github_report(results: Sequence[Result], allow_unproved: bool) -> str:
    lines = []
    for finding in findings(results, allow_unproved):
        properties = {
            "file": repository_path(finding.position.file),
            "line": str(finding.position.line),
            "title": f"dpverify {finding.rule}",
        }
        listed = ",".join(f"{k}={v.translate(_IN_PROPERTY)}" for k, v in properties.items())
        lines.append(
            f"::{_COMMANDS[finding.level]} {listed}::{finding.message.translate(_IN_DATA)}\n"
        )
    return "".join(lines)
