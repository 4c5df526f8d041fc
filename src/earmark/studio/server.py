"""The web server: Gradio's page and earmark's routes, behind the guard."""

import asyncio
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI

from earmark.api import Earmark
from earmark.errors import InputError
from earmark.labelling import Project
from earmark.result import Result
from earmark.studio import page, routes
from earmark.studio.guard import Guard, is_loopback
from earmark.studio.visitors import Visitors

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("masks.js", "player.js", "page.js")


@dataclass(frozen=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 7860  # 0 takes any free one
    password: str | None = None
    upload_mb: int = 2000
    opened: Result | Project | None = None  # what every visitor starts with


def build(engine: Earmark, options: Options) -> FastAPI:
    """The whole application. Its files are deleted when it shuts down."""
    scratch = tempfile.TemporaryDirectory(prefix="earmark-studio-", ignore_cleanup_errors=True)
    folder = Path(scratch.name).resolve()
    os.environ["GRADIO_TEMP_DIR"] = str(folder / "uploads")  # Gradio has no other way to be told
    visitors = Visitors(engine, folder)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(60)
            await asyncio.to_thread(visitors.dismiss)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeper.cancel()
            visitors.dismiss(idle_for=0)
            scratch.cleanup()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.visitors, app.state.opened = visitors, options.opened
    app.include_router(routes.mine)
    app.middleware("http")(Guard(visitors, options.password, options.upload_mb * 10**6))
    scripts = "\n".join((_STATIC / name).read_text("utf-8") for name in _SCRIPTS)
    return gr.mount_gradio_app(
        app,
        page.Page(visitors, options.opened).blocks,
        "/",
        server_name=options.host,
        theme=page.THEME,
        css_paths=_STATIC / "page.css",
        head=f"<script>(() => {{{scripts}}})();</script>",
        favicon_path=str(_STATIC / "icon.svg"),
        max_file_size=options.upload_mb * 10**6,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        mcp_server=False,
        ssr_mode=False,
        show_error=False,
    )


def listen(options: Options) -> socket.socket:
    if not (options.password or is_loopback(options.host)):
        raise InputError(
            f"listening on {options.host} lets other machines in, so it needs a password:"
            " set EARMARK_STUDIO_PASSWORD"
        )
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        return socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen on {options.host}, port {options.port} ({error.strerror});"
            " try another --port"
        ) from None


def make_server(app: FastAPI) -> uvicorn.Server:
    # An open page holds a connection for good, so a shutdown cannot wait for them all to end.
    return uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))


def serve(engine: Earmark, options: Options, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the address once it accepts connections."""
    with listen(options) as listener:
        server = make_server(build(engine, options))
        host = f"[{options.host}]" if ":" in options.host else options.host
        announce(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])
