"""Writes lines to standard output as they come, under a display of what is still running."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from dpverify.report.wording import printable
from dpverify.running.discovery import Entry
from dpverify.running.tasks import Status


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means a violation


class Terminal:
    """The display goes to standard error, and only if that is a terminal."""

    def __init__(self, total: int = 0) -> None:
        self.done = 0
        self._total = total
        self._out = _Console(soft_wrap=True, highlight=False)
        self._spinner = Spinner("dots", style="cyan")
        # It is refreshed by hand: a process that forks must have no other thread.
        self._live = Live(
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def write(self, lines: Iterable[Text]) -> None:
        if self._live.is_started:
            self._live.update(Group())
            self._live.stop()
        for line in lines:
            line.rstrip()
            self._out.print(line)

    def watch(self, running: list[tuple[Entry, Status, float]]) -> None:
        """A `tasks.Watch`."""
        if not sys.stderr.isatty() or not self._live.console.is_interactive:
            return
        self._spinner.update(text=Text(f"{self.done} of {self._total} done"))
        self._live.update(Group(self._spinner, *(_activity(*row) for row in running)))
        self._live.start()
        self._live.refresh()


def _activity(entry: Entry, status: Status, seconds: float) -> Text:
    effort = f", {status.runs:,} runs on {status.pairs:,} pairs" if status.runs else ""
    name, doing = printable(entry.name), f"  {status.stage}{effort}  {seconds:.1f} s"
    return Text.assemble("  ", (name, "bold"), (doing, "dim"), no_wrap=True, overflow="ellipsis")
