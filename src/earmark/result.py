"""What `Earmark` returns: the answers about one video, ready to save or export."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earmark import exports as writers
from earmark.core.answer import Answer, Findings
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.media.source import Video
from earmark.media.video import VideoSource
from earmark.pipeline.audit import Detectors
from earmark.protocols import Auditor, Progress

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    findings: Findings
    _footage: Video | InputError  # why it cannot be read, for a result whose video is gone
    _auditor: Auditor = field(default_factory=Detectors, compare=False)

    @classmethod
    def load(cls, folder: Folder, video: VideoSource | None = None) -> Self:
        """A saved result. Give `video` if the source has moved, or was an array."""
        findings = writers.load(folder)
        try:
            return cls(findings, writers.reopen_source(folder, findings.video, video))
        except InputError as error:
            if video is not None:
                raise
            return cls(findings, error)

    @property
    def video(self) -> VideoInfo:
        return self.findings.video

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.findings.answers

    @property
    def footage(self) -> Video:
        if isinstance(self._footage, InputError):
            raise self._footage
        return self._footage

    @property
    def next_id(self) -> int:
        return max((answer.id for answer in self.answers), default=-1) + 1

    def masks(self, query: int = 0) -> NDArray[np.bool_]:
        """One query's masks as (frames, height, width)."""
        return writers.arrays.masks(self.answers[query].track)

    def instance_masks(self, query: int = 0) -> NDArray[np.bool_]:
        """The same with the instances kept apart."""
        return writers.arrays.instance_masks(self.answers[query].track)

    def detections(self, label: str | None = None) -> Iterator[Any]:
        """A `supervision.Detections` for each frame."""
        return writers.arrays.detections(self.findings, label)

    def with_answer(self, answer: Answer) -> Self:
        """A copy in which this answer replaces the one with its id, or is added."""
        answers = {known.id: known for known in (*self.answers, answer)}
        return replace(self, findings=replace(self.findings, answers=tuple(answers.values())))

    def save(
        self,
        folder: Folder,
        exports: Sequence[str] = (),
        preview: bool = False,
        label: str | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Path]:
        """Write masks/, result.json and any exports, and return their paths.

        `options` are those of `earmark export`, such as `style="mosaic"`.
        """
        return writers.save(self._job(label, progress, options), folder, exports, preview)

    def export(
        self,
        name: str,
        folder: Folder,
        label: str | None = None,
        progress: Progress | None = None,
        queries: Sequence[int] | None = None,
        **options: Any,
    ) -> Path:
        return writers.export(self._job(label, progress, options), name, folder, queries)

    def _job(
        self, label: str | None, progress: Progress | None, options: dict[str, Any]
    ) -> writers.ExportJob:
        video = None if isinstance(self._footage, InputError) else self._footage
        chosen = writers.Options(label, **options)
        return writers.ExportJob(self.findings, video, chosen, progress, self._auditor)
