"""Hiding the target, or all but the target."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Image, Rle
from earmark.exports import coverage
from earmark.exports.encode import H264, write_video
from earmark.exports.job import ExportJob, Target
from earmark.exports.stencil import Stencil

log = logging.getLogger(__name__)

GRID = 240  # cells along the frame's longer side on which the blurred area is worked out
MARGIN = 0.08  # how far the blur reaches past the mask, as a share of the target's size
MIN_MARGIN = 3  # in cells
FEATHER = 2  # in cells, outside the margin
PATCHES_ACROSS_TARGET = 3  # all that is left of the target is this many blots of colour across
PATCHES_ACROSS_FRAME = 14


def write_blur(job: ExportJob, path: Path) -> None:
    coverage.require_targets(job)
    covers = [coverage.cover(job, target) for target in job.targets]
    hider = _Hider(job, covers)
    write_video(job, path, H264, (hider.hide(image, frame) for frame, image in job.frames()))
    _report(job, path, [(cover.target, cover.doubts) for cover in covers])


def write_blur_others(job: ExportJob, path: Path) -> None:
    """Here the safe side is the other one: the mask is narrowed, and no gap is bridged."""
    coverage.require_targets(job)
    inset = np.ones((2 * max(1, round(max(job.size) / 640)) + 1,) * 2, np.uint8)

    def hide_others(frame: int, image: Image) -> Image:
        blurred = _blurred(image, max(8, max(job.size) / PATCHES_ACROSS_FRAME))
        shown = rle.union([t.masks[frame] for t in job.targets if frame in t.masks], job.size)
        if stencil := Stencil.of_runs(shown, job.size, margin=1):
            weight = cv2.blur(cv2.erode(stencil.pixels, inset), inset.shape)
            _blend(blurred[stencil.where], image[stencil.where], weight)
        return blurred

    write_video(job, path, H264, (hide_others(frame, image) for frame, image in job.frames()))
    _report(job, path, [(target, coverage.tracking_doubts(job, target)) for target in job.targets])


class _Hider:
    def __init__(self, job: ExportJob, covers: Sequence[coverage.Coverage]) -> None:
        self.job, self.covers = job, covers
        self.cell = max(2, round(max(job.size) / GRID))
        self.grid = -(-job.size[0] // self.cell), -(-job.size[1] // self.cell)
        self._coarse = lru_cache(maxsize=6 * len(covers))(self._cells_touched)

    def hide(self, image: Image, frame: int) -> Image:
        for cover in self.covers:
            masks = cover.target.masks
            # A fast subject smears towards where it was and will be, so those masks count too.
            nearby = [masks[other] for other in (frame - 1, frame, frame + 1) if other in masks]
            spanned = [masks[other] for other in cover.spans.get(frame, ())]
            if nearby or spanned:
                area = np.maximum.reduce([self._coarse(runs) for runs in nearby + spanned])
                if spanned:
                    cv2.fillConvexPoly(area, cv2.convexHull(cv2.findNonZero(area)), 255)
                self._hide_area(image, area, max(map(self._extent, nearby + spanned)))
        return image

    def _hide_area(self, image: Image, area: np.ndarray, extent: float) -> None:
        margin = max(MIN_MARGIN, MARGIN * extent / self.cell)
        stencil = Stencil.of_mask(area > 0, int(margin) + FEATHER + 1)
        assert stencil
        distance = cv2.distanceTransform(~stencil.pixels, cv2.DIST_L2, 5)
        weight = (np.clip((margin + FEATHER - distance) / FEATHER, 0, 1) * 255).astype(np.uint8)
        weight = cv2.resize(weight, None, fx=self.cell, fy=self.cell)
        top, left = (side.start * self.cell for side in stencil.where)
        region = image[top : top + weight.shape[0], left : left + weight.shape[1]]
        blurred = _blurred(region, max(extent / PATCHES_ACROSS_TARGET, 4 * self.cell))
        _blend(region, blurred, weight[: region.shape[0], : region.shape[1]])

    def _extent(self, runs: Rle) -> float:
        left, top, right, bottom = rle.box(runs, self.job.size)
        return ((right - left) * (bottom - top)) ** 0.5

    def _cells_touched(self, runs: Rle) -> np.ndarray:
        """Every cell that holds a pixel of the mask, so that no thin part slips through."""
        mask = rle.decode(runs, self.job.size).view(np.uint8)
        square = np.ones((self.cell, self.cell), np.uint8)
        return cv2.dilate(mask, square, anchor=(0, 0))[:: self.cell, :: self.cell] * np.uint8(255)


def _blurred(image: Image, blot: float) -> Image:
    """Averaged down to blots this many pixels wide. Unlike a blur filter's, the loss is final."""
    height, width = image.shape[:2]
    columns, rows = max(1, round(width / blot)), max(1, round(height / blot))
    sampled = cv2.resize(image, (16 * columns, 16 * rows), interpolation=cv2.INTER_LINEAR)
    blots = cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)
    rounded = cv2.GaussianBlur(cv2.resize(blots, None, fx=4, fy=4), (0, 0), 1.5)
    return np.asarray(cv2.resize(rounded, (width, height)), np.uint8)


def _blend(under: Image, over: Image, weight: np.ndarray) -> None:
    """Lay `over` on `under`, in place, with a weight from 0 to 255."""
    share = cv2.cvtColor(weight, cv2.COLOR_GRAY2RGB)
    added = cv2.multiply(over, share, scale=1 / 255)
    cv2.multiply(under, cv2.bitwise_not(share, share), under, scale=1 / 255)
    cv2.add(under, added, under)


def _report(job: ExportJob, video: Path, doubts: list[tuple[Target, dict[int, str]]]) -> None:
    lines = coverage.report(job, doubts)
    heading = "Frames to check before you publish:" if lines else "No frame is in doubt."
    path = video.with_suffix(".txt")
    path.write_text("\n".join([heading, *lines, ""]), encoding="utf-8")
    if runs := coverage.stretches(frame for _, by_frame in doubts for frame in by_frame):
        listed = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in runs[:12])
        more = " and more" if len(runs) > 12 else ""
        log.warning("%s: unsure of frames %s%s; see exports/%s", job.name, listed, more, path.name)
