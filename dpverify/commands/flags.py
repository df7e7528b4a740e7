"""The flags that the commands share."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from dpverify.settings import Settings

if TYPE_CHECKING:
    from dpverify.running.config import Config
    from dpverify.running.discovery import Entry

Command: TypeAlias = Callable[..., Any]


class Refusal(click.ClickException):
    """Ends a command with a message and exit code 2. The 1 of click would mean a violation."""

    exit_code = 2


def shared_flags(formats: Sequence[str] = ("text", "json")) -> Callable[[Command], Command]:
    """Adds the flags, and hands them to the command as `settings`, `format` and `output`."""
    flags = [
        click.option("--format", type=click.Choice(formats), default="text", show_default=True),
        click.option(
            "--output",
            type=click.Path(dir_okay=False, writable=True, path_type=Path),
            help="Write the report to this file, and show text.",
        ),
        _number("--seconds", "S", "Budget for each mechanism."),
        _number("--alpha", "A", "Chance of a false alarm on each mechanism."),
        _number("--seed", "N", "Seed of the search."),
        click.option("--jobs", type=int, metavar="N", help="Processes.  [default: one a core]"),
        click.option("--cluster", metavar="ADDRESS", help="Sample on this Dask scheduler."),
        _number("--memory", "GB", "Memory for each mechanism."),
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
            settings = _settings(chosen)
            if settings.cluster:
                from dpverify.running.cluster import ensure_reachable

                ensure_reachable(settings.cluster)
            return command(settings=settings, **given)

        flagged: Command = with_settings
        for flag in reversed(flags):
            flagged = flag(flagged)
        return flagged

    return decorate


def config() -> Config:
    """The `[tool.dpverify]` that goes with the targets of the running command."""
    from dpverify.running.config import ConfigError, find_config

    context = click.get_current_context()
    if "config" not in context.meta:
        try:
            context.meta["config"] = find_config(context.params.get("targets", ()))
        except ConfigError as error:
            raise Refusal(str(error)) from None
    found: Config = context.meta["config"]
    return found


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
    # The configuration pins for a whole project, of which this may be a part.
    unknown = sorted(settings.pinned.keys() - config().settings.get("pinned", {}).keys() - known)
    if unknown and not any(entry.failure for entry in entries):
        names = ", ".join(sorted(known)) or "none"
        raise Refusal(
            f"--set {unknown[0]}: no mechanism has such a public parameter; they have: {names}"
        )


def _number(flag: str, metavar: str, help: str) -> Callable[[Command], Command]:
    default = getattr(Settings, flag.removeprefix("--"))
    help = f"{help}  [default: {default:g}]"
    return click.option(flag, type=type(default), metavar=metavar, help=help)


def _settings(flags: dict[str, Any]) -> Settings:
    """A flag goes before the configuration, and that before the default."""
    configured = config().settings
    pinned = {**configured.get("pinned", {}), **flags.pop("pinned")}
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**{"jobs": _cores(), **configured, **given, "pinned": pinned}).validated()
    except ValueError as error:
        raise click.UsageError(f"--{error}") from None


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
