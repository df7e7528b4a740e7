"""`dpverify check`."""

from __future__ import annotations

import time
from contextlib import closing
from pathlib import Path

import click

from dpverify.commands.flags import ensure_pins_apply, shared_flags, write_report
from dpverify.settings import Settings


@click.command("check")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@shared_flags()
@click.option("--only", type=click.Choice(["prove", "search"]), help="Run one engine alone.")
@click.option("--allow-unproved", is_flag=True, help="Exit with 0 on unproved mechanisms.")
@click.option("--explain", is_flag=True, help="Give each proof in words.")
def check_command(
    targets: tuple[str, ...],
    settings: Settings,
    format: str,
    output: Path | None,
    allow_unproved: bool,
    explain: bool,
) -> int:
    """Prove each mechanism's claim, or show two inputs that break it.

    TARGET is a file, a folder or FILE::NAME. Checking a file runs it.

    Exits with 0 if all are proved, 1 on a violation, 2 on an error, 3 if some are unproved.
    """
    started = time.monotonic()
    from dpverify.check import ENGINES, conclude, examine
    from dpverify.report import text
    from dpverify.report.json_report import json_report
    from dpverify.report.terminal import Terminal
    from dpverify.results import Result, exit_code
    from dpverify.running.discovery import Entry, discover
    from dpverify.running.targets import Target
    from dpverify.running.tasks import run_entries

    entries = discover([Target.parse(target) for target in targets], settings)
    ensure_pins_apply(settings, entries)
    shows_text = format == "text" or output is not None
    results: list[Result] = []
    early: dict[Entry, Result] = {}
    with (
        Terminal(len(entries)) as terminal,
        closing(run_entries(entries, examine, settings, ENGINES, terminal.watch)) as endings,
    ):
        for entry, ending in endings:
            terminal.done += 1
            early[entry] = conclude(entry.name, entry.position, ending)
            while len(results) < len(entries) and entries[len(results)] in early:
                results.append(early[entries[len(results)]])
                if shows_text:
                    terminal.write(text.result_lines(results[-1], explain))
        if shows_text:
            terminal.write(text.closing_lines(results, time.monotonic() - started))
    if format == "json":
        write_report(json_report(results), output)
    return exit_code(results, allow_unproved)
