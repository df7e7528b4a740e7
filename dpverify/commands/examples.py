"""`dpverify examples`."""

from __future__ import annotations

from pathlib import Path

import click

from dpverify.commands.flags import Refusal


@click.command("examples")
@click.argument("name", required=False)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write the copy; - is standard output.  [default: NAME.py]",
)
def examples_command(name: str | None, output: Path | None) -> None:
    """List the gallery, or copy an entry out to start from.

    NAME is an entry, or a whole module.
    """
    from dpverify import gallery

    if name is None:
        examples = gallery.examples()
        width = max(len(example.name) for example in examples)
        for module in dict.fromkeys(example.module for example in examples):
            click.secho(module, bold=True)
            for example in (e for e in examples if e.module == module):
                click.echo(f"  {example.name:{width}}  {example.expected:8}  {example.summary}")
        click.echo("\nCopy one out with `dpverify examples NAME`.")
        return
    try:
        source = gallery.source_of(name)
    except LookupError as error:
        raise Refusal(str(error)) from None
    output = output or Path(f"{name.rpartition('.')[2]}.py")
    try:
        with click.open_file(output, "w" if output == Path("-") else "x", "utf-8") as file:
            file.write(source)
    except OSError as error:
        raise Refusal(f"cannot write {output}: {error.strerror}; --output names another") from None
    if output != Path("-"):
        click.echo(f"Wrote {output}. Check it with `dpverify check {output}`.")
