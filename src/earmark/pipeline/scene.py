"""One bounded span of a video, and what is known about it whatever the words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from earmark.core import camera, rle
from earmark.core.cast import Cast
from earmark.core.motion import Path, trace
from earmark.core.prompt import Prompt
from earmark.core.rle import Image, Size
from earmark.core.track import Instance, Track
from earmark.pipeline.memo import Memo
from earmark.protocols import Event, Progress, Tracker

_KEYFRAME_SECONDS = 1.0
_KEYFRAMES = (4, 8)  # at least and at most


@dataclass(frozen=True)
class Span:
    first: int
    stop: int
    continues_shot: bool  # no cut lies between this span and the one before
    alone: bool  # it is the whole video


@dataclass(frozen=True, eq=False)
class Scene:
    """Frames are numbered from the span's start, and everything is filled in on demand."""

    span: Span
    size: Size
    fps: float
    read: Callable[[], Sequence[Image]]
    tracker: Tracker
    memo: Memo
    progress: Progress

    @property
    def length(self) -> int:
        return self.span.stop - self.span.first

    @cached_property
    def frames(self) -> Sequence[Image]:
        return self.read()

    @cached_property
    def keyframes(self) -> list[int]:
        """Where objects are looked for: evenly spread, and near both ends."""
        wanted = np.clip(round(self.length / self.fps / _KEYFRAME_SECONDS) + 1, *_KEYFRAMES)
        return sorted(set((np.linspace(0.04, 0.96, wanted) * self.length).astype(int).tolist()))

    @cached_property
    def camera(self) -> camera.Camera:
        return self.memo.keep(camera.Camera, ("camera",), lambda: camera.measure(self.frames))

    def follow(self, prompt: Prompt, tracker: Tracker | None = None) -> Instance:
        """An object's track. It depends on the prompt alone, never on what else is tracked."""
        tracker, done = tracker or self.tracker, count(1)

        def tick() -> None:
            self.progress(Event("tracking", next(done), self.length))

        def track() -> Instance:
            instance = tracker.track(self.frames, prompt, tick)
            if runs := instance.masks.get(prompt.frame):
                preview = self.frames[prompt.frame], rle.decode(runs, self.size)
                self.progress(Event("tracking", self.length, self.length, preview=preview))
            return instance

        return self.memo.keep(Instance, ("track", tracker.identity, prompt), track)

    def follow_all(
        self, prompts: Iterable[Prompt], tracker: Tracker | None = None
    ) -> list[Instance]:
        """One track for each distinct object that the prompts show, in their order."""
        found = Cast(self.size)
        for prompt in prompts:
            if not found.shows(prompt):
                found.admit(self.follow(prompt, tracker), prompt.frame)
        return [instance for instance in found.instances if instance.masks]

    def path(self, instance: Instance) -> Path:
        return self.memo.hold(
            ("path", instance.digest),
            lambda: trace(instance, self.size, self.length, self.camera, self.fps),
        )

    def track(self, instances: Iterable[Instance], merged: bool = False) -> Track:
        return Track(self.size, self.length, tuple(instances), merged)
