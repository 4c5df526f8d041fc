"""Masks as PNG files."""

import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from earmark.core import rle
from earmark.core.rle import Mask, Rle, Size
from earmark.errors import InputError
from earmark.media.opening import open_picture

VOID = 255  # in a palette mask, pixels that belong to no one
MAX_IDS = 64  # more levels than this are a soft edge or a photograph, not objects


def mask_png(runs: Rle, size: Size) -> bytes:
    """An 8-bit grey PNG of 0 and 255."""
    return _blank_png(size) if runs == rle.empty(size) else _png(rle.decode(runs, size))


def write_mask(path: Path, runs: Rle, size: Size) -> None:
    """Not atomic: write a set of masks into a scratch folder, and rename that."""
    path.write_bytes(mask_png(runs, size))


def read_mask(source: str | os.PathLike[str] | bytes) -> Mask:
    """Any non-zero pixel is foreground, as in the benchmarks' scorers."""
    with open_picture(source if isinstance(source, bytes) else Path(source)) as picture:
        if len(picture.getbands()) == 1:
            return np.asarray(picture) != 0
        return np.asarray(picture.convert("RGB")).max(axis=2) != 0


def read_mask_prompts(path: str | os.PathLike[str]) -> list[Mask]:
    """One mask per id of a palette or id image; one for a painted mask or a cut-out."""
    with open_picture(Path(path)) as picture:
        if picture.mode == "P" and not _is_grey_ramp(picture):
            ids = np.array(picture)
            if ((ids != 0) & (ids != VOID)).any():
                ids[ids == VOID] = 0
        elif picture.has_transparency_data and (alpha := _alpha(picture)).min() < 128:
            ids = alpha >= 128
        else:
            grey = len(picture.getbands()) == 1 and picture.mode != "P"
            ids = _ids(np.asarray(picture if grey else picture.convert("RGB")))
    masks = [ids == value for value in np.unique(ids) if value]
    if not masks:
        raise InputError(f"{path} marks nothing: every pixel is background")
    return masks


def _is_grey_ramp(picture: PIL.Image.Image) -> bool:
    """PNG optimisers store a black and white mask with a palette, in which no index is an id."""
    colours = np.reshape(picture.getpalette() or [], (-1, 3))
    used = np.unique(np.asarray(picture))
    shown = colours[used[used < min(VOID, len(colours))]]
    return bool(shown.size and (shown == shown[:, :1]).all() and shown.max() > 200)


def _alpha(picture: PIL.Image.Image) -> np.ndarray:
    return np.asarray(picture.convert("RGBA").getchannel("A"))


def _ids(pixels: np.ndarray) -> np.ndarray:
    """Each flat colour is an object, unless the colours are only the soft edge of one shape."""
    if pixels.ndim == 2:
        ids = level = pixels
    else:
        ids, level = pixels.astype(np.int32) @ np.array([1, 1 << 8, 1 << 16]), pixels.max(axis=2)
    return level > level.max() / 2 if _is_soft(ids) else ids


def _is_soft(ids: np.ndarray) -> bool:
    """Whether most values never fill a patch, as with anti-aliasing, feathering and JPEG."""
    middle = ids[1:-1, 1:-1]
    flat = np.logical_and.reduce(
        [middle == side for side in (ids[:-2, 1:-1], ids[2:, 1:-1], ids[1:-1, :-2], ids[1:-1, 2:])]
    )
    values = len(np.unique(ids))
    return values > MAX_IDS or (values > 2 and len(np.unique(middle[flat])) < values * 0.7)


def _png(mask: Mask) -> bytes:
    return cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255))[1].tobytes()


@lru_cache(maxsize=4)
def _blank_png(size: Size) -> bytes:
    return _png(np.zeros(size, np.bool_))
