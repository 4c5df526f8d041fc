"""The controls, and what each one asks of the visitor's workspace."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import gradio as gr

from earmark import editing
from earmark.core.prompt import Click, Prompt
from earmark.errors import Cancelled, EarmarkError, InputError
from earmark.exports import EXPORTS
from earmark.protocols import Progress
from earmark.result import Result
from earmark.studio import views
from earmark.studio.jobs import BackgroundJob
from earmark.studio.visitors import COOKIE, Visitor, Visitors
from earmark.studio.workspace import SAVED_RESULT, Workspace

log = logging.getLogger(__name__)

Updates: TypeAlias = Iterator[dict[Any, Any]]  # new values, by component

THEME = gr.themes.Base(primary_hue="pink", font=["system-ui"], font_mono=["ui-monospace"]).set(
    body_text_color_subdued="*neutral_500"
)
_DEMO = Path(str(files("earmark") / "data" / "demo" / "clip.mp4"))
_DEMO_SENTENCE = "the person walking to the right"
_TITLE = "<h1>earmark</h1><p>Say what you mean in a video, and get its masks on every frame.</p>"
# player.js turns buttons and clicks into "earmark" events, and this hands them to `Page.act`.
_RELAY = "document.addEventListener('earmark', (event) => trigger('click', event.detail));"
# Folders on the server mean nothing to a visitor.
_SERVER_FOLDER = re.compile(r"\S*earmark-studio-\S*[/\\]")


class Page:
    def __init__(self, visitors: Visitors, opened: Result | None) -> None:
        self._visitors, self._opened = visitors, opened
        with gr.Blocks(title="earmark studio", analytics_enabled=False) as self.blocks:
            self._lay_out()
            self._connect()

    def _lay_out(self) -> None:
        html = partial(gr.HTML, js_on_load=None, apply_default_css=False)
        self.relay = html(_TITLE, elem_id="title", js_on_load=_RELAY)
        with gr.Row():
            with gr.Column(scale=1, min_width=300):
                self.upload = gr.File(label="Video, or saved result", height=130, elem_id="open")
                self.demo = gr.Button("Use the demo clip", size="md")
                self.voice = gr.Audio(
                    label="Say it, or upload a voice note",
                    sources=["microphone", "upload"],
                    type="filepath",
                    editable=False,
                    buttons=[],
                    elem_id="voice",
                )
                self.sentence = gr.Textbox(label="Or type it", placeholder=_DEMO_SENTENCE)
                with gr.Row():
                    self.find = gr.Button("Find", variant="primary", min_width=100)
                    self.cancel = gr.Button("Cancel", interactive=False, min_width=100)
            with gr.Column(scale=3, min_width=300, elem_id="answer"):
                self.status = html(elem_id="status")
                self.first_mask = html(elem_id="first-mask")
                self.verdict, self.player = html(elem_id="verdict"), html(elem_id="player")
                self.details = html(elem_id="details")
                with gr.Row(visible=False, elem_id="saving") as self.saving:
                    formats = [*EXPORTS, ("saved result, to open again", SAVED_RESULT)]
                    self.format = gr.Dropdown(formats, value=EXPORTS[0], label="Format")
                    self.scope = gr.Radio(["this", "all"], value="this", label="Queries")
                    self.export = gr.Button("Export", scale=0)
                self.download = html(elem_id="download")

    def _connect(self) -> None:
        shown = [self.status, self.first_mask, self.verdict, self.player, self.details]
        shown += [self.saving, self.download, self.upload, self.voice, self.sentence]
        shown += [self.find, self.cancel]
        on = partial(
            gr.on,
            outputs=shown,
            show_progress="hidden",
            concurrency_limit=None,
            api_visibility="undocumented",
        )
        on(self.blocks.load, self.arrive)
        on(self.upload.upload, self.open, self.upload)
        on(self.demo.click, self.open_demo)
        on([self.voice.stop_recording, self.voice.upload], self.hear, self.voice)
        on([self.find.click, self.sentence.submit], self.ask, self.sentence)
        on(self.relay.click, self.act, trigger_mode="multiple")
        on(self.export.click, self.write_export, [self.format, self.scope])
        on(self.cancel.click, self.stop, outputs=None)

    def arrive(self, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield self._everything(workspace)
        if workspace.job and not workspace.job.is_done(0):
            yield from self._watch(workspace, workspace.job)
        elif self._opened and not workspace.result:
            yield from self._run(workspace, partial(workspace.resume, self._opened))

    def open(self, path: str, request: gr.Request) -> Updates:
        visitor = self._visitor(request)
        yield from self._run(visitor.workspace, partial(visitor.workspace.open, Path(path)))
        self._visitors.discard(visitor, path)
        yield {self.upload: None}

    def open_demo(self, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield {self.sentence: _DEMO_SENTENCE}
        yield from self._run(workspace, partial(workspace.open, _DEMO))

    def hear(self, path: str | None, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        if path:
            yield from self._run(workspace, partial(workspace.hear, Path(path)))
        yield {self.voice: None}  # ready to record again

    def ask(self, sentence: str, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(workspace, partial(workspace.ask, sentence))

    def write_export(self, name: str, scope: str, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(
            workspace, partial(workspace.export, name, scope == "all"), self.download
        )

    def act(self, event: gr.EventData, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(workspace, partial(_act, workspace, event._data))

    def stop(self, request: gr.Request) -> None:
        if job := self._visitor(request).workspace.job:
            job.cancel()

    def _visitor(self, request: gr.Request) -> Visitor:
        visitor = self._visitors.find(request.cookies.get(COOKIE))
        if visitor is None:
            raise gr.Error("This visit has ended. Reload the page.", print_exception=False)
        return visitor

    def _run(
        self, workspace: Workspace, work: Callable[[Progress], object], panel: Any = None
    ) -> Updates:
        try:
            job = workspace.start(work)
        except InputError as error:
            gr.Warning(str(error))
            yield gr.skip()
        else:
            yield from self._watch(workspace, job, panel)

    def _watch(self, workspace: Workspace, job: BackgroundJob, panel: Any = None) -> Updates:
        """Show a job's progress in `panel`, and then its outcome."""
        panel = panel or self.status
        previewed = None
        while not job.is_done():
            updates = {panel: views.working(job)} | self._busy(True)
            if (preview := job.preview) and preview is not previewed:
                updates[self.first_mask], previewed = views.first_mask(*preview), preview
            yield updates
        updates = self._everything(workspace)
        error = job.outcome.exception()
        if isinstance(error, Cancelled):
            updates[panel] += views.messages(notes=["Cancelled."])
        else:
            updates[panel] += views.messages([_explain(error)] if error else [], job.warnings)
        if not error and isinstance(transcript := job.outcome.result(), str):
            updates[self.sentence] = transcript
        yield updates

    def _busy(self, busy: bool) -> dict[Any, Any]:
        return {
            self.find: gr.update(interactive=not busy),
            self.cancel: gr.update(interactive=busy),
        }

    def _everything(self, workspace: Workspace) -> dict[Any, Any]:
        return self._busy(False) | {
            self.status: "",
            self.first_mask: "",
            self.verdict: views.verdict(workspace),
            self.player: views.player(workspace),
            self.details: views.details(workspace),
            self.saving: gr.update(visible=workspace.answer is not None),
            self.download: views.download(workspace),
        }


def _act(workspace: Workspace, asked: dict[str, Any], progress: Progress) -> None:
    """Carry out a button in the answer or in the player."""
    workspace.check_showing(asked["revision"])
    clicks = tuple(Click(float(x), float(y), bool(on)) for x, y, on in asked.get("clicks", ()))
    match asked["action"]:
        case "show":
            workspace.show(int(asked["value"]))
        case "choose":
            workspace.edit(editing.choose_candidate, asked["value"])
        case "keep":
            workspace.edit(editing.keep_match)
        case "remove":
            workspace.edit(editing.remove_instance, int(asked["value"]))
        case "undo":
            workspace.edit(editing.undo)
        case "add":
            prompt = Prompt(int(asked["frame"]), clicks=clicks)
            workspace.retrack(editing.add_instance, prompt, progress=progress)
        case "refine":
            how = {"instance": asked["instance"], "onward": bool(asked["onward"])}
            workspace.retrack(editing.refine, int(asked["frame"]), clicks, progress=progress, **how)


def _explain(error: BaseException) -> str:
    if isinstance(error, EarmarkError | OSError):
        return _SERVER_FOLDER.sub("", str(error))
    log.error("the studio failed", exc_info=error)
    return f"something went wrong ({type(error).__name__}); the studio's terminal has the details"
