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
HEADROOM = 1.2
MIN_SHARE = 0.25  # of the frame's shorter side; a closer crop has too few pixels to watch
WIDEST = 16 / 9


def write_crop(job: ExportJob, path: Path) -> None:
    answer = job.findings.answers[0]
    if not job.targets:
        log.warning("crop: query %d has no target, so the whole frame is kept", answer.id)
    (height, width), corners = plan(answer.track, job.info.fps)
    images = (
        image[corners[frame, 1] :, corners[frame, 0] :][:height, :width]
        for frame, image in job.frames()
    )
    write_video(job, path, H264, images)


def plan(track: Track, fps: float) -> tuple[Size, np.ndarray]:
    """The window's size, and its top left corner (x, y) on each frame. It holds every mask."""
    boxes = np.array([rle.box(track.rle(frame), track.size) for frame in range(track.length)])
    seen = np.flatnonzero(boxes[:, 2])
    if not seen.size:
        return track.size, np.zeros((track.length, 2), int)
    low, high = boxes[seen, :2], boxes[seen, 2:]
    centres = _glide(seen, (low + high) / 2, high - low, track, fps)

    frame = np.array(track.size[::-1])
    window = 2 * np.maximum(high - centres[seen], centres[seen] - low).max(axis=0)
    window = np.maximum(window + 2, HEADROOM * (high - low).max(axis=0))
    window = np.maximum(window, max(window.max() / WIDEST, MIN_SHARE * frame.min()))
    window = np.minimum(np.ceil(window / 2).astype(int) * 2, frame)
    corners = np.clip(np.rint(centres - window / 2).astype(int), 0, frame - window)
    return (int(window[1]), int(window[0])), corners


def _glide(
    seen: np.ndarray, centres: np.ndarray, sides: np.ndarray, track: Track, fps: float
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
            path[frames, axis] = _smooth(rough, SMOOTHING_SECONDS * fps)
    return path


def _smooth(values: np.ndarray, sigma: float) -> np.ndarray:
    radius = min(int(3 * sigma) + 1, len(values))
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    # Mirroring through the end points lets a steady motion run on, with no lag at either end.
    padded = np.pad(values, radius, "reflect", reflect_type="odd")
    return np.convolve(padded, weights / weights.sum(), "valid")
