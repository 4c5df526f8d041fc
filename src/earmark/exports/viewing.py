"""The masks drawn on the video."""

from itertools import starmap
from pathlib import Path

from earmark.core.rle import Image
from earmark.exports.draw import Painter, stamp
from earmark.exports.encode import H264, H264_DRAFT, write_video
from earmark.exports.job import ExportJob
from earmark.exports.sheet import Sheet
from earmark.exports.stencil import fit

PREVIEW_VIDEO = "overlay.mp4"
PREVIEW_SHEET = "sheet.jpg"
PREVIEW_SIDE = 426  # half of 480p, at which JPEG frames decode without being scaled


def write_overlay(job: ExportJob, path: Path) -> None:
    painter = Painter(job)
    key = painter.key(job.size)
    images = (stamp(painter.paint(image, frame), key) for frame, image in job.frames())
    write_video(job, path, H264, images)


def write_preview(job: ExportJob, folder: Path) -> None:
    """A small overlay and a contact sheet, from one pass over the video."""
    height, width = fit(job.size, PREVIEW_SIDE)
    size = height + height % 2, width + width % 2
    painter, sheet = Painter(job), Sheet(job, size)
    key = painter.key(size)

    def draw(frame: int, image: Image) -> Image:
        sheet.offer(frame, image)
        return stamp(painter.paint(image, frame), key)

    write_video(job, folder / PREVIEW_VIDEO, H264_DRAFT, starmap(draw, job.frames(size)))
    sheet.save(folder / PREVIEW_SHEET)
