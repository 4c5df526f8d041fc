"""What the browser plays: a small copy of the video, and masks as outlines to draw over it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Image, Size
from earmark.core.track import Track
from earmark.core.video_info import VideoInfo
from earmark.exports import encode
from earmark.exports.job import ExportJob
from earmark.media.source import TimeRange, Video
from earmark.media.videofile import VideoFile
from earmark.pace import Pace
from earmark.protocols import Event, Progress
from earmark.result import Result

SIDE = 960
_COPY = "a copy for the player"
CHUNK = 50  # frames of outlines in one reply

# Frequent key frames, since correcting means stepping about.
_SEEKABLE = encode.Codec("mp4", "libx264", "yuv420p", {"preset": "superfast", "g": "12", "bf": "0"})


@dataclass(frozen=True)
class Playable:
    path: Path
    starts: list[float]  # each frame's start on the player's clock, then the last one's end

    def frame(self, number: int) -> Image:
        return next(self._video.frames(number, number + 1))

    @cached_property
    def _video(self) -> Video:
        video = VideoFile(self.path, TimeRange())
        video.recall(self.starts[:-1])
        return video


def paced(progress: Progress) -> Pace:
    return Pace(progress, [("reading the video", 1), (f"writing {_COPY}", 3)])


def survey(footage: Video, progress: Progress) -> VideoInfo:
    """`footage.info()`, with the decoding that it needs reported, so that it can be cancelled."""
    for done, _ in enumerate(footage.frames(size=(16, 16))):
        progress(Event("reading the video", done, footage.length_hint))
    return footage.info()


def write(result: Result, path: Path, progress: Progress) -> Playable:
    job = ExportJob(result.findings, result.footage, progress=progress, name=_COPY)
    images = result.footage.frames(size=shown_size(result.video.size))
    encode.write_video(job, path, _SEEKABLE, job.counted(images))
    timing = encode.Timing.of(job)
    return Playable(path, [round(float(stamp * timing.tick), 7) for stamp in timing.stamps])


def shown_size(size: Size) -> Size:
    scale = min(1, SIDE / max(size))
    height, width = (max(2, round(side * scale / 2) * 2) for side in size)
    return height, width


def outlines(track: Track, chunk: int) -> list[list[str]]:
    """For each frame of the chunk, an SVG path per instance, in the frame's own pixels."""
    frames = range(chunk * CHUNK, min((chunk + 1) * CHUNK, track.length))
    return [[path_of(i.masks.get(frame), track.size) for i in track.instances] for frame in frames]


def path_of(runs: str | None, size: Size) -> str:
    if runs is None:
        return ""
    x0, y0, x1, y1 = map(int, rle.box(runs, size))
    mask = rle.decode(runs, size)[y0 : y1 + 1, x0 : x1 + 1].view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x0, y0))
    tolerance = 0.5 * max(size) / SIDE
    rings = (cv2.approxPolyDP(contour, tolerance, True).ravel() for contour in contours)
    return "".join(f"M{' '.join(map(str, ring.tolist()))}z" for ring in rings)
