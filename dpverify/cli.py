"""The command line. A command returns its exit code."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from dpverify.commands.audit import audit_command
from dpverify.commands.check import check_command
from dpverify.commands.examples import examples_command
from dpverify.commands.flags import Refusal
from dpverify.commands.leakage import leakage_command
from dpverify.commands.replay import replay_command

CRASHED, INTERRUPTED = 2, 130


class _Commands(click.Group):
    """Keeps exit code 1 for violations: click would give it to crashes and to Ctrl-C too."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            code = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            code = INTERRUPTED
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            code = CRASHED
        except OSError as error:
            raise Refusal(str(error)) from error
        except Exception as error:
            from dpverify.running.blame import failure_from

            raise Refusal(f"dpverify failed: {failure_from(error).message}") from error
        ctx.exit(code or 0)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dpverify")
def main() -> None:
    """Find out whether Python code is differentially private."""
    if not hasattr(os, "fork"):
        raise Refusal("dpverify needs Linux or macOS to check a mechanism; on Windows, use WSL")
    # The work is spread over processes. A pool of threads in each would only cost time and memory.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


main.add_command(audit_command)
main.add_command(check_command)
main.add_command(examples_command)
main.add_command(leakage_command)
main.add_command(replay_command)
