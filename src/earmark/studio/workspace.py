"""One visitor's video and answers. Every step is a call to the public API."""

import shutil
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from earmark.api import Earmark, Speech
from earmark.core.answer import Answer, Findings
from earmark.errors import InputError
from earmark.media.video import open_video
from earmark.protocols import Progress
from earmark.result import Result
from earmark.studio import bundle, playback
from earmark.studio.jobs import BackgroundJob, taking_turns

SAVED_RESULT = "result"  # offered beside the exports


class Workspace:
    def __init__(self, engine: Earmark, engine_lock: threading.Lock, folder: Path) -> None:
        self._engine, self._engine_lock, self._folder = engine, engine_lock, folder
        self._spoken: dict[str, Speech] = {}  # the latest recording, by its transcript
        self._starting = threading.Lock()
        self.job: BackgroundJob | None = None
        self.result: Result | None = None  # with no answers until something is asked
        self.query = 0  # the answer on show
        self.revision = ""  # changes with what is on show
        self.playable: playback.Playable | None = None
        self.download: Path | None = None

    @property
    def answer(self) -> Answer | None:
        answers = self.result.answers if self.result else ()
        return next((answer for answer in answers if answer.id == self.query), None)

    def start(self, work: Callable[[Progress], object]) -> BackgroundJob:
        with self._starting:
            if self.job and not self.job.is_done():
                raise InputError("wait for the work in progress, or cancel it")
            self.job = BackgroundJob(work)
            return self.job

    def open(self, path: Path, progress: Progress) -> None:
        """Start afresh with a video, or with a saved result as a zip file."""
        with self._new_folder() as folder:
            source = folder / "source"
            source.mkdir()
            if path.suffix.lower() == ".zip":
                result = bundle.read(path, source, self.result)
            else:
                footage = open_video(shutil.copy(path, source))
                result = Result(Findings(playback.survey(footage, progress), ()), footage)
            self._take(result, folder, progress)

    def resume(self, result: Result, progress: Progress) -> None:
        """Carry on with a result that is on this machine."""
        with self._new_folder() as folder:
            self._take(result, folder, progress)

    @contextmanager
    def _new_folder(self) -> Iterator[Path]:
        """A folder for the next video. Until that has opened, the present one is untouched."""
        folder = self._folder / uuid.uuid4().hex
        folder.mkdir(parents=True)
        spare: Path | None = folder
        try:
            before = self.playable.path.parent if self.playable else None
            yield folder
            spare = before
        finally:
            if spare:
                shutil.rmtree(spare)

    def _take(self, result: Result, folder: Path, progress: Progress) -> None:
        self.playable = playback.write(result, folder / "playable.mp4", progress)
        self.show(result.answers[0].id if result.answers else 0, result)

    def show(self, query: int, result: Result | None = None) -> None:
        self.result, self.query = result or self.result, query
        self.revision, self.download = uuid.uuid4().hex, None

    def hear(self, recording: Path, progress: Progress) -> str:
        speech = Speech(recording)
        with taking_turns(self._engine_lock, progress):
            text = self._engine.transcribe(speech, self.result.footage if self.result else None)
        self._spoken = {text: speech}
        return text

    def ask(self, text: str, progress: Progress) -> None:
        """A transcript that was left as it is goes in as speech; an edited one, as text."""
        result = self._opened()
        with taking_turns(self._engine_lock, progress):
            query = self._spoken.get(text, text)
            found = self._engine.segment(result.footage, query, progress=progress)
        number = max((answer.id for answer in result.answers), default=-1) + 1
        self.show(number, result.with_answer(replace(found.answers[0], id=number)))

    def check_showing(self, revision: str) -> None:
        """A second tab may still show what the first has since replaced."""
        if revision != self.revision:
            raise InputError("this page was out of date, so nothing was changed; try again")

    def edit(self, correction: Callable[..., Result], *arguments: object) -> None:
        """Apply one of `earmark.editing`'s corrections that runs no model."""
        self.show(self.query, correction(self._opened(), *arguments, query=self.query))

    def retrack(
        self,
        correction: Callable[..., Result],
        *arguments: object,
        progress: Progress,
        **options: object,
    ) -> None:
        """Apply one that runs the tracker."""
        with taking_turns(self._engine_lock, progress):
            self.edit(partial(correction, self._engine, progress=progress, **options), *arguments)

    def export(self, name: str, every_query: bool, progress: Progress) -> None:
        result = self._opened()
        if not (self.answer and self.playable):
            raise InputError("there is nothing to download until something has been asked")
        if not every_query and name != SAVED_RESULT:
            result = Result(Findings(result.video, (self.answer,)), result.footage)
        self.download = None
        folder = self.playable.path.parent / "download"
        shutil.rmtree(folder, ignore_errors=True)
        if name == SAVED_RESULT:
            self.download = bundle.write(result, folder, progress)
        else:
            self.download = bundle.as_one_file(result.export(name, folder, progress=progress))

    def close(self) -> None:
        if self.job:
            self.job.cancel()
            self.job.is_done(wait=30)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _opened(self) -> Result:
        if self.result is None:
            raise InputError("open a video first")
        return self.result
