"""The target without its background, for editors. Alpha is straight, not premultiplied."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from earmark.core.rle import Image
from earmark.exports.edges import soft_patch
from earmark.exports.encode import H264, PRORES, VP9, write_video
from earmark.exports.job import ExportJob
from earmark.exports.stencil import Stencil
from earmark.media.alpha import flattened

# Colour is kept a little past the edge, or scaling and compression would draw black into it.
BLEED = np.ones((9, 9), np.uint8)


def write_matte(job: ExportJob, path: Path) -> None:
    write_video(job, path, H264, (_matte(job, stencil) for _, stencil in _soft_patches(job)))


def write_prores(job: ExportJob, path: Path) -> None:
    write_video(job, path, PRORES, _cutouts(job))


def write_webm(job: ExportJob, path: Path) -> None:
    write_video(job, path, VP9, _cutouts(job))


def write_rgba(job: ExportJob, folder: Path) -> None:
    folder.mkdir()
    for name, cutout in zip(job.info.names, _cutouts(job), strict=True):
        png = cv2.imencode(".png", cv2.cvtColor(cutout, cv2.COLOR_RGBA2BGRA))[1]
        (folder / f"{name}.png").write_bytes(png.tobytes())


def _soft_patches(job: ExportJob) -> Iterator[tuple[Image, Stencil | None]]:
    track = job.findings.answers[0].track
    for frame, image in job.frames(alpha=True):
        stencil = soft_patch(flattened(image), track.rle(frame), job.size)
        if stencil and image.shape[2] == 4:
            own = image[stencil.where][..., 3]
            stencil = Stencil(stencil.where, cv2.multiply(stencil.pixels, own, scale=1 / 255))
        yield image[..., :3], stencil


def _matte(job: ExportJob, stencil: Stencil | None) -> np.ndarray:
    matte = np.zeros(job.size, np.uint8)
    if stencil:
        matte[stencil.where] = stencil.pixels
    return matte


def _cutouts(job: ExportJob) -> Iterator[np.ndarray]:
    """The background is erased, not just hidden: a cut-out that is shared does not give it away."""
    for image, stencil in _soft_patches(job):
        cutout = np.zeros((*job.size, 4), np.uint8)
        if stencil:
            rgba = cv2.cvtColor(image[stencil.where], cv2.COLOR_RGB2RGBA)
            cv2.insertChannel(stencil.pixels, rgba, 3)
            cv2.copyTo(rgba, cv2.dilate(stencil.pixels, BLEED), cutout[stencil.where])
        yield cutout
