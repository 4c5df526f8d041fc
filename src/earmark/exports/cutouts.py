"""The target without its background, for editors. Alpha is straight, not premultiplied."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Image
from earmark.exports.encode import H264, PRORES, VP9, write_video
from earmark.exports.job import ExportJob
from earmark.exports.matting import Cutout, Matting
from earmark.exports.options import Options
from earmark.media.alpha import flattened

# Colour is kept a little past the edge, or scaling and compression would draw black into it.
BLEED = np.ones((9, 9), np.uint8)


def write_matte(job: ExportJob, path: Path) -> None:
    write_video(job, path, H264, (_matte(job, cutout) for _, cutout in cutouts(job)))


def write_prores(job: ExportJob, path: Path) -> None:
    write_video(job, path, PRORES, _with_alpha(job))


def write_webm(job: ExportJob, path: Path) -> None:
    write_video(job, path, VP9, _with_alpha(job))


def write_rgba(job: ExportJob, folder: Path) -> None:
    folder.mkdir()
    for name, picture in zip(job.info.names, _with_alpha(job), strict=True):
        png = cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGBA2BGRA))[1]
        (folder / f"{name}.png").write_bytes(png.tobytes())


def cutouts(job: ExportJob) -> Iterator[tuple[Image, Cutout | None]]:
    """Each frame, and all the job's targets on it as one."""
    options = job.options
    matting = Matting(job.size, math.ceil(max(-options.choke, 0) + 1.5 * options.feather))
    for frame, source in job.frames(alpha=True):
        image = flattened(source)
        runs = rle.union([t.masks[frame] for t in job.targets if frame in t.masks], job.size)
        if cutout := matting.cut(image, runs):
            alpha, colours = _adjusted(cutout.alpha, options), cutout.colours
            if source.shape[2] == 4:
                own = source[cutout.where]
                alpha = cv2.multiply(alpha, own[..., 3], scale=1 / 255)
                colours = np.where(own[..., 3:] < 255, own[..., :3], colours)
            cutout = Cutout(cutout.where, alpha, colours)
        yield image, cutout


def _adjusted(alpha: np.ndarray, options: Options) -> np.ndarray:
    if options.choke:
        reach = math.ceil(abs(options.choke))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        moved = (cv2.erode if options.choke > 0 else cv2.dilate)(alpha, disc)
        share = abs(options.choke) / reach
        alpha = cv2.addWeighted(moved, share, alpha, 1 - share, 0)
    return cv2.GaussianBlur(alpha, (0, 0), options.feather / 2) if options.feather else alpha


def _matte(job: ExportJob, cutout: Cutout | None) -> np.ndarray:
    matte = np.zeros(job.size, np.uint8)
    if cutout:
        matte[cutout.where] = cutout.alpha
    return matte


def _with_alpha(job: ExportJob) -> Iterator[np.ndarray]:
    """The background is erased, not just hidden: a cut-out that is shared does not give it away."""
    for _, cutout in cutouts(job):
        picture = np.zeros((*job.size, 4), np.uint8)
        if cutout:
            rgba = cv2.cvtColor(cutout.colours, cv2.COLOR_RGB2RGBA)
            cv2.insertChannel(cutout.alpha, rgba, 3)
            cv2.copyTo(rgba, cv2.dilate(cutout.alpha, BLEED), picture[cutout.where])
        yield picture
