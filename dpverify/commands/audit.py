"""`dpverify audit`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import click

from dpverify.commands.flags import ensure_pins_apply, shared_flags, write_report
from dpverify.settings import Settings


@click.command("audit")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@shared_flags()
def audit_command(
    targets: tuple[str, ...], settings: Settings, format: str, output: Path | None
) -> int:
    """Bracket each mechanism's true epsilon, at its default parameters.

    The lower bound is certified by a witness, and the upper bound is proved.
    TARGET is a file, a folder or FILE::NAME. Auditing a file runs it.

    Exits with 2 on an error and otherwise with 0: `check` is the command that judges claims.
    """
    from dpverify.audit import ENGINES, Audit, conclude, measure
    from dpverify.report.audit_report import audit_lines, json_report
    from dpverify.report.terminal import Terminal
    from dpverify.results import ERROR, PASSED
    from dpverify.running.discovery import Entry, discover
    from dpverify.running.targets import Target
    from dpverify.running.tasks import run_entries

    entries = discover([Target.parse(target) for target in targets], settings)
    ensure_pins_apply(settings, entries)
    audits: list[Audit] = []
    early: dict[Entry, Audit] = {}
    with (
        Terminal(len(entries)) as terminal,
        closing(run_entries(entries, measure, settings, ENGINES, terminal.watch)) as endings,
    ):
        for entry, ending in endings:
            terminal.done += 1
            early[entry] = conclude(entry.name, entry.position, ending)
            while len(audits) < len(entries) and entries[len(audits)] in early:
                audits.append(early[entries[len(audits)]])
                if format == "text" or output is not None:
                    terminal.write(audit_lines(audits[-1]))
    if format == "json":
        write_report(json_report(audits), output)
    return ERROR if any(audit.error for audit in audits) else PASSED
