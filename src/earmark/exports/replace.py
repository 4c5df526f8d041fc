"""The targets before a new background: a colour, a picture, a video, or the old one blurred."""

import logging
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from PIL import ImageColor

from earmark.core.rle import Image, Size
from earmark.errors import InputError
from earmark.exports.cutouts import cutouts
from earmark.exports.encode import H264, write_video
from earmark.exports.job import ExportJob
from earmark.exports.matting import Cutout
from earmark.exports.options import Options
from earmark.media.alpha import blend
from earmark.media.frames import FrameCache, Frames
from earmark.media.video import Video, open_video

log = logging.getLogger(__name__)

BLUR = "blur"
BLURRED_SIDE, BLUR_SIGMA = 160, 2.0  # the picture is blurred at this size, and enlarged again

Colour: TypeAlias = tuple[int, ...]
Backdrop: TypeAlias = Callable[[int, Image, Cutout | None], Image]


def write_replace(job: ExportJob, path: Path) -> None:
    if not job.targets:
        log.warning("replace: there is no target, so the video is all background")
    backdrop = _backdrop(job)

    def pictures() -> Iterator[Image]:
        for frame, (image, cutout) in enumerate(cutouts(job)):
            picture = backdrop(frame, image, cutout)
            if cutout:
                blend(picture[cutout.where], cutout.colours, cutout.alpha)
            yield picture

    write_video(job, path, H264, pictures())


def background_of(options: Options) -> Colour | Video | None:
    """None for a blur."""
    asked = options.background
    if not asked:
        raise InputError("replace needs --background: a colour, a picture, a video or blur")
    if asked == BLUR:
        return None
    if isinstance(asked, str) and not os.path.isfile(asked):  # noqa: PTH113  (any length)
        try:
            return ImageColor.getcolor(asked, "RGB")  # type: ignore[return-value]
        except ValueError:
            if not os.path.exists(asked):  # noqa: PTH110
                raise InputError(f"the background {asked!r} is no colour and no file") from None
    video = open_video(asked)
    next(video.frames())  # a picture that is cut short opens, and fails only here
    return video


def _backdrop(job: ExportJob) -> Backdrop:
    background = background_of(job.options)
    if background is None:
        return lambda _, image, cutout: _blurred(image, cutout)
    if isinstance(background, Video):
        return _footage(job, background)
    plain = np.full((*job.size, 3), background, np.uint8)
    return lambda *_: plain.copy()


def _footage(job: ExportJob, video: Video) -> Backdrop:
    """It fills the frame, keeps its shape and speed, and starts again when it ends."""
    shape = video.size[1] / video.size[0] * video.pixel_shape / job.footage.pixel_shape
    height, width = job.size
    size: Size = max(height, round(width / shape)), max(width, round(height * shape))
    top, left = (size[0] - height) // 2, (size[1] - width) // 2
    stamps = video.info().times
    times = [time - stamps[0] for time in stamps]
    frames = Frames(FrameCache(video, size, 1), len(times))
    length = times[-1] + 1 / video.fps

    def backdrop(frame: int, *_: object) -> Image:
        moment = (job.info.times[frame] - job.info.times[0] + 1e-4) % length
        picture = frames[bisect_right(times, moment) - 1]
        return picture[top : top + height, left : left + width].copy()

    return backdrop


def _blurred(image: Image, cutout: Cutout | None) -> Image:
    """The target is left out of the blur, or its colours would make a halo."""
    height, width = image.shape[:2]
    scale = min(BLURRED_SIDE / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    clear = np.full((height, width), 255, np.uint8)
    if cutout:
        clear[cutout.where] = ~cutout.alpha
    small = cv2.resize(cv2.resize(image, (2 * size[0], 2 * size[1])), size).astype(np.float32)
    weight = cv2.merge(
        [cv2.erode(cv2.resize(clear, size), np.ones((3, 3))) / np.float32(255) + 1e-4] * 3
    )
    sums, weights = (
        cv2.GaussianBlur(each, (0, 0), BLUR_SIGMA) for each in (small * weight, weight)
    )
    return np.asarray(cv2.resize(np.rint(sums / weights).astype(np.uint8), (width, height)))
