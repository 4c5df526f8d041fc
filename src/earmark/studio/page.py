"""The controls, and what each one asks of the visitor's workspace."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import gradio as gr

from earmark.errors import Cancelled, EarmarkError, InputError
from earmark.labelling import Project
from earmark.media.audio import is_only_sound
from earmark.protocols import Progress
from earmark.result import Result
from earmark.studio import views
from earmark.studio.actions import act
from earmark.studio.export_form import ExportForm
from earmark.studio.jobs import BackgroundJob
from earmark.studio.visitors import Visitor, Visitors, cookie_for
from earmark.studio.workspace import Workspace

log = logging.getLogger(__name__)

Updates: TypeAlias = Iterator[dict[Any, Any]]  # new values, by component

THEME = gr.themes.Base(primary_hue="pink", font=["system-ui"], font_mono=["ui-monospace"]).set(
    body_text_color_subdued="*neutral_500"
)
_LOOKS_PER_UPDATE = 10
_DEMO = Path(str(files("earmark") / "data" / "demo" / "clip.mp4"))
_DEMO_SENTENCE = "the person walking to the right"
_TITLE = "<h1>earmark</h1><p>Say what you mean in a video, and get its masks on every frame.</p>"
_REVIEW = '<a href="mine/review">Review all clips</a>'
# The scripts turn buttons and clicks into "earmark" events, and this hands them to `Page.act`.
_RELAY = "document.addEventListener('earmark', (event) => trigger('click', event.detail));"
# Folders on the server mean nothing to a visitor.
_SERVER_FOLDER = re.compile(r"\S*earmark-studio-\S*[/\\]")


class Page:
    def __init__(self, visitors: Visitors, opened: Result | Project | None) -> None:
        self._visitors, self._opened = visitors, opened
        with gr.Blocks(title="earmark studio", analytics_enabled=False) as self.blocks:
            self._lay_out()
            self._connect()

    def _lay_out(self) -> None:
        html = partial(gr.HTML, js_on_load=None, apply_default_css=False)
        title = _TITLE + _REVIEW * isinstance(self._opened, Project)
        self.relay = html(title, elem_id="title", js_on_load=_RELAY)
        with gr.Row(elem_id="columns"):
            with gr.Column(elem_id="answer", min_width=0):
                with gr.Row(elem_id="question"):
                    self.sentence = gr.Textbox(
                        label="Say what you mean",
                        placeholder=f"Say what you mean, such as “{_DEMO_SENTENCE}”",
                        container=False,
                        max_lines=1,
                        min_width=0,
                        elem_id="sentence",
                    )
                    self.find = gr.Button("Find", variant="primary", size="md", scale=0)
                    self.cancel = gr.Button("Cancel", interactive=False, size="md", scale=0)
                self.status = html(elem_id="status")
                self.verdict, self.player = html(elem_id="verdict"), html(elem_id="player")
            with gr.Column(elem_id="sources", min_width=0):
                self.voice = gr.Audio(
                    label="Say it, or upload a voice note",
                    sources=["microphone", "upload"],
                    type="filepath",
                    editable=False,
                    buttons=[],
                    elem_id="voice",
                )
                self.upload = gr.File(label="Video, or saved result", height=130, elem_id="open")
                self.demo = gr.Button("Use the demo clip", size="md")
            with gr.Column(elem_id="more", min_width=0):
                self.details = html(elem_id="details")
                self.form = ExportForm()
                self.download = html(elem_id="download")

    def _connect(self) -> None:
        form = self.form
        shown = [self.status, self.verdict, self.player, self.details, self.download, *form.parts]
        shown += [self.upload, self.voice, self.sentence, self.find, self.cancel]
        on = partial(
            gr.on,
            outputs=shown,
            show_progress="hidden",
            concurrency_limit=None,
            api_visibility="undocumented",
        )
        on(self.blocks.load, self.arrive, form.format)
        on(self.upload.upload, self.open, [self.upload, form.format])
        on(self.demo.click, self.open_demo, form.format)
        on([self.voice.stop_recording, self.voice.upload], self.hear, [self.voice, form.format])
        on([self.find.click, self.sentence.submit], self.ask, [self.sentence, form.format])
        on(self.relay.click, self.act, form.format, trigger_mode="multiple")
        on(form.format.change, self.choose_format, form.format)
        on(form.button.click, self.export, form.inputs)
        on(self.cancel.click, self.stop, outputs=None)

    def arrive(self, chosen: str, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield self._everything(workspace, chosen)
        if workspace.job and not workspace.job.is_over(0):
            yield from self._watch(workspace, workspace.job, chosen)
        elif isinstance(self._opened, Project):
            name = request.query_params.get("clip")
            if name or not workspace.result:
                work = partial(workspace.resume_clip, self._opened, name)
                yield from self._run(workspace, work, chosen)
        elif self._opened and not workspace.result:
            yield from self._run(workspace, partial(workspace.resume, self._opened), chosen)

    def open(self, path: str, chosen: str, request: gr.Request) -> Updates:
        """Whatever is dropped on the page comes here, voice notes too."""
        visitor = self._visitor(request)
        work = visitor.workspace.hear if is_only_sound(Path(path)) else visitor.workspace.open
        yield from self._run(visitor.workspace, partial(work, Path(path)), chosen)
        self._visitors.discard(visitor, path)
        yield {self.upload: None}

    def open_demo(self, chosen: str, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(workspace, partial(workspace.open, _DEMO), chosen)
        if not workspace.waiting:
            yield {self.sentence: _DEMO_SENTENCE}

    def hear(self, path: str | None, chosen: str, request: gr.Request) -> Updates:
        visitor = self._visitor(request)
        if path:
            work = partial(visitor.workspace.hear, Path(path))
            yield from self._run(visitor.workspace, work, chosen)
            self._visitors.discard(visitor, path)
        yield {self.voice: None}  # ready to record again

    def ask(self, sentence: str, chosen: str, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(workspace, partial(workspace.ask, sentence), chosen)

    def act(self, chosen: str, event: gr.EventData, request: gr.Request) -> Updates:
        workspace = self._visitor(request).workspace
        yield from self._run(workspace, partial(act, workspace, event._data), chosen)

    def choose_format(self, chosen: str, request: gr.Request) -> dict[Any, Any]:
        return self.form.for_format(self._visitor(request).workspace, chosen)

    def export(
        self, request: gr.Request, name: str, queries: list[int], picture: str | None, *values: Any
    ) -> Updates:
        workspace = self._visitor(request).workspace

        def work(progress: Progress) -> None:
            workspace.export(name, queries, progress, **self.form.chosen(name, picture, values))

        yield from self._run(workspace, work, None)

    def stop(self, request: gr.Request) -> None:
        if (job := self._visitor(request).workspace.job) and not job.is_done(0):
            job.cancel()

    def _visitor(self, request: gr.Request) -> Visitor:
        visitor = self._visitors.find(request.cookies.get(cookie_for(request.headers["host"])))
        if visitor is None:
            raise gr.Error("This visit has ended. Reload the page.", print_exception=False)
        return visitor

    def _run(
        self, workspace: Workspace, work: Callable[[Progress], object], chosen: str | None
    ) -> Updates:
        try:
            job = workspace.start(work)
        except InputError as error:
            gr.Warning(str(error))
            yield gr.skip()
        else:
            yield from self._watch(workspace, job, chosen)

    def _watch(self, workspace: Workspace, job: BackgroundJob, chosen: str | None) -> Updates:
        """Show a job's progress and then its outcome. `chosen` is the form's format.

        An export gives None: it reports beside the form, and leaves the form as it was filled in.
        """
        panel, looks = self.status if chosen else self.download, count()
        while not job.is_over():
            # Drawing the page takes time from the work, when both run on one small machine.
            if (look := next(looks)) % _LOOKS_PER_UPDATE == 0:
                yield {panel: views.working(job)} | ({} if look else self._busy(True))
        updates = self._everything(workspace, chosen)
        error = Cancelled() if job.is_cancelled else job.outcome.exception()
        if isinstance(error, Cancelled):
            updates[panel] += views.messages(notes=["Cancelled."])
        else:
            notes = [_SERVER_FOLDER.sub("", n) for n in job.warnings if "see exports/" not in n]
            updates[panel] += views.messages([_explain(error)] if error else [], notes)
        if not error and isinstance(transcript := job.outcome.result(), str):
            updates[self.sentence] = transcript
        yield updates

    def _busy(self, busy: bool) -> dict[Any, Any]:
        return {
            self.find: gr.update(interactive=not busy),
            self.cancel: gr.update(interactive=busy),
        }

    def _everything(self, workspace: Workspace, chosen: str | None) -> dict[Any, Any]:
        return {
            **self._busy(False),
            **(self.form.for_format(workspace, chosen) if chosen else {}),
            self.status: views.question(workspace),
            self.verdict: views.verdict(workspace),
            self.player: views.player(workspace),
            self.details: views.details(workspace),
            self.download: views.download(workspace),
        }


def _explain(error: BaseException) -> str:
    if isinstance(error, EarmarkError | OSError):
        return _SERVER_FOLDER.sub("", str(error))
    log.error("the studio failed", exc_info=error)
    return f"something went wrong ({type(error).__name__}); the studio's terminal has the details"
