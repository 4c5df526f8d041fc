"""A whole video at the size that models see, and what is known about it whatever is in it."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from earmark.cache.keys import code_of, key_of
from earmark.cache.memo import Memo
from earmark.core import camera
from earmark.core.rle import Image, Size
from earmark.media.frames import FrameCache, Frames
from earmark.media.scan import Scan, scan
from earmark.media.source import Video
from earmark.pace import HEARTBEAT
from earmark.protocols import Event, Progress, Store

KEYFRAME_SECONDS = 1.0
_CAMERA_FRAMES = 128  # the camera's motion is measured and stored in blocks of this many


def working_size(size: Size, longest: int | None) -> Size:
    scale = min((longest or max(size)) / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def spread(frames: Sequence[int], count: int) -> list[int]:
    """Up to `count` of the frames, evenly spaced from the first to the last."""
    positions = np.linspace(0, len(frames) - 1, min(count, len(frames))).round().astype(int)
    return [frames[position] for position in positions]


@dataclass(eq=False)
class Footage:
    """Frames are decoded only where something needs them."""

    video: Video
    size: Size
    held: int | None  # how many frames stay in memory
    store: Store
    progress: Progress

    def __post_init__(self) -> None:
        self.fps = self.video.fps
        self._cache = FrameCache(self.video, self.size, self.held)
        code = code_of("earmark.media.video", __name__)
        scope = key_of(self.video.digest, self.size, self.fps, code)
        self.memo = Memo(self.store, scope, partial(self.progress, HEARTBEAT))

    @cached_property
    def scan(self) -> Scan:
        def frames() -> Iterator[Image]:
            for done, image in enumerate(self._cache):
                self.progress(Event("reading the video", done, self.video.length_hint))
                yield image

        return self.memo.keep(Scan, ("scan",), lambda: scan(frames(), self.fps))

    @property
    def length(self) -> int:
        return self.scan.length

    @cached_property
    def frames(self) -> Frames:
        return Frames(self._cache, self.length)

    @cached_property
    def keyframes(self) -> list[int]:
        """Where objects are always looked for: both ends of each shot, and every second between."""
        return self.spaced(1)

    def keyframes_beside(self, frame: int) -> list[int]:
        """The one at or before a frame, and the one after it."""
        at = bisect(self.keyframes, frame)
        return self.keyframes[at - 1 : at + 1]

    def spaced(self, parts: int) -> list[int]:
        """The keyframes, with each interval between them cut into `parts`."""
        frames = set()
        for shot in self.scan.shots:
            intervals = int(np.ceil(len(shot) / self.fps / KEYFRAME_SECONDS - 1e-6))
            places = np.linspace(0, len(shot), intervals * parts + 1) + 1e-6
            frames |= {self.scan.picture(shot[min(int(at), len(shot) - 1)]) for at in places}
        return sorted(frames)

    def drift(self, frame: int, low: camera.Floats, high: camera.Floats) -> camera.Drift:
        """How the scenery round a box moves from this frame to the next."""
        if self.scan.picture(frame + 1) <= frame or frame + 1 in self.scan.cuts:
            return camera.Drift(np.zeros(2), np.zeros(2), trust=1.0)
        block, offset = divmod(self.scan.position(frame), _CAMERA_FRAMES)
        key = "camera", block
        measured = self.memo.keep(camera.Camera, key, partial(self._measure_camera, block))
        return measured.drift(offset, low, high)

    def close(self) -> None:
        """What was measured refers back to this, so it would wait for a full collection."""
        self._cache.clear()
        self.memo.forget()

    def _measure_camera(self, block: int) -> camera.Camera:
        pictures = self.scan.pictures[block * _CAMERA_FRAMES :][: _CAMERA_FRAMES + 1]
        return camera.measure(self.frames[frame] for frame in pictures)
