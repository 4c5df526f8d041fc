"""Hiding the targets, or all but the targets, and checking the video that comes of it."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from earmark.core import rle
from earmark.core.rle import Image
from earmark.exports import coverage
from earmark.exports.audit import Audit
from earmark.exports.encode import H264, write_video
from earmark.exports.hiding import Hider, obscured
from earmark.exports.job import ExportJob
from earmark.exports.report import write_report
from earmark.exports.stencil import Stencil
from earmark.media.alpha import blend

BLOTS_ACROSS_FRAME = 4  # its shorter side, which one face may fill
MOST_WRITINGS = 3


def write_blur(job: ExportJob, path: Path) -> None:
    plan, hider = coverage.to_hide(job), Hider(job.size, job.options.style)

    def hide(frame: int, image: Image) -> Image:
        for area in plan.areas(frame):
            hider.hide(image, area)
        return image

    _write_audited(job, path, plan, hide)


def write_blur_others(job: ExportJob, path: Path) -> None:
    """Here the safe side is the other one: the mask is narrowed, and no gap is bridged."""
    plan = coverage.to_show(job)
    inset = np.ones((2 * max(1, round(max(job.size) / 640)) + 1,) * 2, np.uint8)

    def hide_others(frame: int, image: Image) -> Image:
        hidden = obscured(image, max(8, min(job.size) / BLOTS_ACROSS_FRAME), job.options.style)
        shown = rle.union([t.masks[frame] for t in job.targets if frame in t.masks], job.size)
        if stencil := Stencil.of_runs(shown, job.size, margin=1):
            weight = cv2.blur(cv2.erode(stencil.pixels, inset), inset.shape)
            blend(hidden[stencil.where], image[stencil.where], weight)
        return hidden

    _write_audited(job, path, plan, hide_others)


def _write_audited(
    job: ExportJob, path: Path, plan: coverage.Plan, hide: Callable[[int, Image], Image]
) -> None:
    audit, hider = Audit(job, plan), Hider(job.size, job.options.style)

    def picture(frame: int, image: Image) -> Image:
        image = hide(frame, image)
        for area in audit.areas.get(frame, ()):
            hider.hide(image, area)
        return image

    for writing in range(1, MOST_WRITINGS + 1):
        write_video(job, path, H264, (picture(frame, image) for frame, image in job.frames()))
        if not audit.finds_more(path, is_last=writing == MOST_WRITINGS):
            break
    if job.length == 1:  # whoever blurs a photograph wants one back
        PIL.Image.fromarray(picture(*next(job.frames()))).save(path.with_suffix(".png"))
    write_report(job, path, plan, audit)
