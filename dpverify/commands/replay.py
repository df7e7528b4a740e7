"""`dpverify replay`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from dpverify.commands.flags import Refusal, shared_flags, write_report
from dpverify.settings import Settings


@click.command("replay")
@click.argument("witness", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--target", metavar="FILE::NAME", help="The mechanism, if it has moved.")
@shared_flags()
def replay_command(
    witness: Path, target: str | None, settings: Settings, format: str, output: Path | None
) -> int:
    """Certify a saved violation again, against today's code.

    This imports the file that the witness names. Exits with 1 if the violation still holds, 0 if it
    does not, and 2 on an error.
    """
    from dpverify.check import conclude, examine_saved
    from dpverify.evidence import files
    from dpverify.report import text
    from dpverify.report.json_report import dumps, result_json
    from dpverify.report.terminal import Terminal
    from dpverify.results import PASSED
    from dpverify.running.discovery import discover
    from dpverify.running.targets import Target
    from dpverify.running.tasks import run_entries

    try:
        saved = files.load(witness)
    except files.WitnessError as error:
        raise Refusal(str(error)) from None
    moved = Target.parse(target) if target else Target(saved.file)
    if moved.path.is_dir():
        raise Refusal(f"{moved.path} is a folder; a witness is replayed on one mechanism")
    entries = discover([replace(moved, name=moved.name or saved.name)], settings)
    with Terminal(1) as terminal:
        task = partial(examine_saved, saved)
        [(entry, ending)] = run_entries(entries, task, settings, watch=terminal.watch)
        result = conclude(entry.name, entry.position, ending)
        if result.verdict == "unproved" and result.cut_short:
            raise Refusal("the witness could not be tried in time; --seconds gives it more")
        is_gone = result.verdict == "unproved"
        lines = text.gone_lines(result) if is_gone else text.result_lines(result)
        if format == "text" or output is not None:
            terminal.write(lines)
    if format == "json":
        report = {"holds": bool(result.violations), "mechanisms": [result_json(result)]}
        write_report(dumps(report), output)
    elif output is not None:
        write_report(text.unstyled(lines), output)
    return PASSED if is_gone else result.exit_code()
