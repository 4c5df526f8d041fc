"""One visitor's video and answers. Every step is a call to the public API."""

import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark import editing
from earmark.api import Earmark, Speech
from earmark.core.answer import Answer, Findings
from earmark.core.prompt import Click
from earmark.core.rle import Rle
from earmark.errors import InputError
from earmark.labelling import Clip, Project
from earmark.media.video import open_video
from earmark.pace import Pace
from earmark.protocols import Event, Progress
from earmark.result import Result
from earmark.studio import bundle, playback
from earmark.studio.downloads import Download
from earmark.studio.jobs import BackgroundJob, taking_turns

SAVED_RESULT = "result"  # offered beside the exports


class Workspace:
    def __init__(self, engine: Earmark, engine_lock: threading.Lock, folder: Path) -> None:
        self._shared, self._engine_lock, self._folder = engine, engine_lock, folder
        self._spoken: dict[str, Speech] = {}  # the latest recording, by its transcript
        self._starting = threading.Lock()
        self._saved: Result | None = None  # the last that the visitor has a copy of
        self._clip: Clip | None = None  # where corrections are saved as they are made
        self.job: BackgroundJob | None = None
        self.result: Result | None = None  # with no answers until something is asked
        self.query = 0  # the answer on show
        self.revision = ""  # changes with what is on show
        self.playable: playback.Playable | None = None
        self.download: Download | None = None
        self.waiting: Path | None = None  # a video that would replace corrected work

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.result.answers if self.result else ()

    @property
    def answer(self) -> Answer | None:
        return next((answer for answer in self.answers if answer.id == self.query), None)

    @property
    def has_unsaved_work(self) -> bool:
        """Whether anything was done by hand. A sentence is quickly asked again."""
        by_hand = any(a.is_by_hand or a.name for a in self.answers)
        return by_hand and self.result is not self._saved

    def start(self, work: Callable[[Progress], object]) -> BackgroundJob:
        with self._starting:
            if self.job and not self.job.is_over():
                raise InputError("wait for the work in progress, or cancel it")
            self.job = BackgroundJob(work, self.job)
            return self.job

    def open(self, path: Path, progress: Progress) -> None:
        """Start afresh with a video or a zipped result, once the visitor agrees to any loss."""
        if not self.has_unsaved_work:
            return self._open(path, progress)
        self.keep_work()
        (self._folder / "waiting").mkdir()
        self.waiting = Path(shutil.copy(path, self._folder / "waiting"))

    def discard_work(self, progress: Progress) -> None:
        try:
            if self.waiting:
                self._open(self.waiting, progress)
        finally:
            self.keep_work()

    def keep_work(self) -> None:
        self.waiting = None
        shutil.rmtree(self._folder / "waiting", ignore_errors=True)

    def resume(self, result: Result, progress: Progress) -> None:
        """Carry on with a result that is on this machine."""
        with self._new_folder() as folder:
            self._take(result, folder, playback.paced(progress))

    def resume_clip(self, project: Project, name: str | None, progress: Progress) -> None:
        """Open a dataset's clip, by default the most doubtful. Corrections are saved to it."""
        clip = project.clip(name or project.most_doubtful())
        if self.has_unsaved_work:
            raise InputError(
                "export this work as a saved result, or delete it, before opening a clip"
            )
        if self._clip != clip:
            self.resume(clip.load(), progress)
            self._clip = clip

    def show(self, query: int) -> None:
        self.query, self.revision = query, uuid.uuid4().hex

    def hear(self, recording: Path, progress: Progress) -> str:
        (folder := self._home / "voice").mkdir(parents=True, exist_ok=True)
        speech = Speech(shutil.copy(recording, folder / "latest"))
        self._spoken = {}
        with self._engine(progress) as engine:
            progress(Event("listening"))
            text = engine.transcribe(speech, self.result.footage if self.result else None)
        self._spoken = {text: speech}
        return text

    def ask(self, text: str, progress: Progress) -> None:
        """A transcript that was left as it is goes in as speech; an edited one, as text."""
        result = self._opened()
        with self._engine(progress) as engine:
            found = engine.segment(result.footage, self._spoken.get(text, text), progress=progress)
        self._change(result.with_answer(replace(found.answers[0], id=result.next_id)), progress)

    def check_showing(self, revision: str) -> None:
        """A second tab may still show what the first has since replaced."""
        if revision != self.revision:
            raise InputError("this page was out of date, so nothing was changed; try again")

    def edit(self, correction: Callable[..., Result], *arguments: object) -> None:
        """Apply one of `earmark.editing`'s corrections that runs no model."""
        self._change(correction(self._opened(), *arguments, query=self.query))

    def retrack(
        self, correction: Callable[..., Result], *arguments: object, progress: Progress, **how: Any
    ) -> None:
        """Apply one that runs the tracker."""
        with self._engine(progress) as engine:
            result = correction(engine, self._opened(), *arguments, progress=progress, **how)
        self._change(result, progress)

    def preview(self, frame: int, clicks: Sequence[Click], **which: int | None) -> Rle | None:
        """Taken on the player's copy, where any frame is a few frames from a key frame."""
        result = self._opened()
        if not (self.playable and 0 <= frame < len(result.video.names)):
            raise InputError(f"there is no frame {frame}")
        if not self._engine_lock.acquire(timeout=2):
            return None
        try:
            image = self.playable.frame(frame)
            return editing.preview(self._shared, result, frame, clicks, image=image, **which)
        finally:
            self._engine_lock.release()

    def export(self, name: str, queries: Sequence[int], progress: Progress, **options: Any) -> None:
        result = self._opened()
        if not (result.answers and (queries or name == SAVED_RESULT)):
            raise InputError("choose at least one query to export")
        self.download, folder = None, self._home / "download"
        shutil.rmtree(folder, ignore_errors=True)
        if name == SAVED_RESULT:
            path, self._saved = bundle.write(result, folder, progress), result
        else:
            with taking_turns(self._engine_lock, progress):  # a blur's audit runs models
                path = result.export(name, folder, None, progress, queries, **options)
        path = bundle.as_one_file(path)
        progress(Event("done"))
        self.download = Download(path)

    def close(self) -> None:
        if self.job:
            self.job.cancel()
            self.job.is_done(wait=30)
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _home(self) -> Path:
        """Holds the open video and all that is made of it, so that they are deleted together."""
        return self.playable.path.parent if self.playable else self._folder / "no video"

    @contextmanager
    def _engine(self, progress: Progress) -> Iterator[Earmark]:
        with taking_turns(self._engine_lock, progress):
            yield self._shared.storing_in(self._home / "scenes")

    def _open(self, path: Path, progress: Progress) -> None:
        with self._new_folder() as folder:
            source, pace = folder / "source", playback.paced(progress)
            source.mkdir()
            if path.suffix.lower() == ".zip":
                result = bundle.read(path, source, self.result)
            else:
                footage = open_video(shutil.copy(path, source))
                result = Result(Findings(playback.survey(footage, pace), ()), footage)
            self._take(result, folder, pace)

    @contextmanager
    def _new_folder(self) -> Iterator[Path]:
        """A folder for the next video. Until that has opened, the present one is untouched."""
        folder = spare = self._folder / uuid.uuid4().hex
        folder.mkdir(parents=True)
        try:
            before = self._home
            yield folder
            spare = before
        finally:
            shutil.rmtree(spare, ignore_errors=True)

    def _take(self, result: Result, folder: Path, pace: Pace) -> None:
        self.playable = playback.write(result, folder / "playable.mp4", pace)
        self.result = self._saved = self._shared.adopt(result)
        self._spoken, self.download, self._clip = {}, None, None
        self.show(result.answers[0].id if result.answers else 0)

    def _change(self, result: Result, progress: Progress | None = None) -> None:
        """A new query comes on show, and so does the last one in place of one that was deleted."""
        if progress:
            progress(Event("done"))  # the last chance to cancel
        if self._clip:
            self._clip, self._saved = self._clip.saved(result), result
        ids, known = [answer.id for answer in result.answers], {a.id for a in self.answers}
        stays = self.query in ids and known.issuperset(ids)
        self.result, self.download = result, None
        self.show(self.query if stays else max(ids, default=0))

    def _opened(self) -> Result:
        if self.result is None:
            raise InputError("open a video first")
        return self.result
