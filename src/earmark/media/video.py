"""Opening whatever holds frames: a video file, a folder, one image, or arrays."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.media.opening import open_picture
from earmark.media.source import TimeRange, Video
from earmark.media.stills import (
    DEFAULT_FPS,
    PICTURE_SUFFIXES,
    FrameArrays,
    FrameFiles,
    list_frames,
)
from earmark.media.videofile import VideoFile

__all__ = ["DEFAULT_FPS", "Video", "VideoSource", "open_frames", "open_video", "reopen"]

VideoSource: TypeAlias = str | os.PathLike[str] | np.ndarray | Sequence[np.ndarray]


def open_video(
    source: VideoSource,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Video:
    """Check the source and open it. `fps` is for pictures; a video file keeps its own timing."""
    time_range = TimeRange(start, end)
    if not isinstance(source, str | os.PathLike):
        one_picture = isinstance(source, np.ndarray) and source.ndim == 3 and source.shape[2] == 3
        return FrameArrays([np.asarray(source)] if one_picture else source, fps, time_range)
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return FrameFiles(list_frames(path), path, fps, time_range)
    if _is_still(path):
        return FrameFiles([path], path, fps, time_range)
    return VideoFile(path, time_range)


def open_frames(paths: Sequence[Path], fps: float | None = None) -> Video:
    """Open these frame files, in this order."""
    folder = paths[0].parent if paths else Path()
    return FrameFiles(list(paths), folder, fps, TimeRange())


def reopen(info: VideoInfo, source: VideoSource | None = None, sha256: str | None = None) -> Video:
    """Open the video that a result was made from, or `source` in its place if that matches."""
    if source is None:
        if info.source is None:
            raise InputError(
                "this result was made from arrays, so it has no video to reopen; pass --video"
            )
        if not os.path.exists(info.source):  # noqa: PTH110
            raise InputError(f"{info.source} is no longer there; pass its new place as --video")
        source = info.source
    video = open_video(source, info.fps, info.start, info.end)
    if isinstance(video, FrameFiles) and video.names != info.names:
        by_name = {path.stem: path for path in video.paths}
        if by_name.keys() >= set(info.names):  # the result lists its own choice of the frames
            video = open_frames([by_name[name] for name in info.names], info.fps)
    if sha256 and not isinstance(video, FrameArrays):
        if video.content_digest != sha256:
            raise InputError(f"{source} is not the video that this result was made from")
        if isinstance(video, VideoFile):
            video.recall(info.times)
    found = video.info()
    if (found.size, len(found.names)) != (info.size, len(info.names)):
        raise InputError(
            f"{found.source or 'the video'} has {_shape(found)},"
            f" but the result was made from {_shape(info)}"
        )
    return video


def _shape(info: VideoInfo) -> str:
    return f"{len(info.names)} frames of {info.size[1]}x{info.size[0]}"


def _is_still(path: Path) -> bool:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        return False
    if path.suffix.lower() in (".tif", ".tiff"):
        return True
    with open_picture(path) as picture:
        # A phone's JPEG may hold further pictures too, but not as a film.
        return picture.format in ("MPO", "TIFF") or not getattr(picture, "is_animated", False)
