"""What every export is given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from earmark.core import rle
from earmark.core.answer import Answer, Findings
from earmark.core.rle import Image, Rle, Size
from earmark.core.track import Instance
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.exports.options import Options
from earmark.media.video import Video
from earmark.protocols import Auditor, Event, Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Target:
    """One instance of one answer."""

    answer: Answer
    number: int  # the instance's id within its answer
    masks: dict[int, Rle]  # none is empty
    label: str

    @property
    def instance(self) -> Instance:
        return self.answer.match.instances[self.number]

    def confidence(self, frame: int) -> float:
        return float(self.instance.confidence.get(frame, 1.0))


@dataclass(frozen=True)
class ExportJob:
    findings: Findings
    video: Video | None
    options: Options = field(default_factory=Options)
    progress: Progress | None = None
    auditor: Auditor | None = None  # checks a blur
    name: str = "masks"  # of what is being written

    @property
    def info(self) -> VideoInfo:
        return self.findings.video

    @property
    def size(self) -> Size:
        return self.info.size

    @property
    def length(self) -> int:
        return len(self.info.names)

    @property
    def title(self) -> str:
        """The video's name, for formats that file frames under one."""
        return Path(self.info.source or "").stem.strip(". ") or "video"

    @property
    def footage(self) -> Video:
        if self.video is None:
            raise InputError(f"{self.name} needs the video, and this result has none to reopen")
        return self.video

    @cached_property
    def targets(self) -> list[Target]:
        blank = rle.empty(self.size)
        return [
            Target(answer, number, masks, self.class_name(answer))
            for answer in self.findings.answers
            for number, instance in enumerate(answer.track.instances)
            if (masks := {f: runs for f, runs in sorted(instance.masks.items()) if runs != blank})
        ]

    def class_name(self, answer: Answer) -> str:
        return printable(self.options.label or answer.name or answer.subject) or "object"

    def frames(self, size: Size | None = None, alpha: bool = False) -> Iterator[tuple[int, Image]]:
        """Each frame of the video with its number, reporting progress."""
        number, read = -1, self.footage.with_alpha if alpha else self.footage.frames
        for number, image in enumerate(self.counted(read(0, self.length, size))):
            yield number, image
        if number + 1 < self.length:
            raise InputError(f"the video ends after {number + 1} of its {self.length} frames")

    def counted(self, items: Iterable[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            if self.progress:
                self.progress(Event(f"writing {self.name}", done, self.length))
            yield item


def printable(text: str) -> str:
    """One line with no control characters, which XML forbids and terminals obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
