"""`earmark studio`."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmark.cli.options import Config, Device, Preset, Quality, TrustRemoteCode


def studio(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    host: Annotated[str, Option(help="Any address but loopback needs a password.")] = "127.0.0.1",
    password: Annotated[
        str | None,
        Option(envvar="EARMARK_STUDIO_PASSWORD", help="Asked of every visitor; any name will do."),
    ] = None,
    saved: Annotated[
        Path | None,
        Option("--open", metavar="DIR", help="Start with this saved result, or dataset."),
    ] = None,
    max_upload: Annotated[int, Option(min=1, metavar="MB", help="The largest upload.")] = 2000,
    preset: Preset = None,
    config: Config = None,
    quality: Quality = None,
    device: Device = None,
    trust_remote_code: TrustRemoteCode = False,
) -> None:
    """Work in a browser: drop a video, say what you mean, see it, fix it, export it."""
    from earmark.api import Earmark
    from earmark.errors import SetupError
    from earmark.labelling import Project, is_project
    from earmark.result import Result

    if find_spec("gradio") is None:
        raise SetupError("the studio needs its extra: install earmark with [studio]")
    from earmark.studio.server import Options, serve

    engine = Earmark(
        preset, config, quality=quality, device=device, trust_remote_code=trust_remote_code or None
    )
    opened = (Project if is_project(saved) else Result).load(saved) if saved else None
    options = Options(host, port, password or None, max_upload, opened)
    with suppress(KeyboardInterrupt):
        serve(engine, options, lambda url: typer.echo(f"The studio is at {url} (Ctrl-C stops it)"))
