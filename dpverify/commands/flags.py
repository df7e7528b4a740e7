"""The flags that the commands share."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from dpverify.settings import Settings

if TYPE_CHECKING:
    from dpverify.running.discovery import Entry

Command: TypeAlias = Callable[..., Any]


class Refusal(click.ClickException):
    """Ends a command with a message and exit code 2. The 1 of click would mean a violation."""

    exit_code = 2


class _Positive(click.FloatRange):
    def __init__(self, below: float | None = None) -> None:
        super().__init__(0, below, min_open=True, max_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def shared_flags(formats: Sequence[str] = ("text", "json")) -> Callable[[Command], Command]:
    """Adds the flags, and hands them to the command as `settings`, `format` and `output`."""
    flags = [
        click.option("--format", type=click.Choice(formats), default="text", show_default=True),
        click.option(
            "--output",
            type=click.Path(dir_okay=False, writable=True, path_type=Path),
            help="Write the report to this file, and show text.",
        ),
        _number("--seconds", _Positive(), "S", "Budget for each mechanism."),
        _number("--alpha", _Positive(1), "A", "Chance of a false alarm on each mechanism."),
        _number("--seed", click.IntRange(0), "N", "Seed of the search."),
        click.option(
            "--jobs",
            type=click.IntRange(1),
            default=_cores,
            cls=_Plain,
            metavar="N",
            help="Processes to use.  [default: one a core]",
        ),
        _number("--memory", _Positive(), "GB", "Memory for each mechanism."),
        click.option(
            "--set",
            "pinned",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_pinned,
            help="Pin a public parameter to a Python literal.",
        ),
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(**given: Any) -> Any:
            chosen = {name: given.pop(name) for name in vars(Settings()) if name in given}
            return command(settings=Settings(**chosen), **given)

        flagged: Command = with_settings
        for flag in reversed(flags):
            flagged = flag(flagged)
        return flagged

    return decorate


def write_report(report: str, output: Path | None) -> None:
    """To the file of `--output`, or else to standard output."""
    from dpverify.running.files import write_atomically

    if output is None:
        click.echo(report.encode(errors="backslashreplace"), nl=False)
        return
    try:
        write_atomically(output, report)
    except OSError as error:
        raise Refusal(f"cannot write {output}: {error.strerror}") from None


def ensure_pins_apply(settings: Settings, entries: Sequence[Entry]) -> None:
    """A misspelt `--set` would silently check something else."""
    known = {name for entry in entries for name in entry.public}
    unknown = sorted(settings.pinned.keys() - known)
    if unknown and not any(entry.failure for entry in entries):
        names = ", ".join(sorted(known)) or "none"
        raise Refusal(
            f"--set {unknown[0]}: no mechanism has such a public parameter; they have: {names}"
        )


def _number(
    flag: str, kind: click.ParamType[Any], metavar: str, help: str
) -> Callable[[Command], Command]:
    default = getattr(Settings, flag.removeprefix("--"))
    help = f"{help}  [default: {default:g}]"
    return click.option(flag, type=kind, default=default, metavar=metavar, help=help, cls=_Plain)


class _Plain(click.Option):
    """An option whose help leaves out its range, such as "[x>0]"."""

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        return {}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _pinned(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    import ast

    pinned = {}
    for assignment in given:
        name, equals, text = map(str.strip, assignment.partition("="))
        if not equals or not name.isidentifier():
            raise click.BadParameter(f"{assignment!r} is not NAME=VALUE.")
        try:
            pinned[name] = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            pinned[name] = text
    return pinned
