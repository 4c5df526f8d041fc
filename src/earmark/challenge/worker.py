"""Answers one video after another with one set of models, in this process or in a Ray actor."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from earmark.api import Speech
from earmark.cache.store import FolderStore
from earmark.challenge.jobs import VideoJob
from earmark.challenge.run_folder import Record, RunFolder
from earmark.cluster import MakeEngine, Setup, cause_of
from earmark.core.answer import Answer
from earmark.errors import SetupError
from earmark.media.video import open_frames
from earmark.protocols import Store


class Worker:
    def __init__(self, folder: RunFolder, make_engine: MakeEngine, only_from: str | None) -> None:
        """`only_from` names this run, if it must ignore what earlier runs stored."""
        if not folder.exists:
            raise SetupError(f"a worker cannot see {folder.path}; every node must share that path")
        store: Store = FolderStore(folder.stages)
        self._engine = make_engine(store=_FreshStore(store, only_from) if only_from else store)
        self._folder = folder

    def setup(self) -> Setup:
        return Setup.of(self._engine)

    def work(self, job: VideoJob, stage: str | None) -> VideoJob:
        """Store one stage's outputs or, with no stage, write the video's answers and masks."""
        outcome = self._attempt(job, job.queries, stage)
        if isinstance(outcome, str) and len(job.queries) > 1:
            # Find the queries at fault. What the others compute on the way is stored, not lost.
            alone = {id: self._attempt(job, {id: q}, stage) for id, q in job.queries.items()}
            job = job.without({id: cause for id, cause in alone.items() if isinstance(cause, str)})
            outcome = self._attempt(job, job.queries, stage)
        if isinstance(outcome, str):
            return job.failed(outcome)
        if stage is None and outcome:
            record = Record(inputs=job.inputs, frames=job.video.frames, answers=outcome)
            self._folder.save(job.video.name, record)
        return job

    def _attempt(
        self, job: VideoJob, queries: Mapping[str, str | Path], stage: str | None
    ) -> dict[str, Answer] | str:
        """The answers by expression id, or what went wrong."""
        if not queries:
            return {}
        try:
            video = open_frames(job.video.frame_paths(), job.fps)
            asked = [q if isinstance(q, str) else Speech(q) for q in queries.values()]
            if stage is not None:
                self._engine.prepare(video, asked, stage)
                return {}
            answers = self._engine.segment(video, asked).answers
        except Exception as error:
            return cause_of(error)
        return dict(zip(queries, answers, strict=True))


@dataclass(frozen=True)
class _FreshStore:
    """Sees only what one run has stored, in any of its workers and stages."""

    store: Store
    run: str

    def get(self, key: str) -> bytes | None:
        return self.store.get(key) if self.store.get(self._receipt(key)) else None

    def put(self, key: str, data: bytes) -> None:
        self.store.put(key, data)
        self.store.put(self._receipt(key), b"stored")

    def _receipt(self, key: str) -> str:
        return hashlib.sha256(f"{self.run} {key}".encode()).hexdigest()
