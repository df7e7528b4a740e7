"""`dpverify leakage`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dpverify.commands.flags import Refusal, config, shared_flags, write_report
from dpverify.settings import Settings

if TYPE_CHECKING:
    from dpverify.leakage.figures import Leakage
    from dpverify.leakage.question import Question


@click.command("leakage")
@click.argument("targets", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--channel", is_flag=True, help="SOURCE is a matrix: a distribution for each secret.")
@click.option(
    "--prior", metavar="FILE", help="The chance of each secret, for a matrix or a function."
)
@click.option(
    "--header/--no-header",
    default=None,
    help="Whether the first row holds names.  [default: if it is unlike the others]",
)
@click.option(
    "--relabel", metavar="EXPRESSION", help="Ask about a class of the secret, as 'secret < 50'."
)
@click.option(
    "--features",
    metavar="COLUMN,...",
    help="Of samples, observe only these columns: names, or numbers from 2 up.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Draw the convergence curve into this image file.",
)
@shared_flags()
def leakage_command(
    targets: tuple[str, ...],
    channel: bool,
    prior: str | None,
    header: bool | None,
    relabel: str | None,
    features: str | None,
    plot: Path | None,
    settings: Settings,
    format: str,
    output: Path | None,
) -> None:
    """Measure how much an observation tells of a secret.

    SOURCE is a file of samples, each row a secret and then its observation; several are read as
    one. With --channel it is a matrix; several form a cascade. Or it is FILE.py::NAME, a function
    marked with dp.channel or a mechanism with dp.local. Measuring a Python file runs it.

    Exits with 2 on an error and otherwise with 0, whatever leaks.
    """
    from dpverify.leakage.figures import LeakageError
    from dpverify.leakage.matrix_files import read_prior
    from dpverify.leakage.question import Question
    from dpverify.report.leakage_report import json_report, leakage_lines
    from dpverify.report.wording import printable

    started = time.monotonic()
    # The configuration pins for a whole project, of which this may be a part.
    own = frozenset(settings.pinned.keys() - config().settings.get("pinned", {}).keys())
    try:
        chances, notes = (None, []) if prior is None else read_prior(prior)
        classes = None if relabel is None else _classes(relabel)
        question = Question(settings, chances, classes, must_pin=own)
        found = _measure(targets, channel, header, features, question)
        found = replace(found, notes=(*notes, *found.notes), seconds=time.monotonic() - started)
        if plot is not None:
            _draw(found, plot)
    except LeakageError as error:
        raise Refusal(printable(str(error))) from None
    except MemoryError:
        raise Refusal("ran out of memory") from None
    if format == "json":
        write_report(json_report(found), output)
    elif output is not None:
        write_report(f"{found!r}\n", output)
    if format == "text" or output is not None:
        from dpverify.report.terminal import Terminal

        Terminal().write(leakage_lines(found))


def _measure(
    sources: tuple[str, ...],
    is_matrix: bool,
    header: bool | None,
    features: str | None,
    question: Question,
) -> Leakage:
    is_function = any(source.partition("::")[0].endswith(".py") for source in sources)
    if features is not None and (is_function or is_matrix):
        raise click.UsageError("--features chooses columns of a samples file")
    if is_function:
        from dpverify.leakage.functions import measure_function
        from dpverify.running.targets import Target

        if len(sources) > 1:
            raise click.UsageError("name one function at a time")
        return measure_function(Target.parse(sources[0]), question)
    if question.must_pin:
        raise click.UsageError("--set pins a parameter of a function, and SOURCE is a table")
    if is_matrix:
        from dpverify.leakage.matrix_files import read_matrix

        matrix = read_matrix(sources[0], header)
        for source in sources[1:]:
            matrix @= read_matrix(source, header)
        found = question.of_matrix(matrix)
    else:
        from dpverify.leakage.sample_files import read_samples

        samples = read_samples(*sources, header=header)
        found = question.of_samples(samples.select(features.split(",")) if features else samples)
    return replace(found, name=" ".join(sources))


def _classes(expression: str) -> Callable[[Any], Any]:
    from dpverify.leakage.figures import LeakageError

    def class_of(secret: Any) -> Any:
        try:
            return eval(code, {"secret": secret})
        except Exception as error:
            raise LeakageError(f"--relabel fails on the secret {secret!r}: {error}") from None

    try:
        code = compile(expression.strip(), "--relabel", "eval")
    except (SyntaxError, ValueError) as error:
        raise LeakageError(f"--relabel takes a Python expression over `secret`: {error}") from None
    return class_of


def _draw(found: Leakage, file: Path) -> None:
    try:
        found.plot().savefig(file)
    except (ImportError, ValueError) as error:
        raise Refusal(f"--plot: {error}") from None
