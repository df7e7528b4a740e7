"""`dpverify check`."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dpverify.commands.flags import config, ensure_pins_apply, shared_flags, write_report
from dpverify.settings import Settings

if TYPE_CHECKING:
    from dpverify.results import Result


@click.command("check")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@shared_flags(("text", "json", "sarif", "junit", "github", "html"))
@click.option("--only", type=click.Choice(["prove", "search"]), help="Run one engine alone.")
@click.option("--allow-unproved", is_flag=True, help="Exit with 0 on unproved mechanisms.")
@click.option("--explain", is_flag=True, help="Give each proof in words.")
@click.option("--no-cache", is_flag=True, help="Neither read nor keep earlier results.")
@click.option(
    "--witnesses",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save each violation here, and try those saved before.",
)
def check_command(
    targets: tuple[str, ...],
    settings: Settings,
    format: str,
    output: Path | None,
    allow_unproved: bool,
    explain: bool,
    no_cache: bool,
    witnesses: Path | None,
) -> int:
    """Prove each mechanism's claim, or show two inputs that break it.

    TARGET is a file, a folder or FILE::NAME. The default is `targets` of [tool.dpverify], or else
    the working folder. Checking a file runs it.

    Exits with 0 if all are proved, 1 on a violation, 2 on an error, 3 if some are unproved.
    """
    started = time.monotonic()
    from dpverify.report import text
    from dpverify.report.terminal import Terminal
    from dpverify.results import exit_code
    from dpverify.running.cache import Cache
    from dpverify.running.discovery import discover
    from dpverify.running.fingerprint import fingerprint
    from dpverify.running.targets import Target
    from dpverify.suite import check_entries

    allow_unproved |= config().allow_unproved
    witnesses = witnesses or config().witnesses
    settings = replace(settings, growth=format == "html")
    cache = None if no_cache or config().no_cache else Cache.open(settings)
    parsed = [Target.parse(target) for target in targets or config().targets or (".",)]
    entries = discover(parsed, settings, config().exclude, fingerprint if cache else None)
    ensure_pins_apply(settings, entries)

    shows_text = format == "text" or output is not None
    results = []
    with (
        Terminal(len(entries)) as terminal,
        closing(check_entries(entries, settings, witnesses, cache, terminal.watch)) as checked,
    ):
        for result in checked:
            results.append(result)
            terminal.done += 1
            if shows_text:
                terminal.write(text.result_lines(result, explain))
        if shows_text:
            terminal.write(text.closing_lines(results, time.monotonic() - started))
    if format != "text" or output is not None:
        write_report(_report(format, results, allow_unproved, explain), output)
    return exit_code(results, allow_unproved)


def _report(format: str, results: list[Result], allow_unproved: bool, explain: bool) -> str:
    match format:
        case "json":
            from dpverify.report.json_report import json_report

            return json_report(results)
        case "sarif":
            from dpverify.report.sarif import sarif_report

            return sarif_report(results, allow_unproved)
        case "junit":
            from dpverify.report.junit import junit_report

            return junit_report(results, allow_unproved)
        case "github":
            from dpverify.report.github import github_report

            return github_report(results, allow_unproved)
        case "html":
            from dpverify.report.html import html_report

            return html_report(results)
    from dpverify.report.text import text_report

    return text_report(results, explain)
