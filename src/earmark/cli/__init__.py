"""The command line. Commands import what they need when they run, so `--help` is instant."""

import sys
from typing import Annotated

import typer

from earmark import __version__
from earmark.cli import challenge, demo, explain, export, label, models, segment, studio, track
from earmark.cli.order import InOrder
from earmark.errors import EarmarkError, InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command(cls=InOrder)(segment.segment)
app.command(cls=InOrder)(track.track)
for command in (
    explain.explain,
    export.export,
    label.label,
    studio.studio,
    models.models,
    challenge.run,
    challenge.evaluate,
    challenge.fuse,
    challenge.calibrate,
    challenge.package,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"earmark {__version__}")
        raise typer.Exit


@app.callback()
def earmark(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Say what you mean in a video; get its masks on every frame, or learn that it is not there."""


def main() -> None:
    try:
        app(prog_name="earmark")
    except (EarmarkError, OSError) as error:
        typer.echo(f"earmark: {' '.join(str(error).splitlines())}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
