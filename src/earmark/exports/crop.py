"""A window of one size that glides after the target."""

import logging
from pathlib import Path

import numpy as np

from earmark.core import rle
from earmark.core.rle import Size
from earmark.core.track import Track
from earmark.exports.encode import H264, write_video
from earmark.exports.job import ExportJob

log = logging.getLogger(__name__)

SMOOTHING_SECONDS = 0.4
STEADY_SECONDS = 1.5
MARGIN = 0.06  # of a window that has a ratio, kept clear round the target
HEADROOM = 1.2
MIN_SHARE = 0.25  # of the frame's shorter side; a closer crop has too few pixels to watch
WIDEST = 16 / 9


def write_crop(job: ExportJob, path: Path) -> None:
    answer = job.findings.answers[0]
    if not job.targets:
        log.warning("crop: query %d has no target, so the window does not move", answer.id)
    ratio = job.options.ratio and job.options.ratio / job.footage.pixel_shape
    (height, width), corners = plan(answer.track, job.info.fps, ratio)
    images = (
        image[corners[frame, 1] :, corners[frame, 0] :][:height, :width]
        for frame, image in job.frames()
    )
    write_video(job, path, H264, images)


def plan(track: Track, fps: float, ratio: float | None = None) -> tuple[Size, np.ndarray]:
    """The window's size, and its top left corner (x, y) on each frame.

    It holds every mask. With a `ratio` of width to height, it is the largest of that shape.
    """
    boxes = np.array([rle.box(track.rle(frame), track.size) for frame in range(track.length)])
    seen = np.flatnonzero(boxes[:, 2])
    frame = window = np.array(track.size[::-1])
    if ratio:
        largest = np.minimum(frame, frame[::-1] * (ratio, 1 / ratio))
        window = np.minimum(np.maximum(np.rint(largest / 2).astype(int) * 2, 2), frame)
    low, high = boxes[seen, :2], boxes[seen, 2:]
    centres = np.tile(frame / 2, (track.length, 1))
    if seen.size:
        # A window that is given its size may stray from the target, but not lose it.
        slack = (window / 2 - (high - low) / 2 - MARGIN * window).clip(0) if ratio else None
        centres = _glide(seen, (low + high) / 2, high - low, track, fps, slack)
    if seen.size and not ratio:
        window = _holding(low, high, centres[seen], frame)
    corners = np.clip(np.rint(centres - window / 2).astype(int), 0, frame - window)
    return (int(window[1]), int(window[0])), corners


def _holding(
    low: np.ndarray, high: np.ndarray, centres: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    window = 2 * np.maximum(high - centres, centres - low).max(axis=0)
    window = np.maximum(window + 2, HEADROOM * (high - low).max(axis=0))
    window = np.maximum(window, max(window.max() / WIDEST, MIN_SHARE * frame.min()))
    return np.minimum(np.ceil(window / 2).astype(int) * 2, frame)


def _glide(
    seen: np.ndarray,
    centres: np.ndarray,
    sides: np.ndarray,
    track: Track,
    fps: float,
    slack: np.ndarray | None,
) -> np.ndarray:
    """A smooth centre for every frame. Where the target leaps, as at a cut, so does the window."""
    steps = np.abs(np.diff(centres, axis=0)) / np.diff(seen)[:, None]
    leaps = np.flatnonzero((steps > np.maximum(sides[1:] / 2, max(track.size) / 8)).any(axis=1)) + 1
    bounds = [0, *seen[leaps], track.length]
    path = np.zeros((track.length, 2))
    for shot, known in enumerate(np.split(np.arange(len(seen)), leaps)):
        frames = np.arange(bounds[shot], bounds[shot + 1])
        for axis in (0, 1):
            rough = np.interp(frames, seen[known], centres[known, axis])
            if slack is None:
                path[frames, axis] = _smooth(rough, SMOOTHING_SECONDS * fps)
            else:
                room = np.interp(frames, seen[known], slack[known, axis])
                path[frames, axis] = _steadied(rough, room, fps)
    return path


def _steadied(rough: np.ndarray, room: np.ndarray, fps: float) -> np.ndarray:
    """As still as it can be while it stays within `room` of the target."""
    path = _smooth(rough, STEADY_SECONDS * fps, runs_on=False)
    for seconds in np.geomspace(STEADY_SECONDS, 0.15, 12):
        path += _smooth(path.clip(rough - room, rough + room) - path, seconds * fps)
    return path


def _smooth(values: np.ndarray, sigma: float, runs_on: bool = True) -> np.ndarray:
    radius = min(int(3 * sigma) + 1, len(values))
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    # Mirroring through the end points lets a steady motion run on, with no lag at either end.
    padded = np.pad(values, radius, "reflect", reflect_type="odd" if runs_on else "even")
    return np.convolve(padded, weights / weights.sum(), "valid")
