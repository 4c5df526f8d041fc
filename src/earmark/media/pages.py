"""Pictures in files, however many a file holds and however many bits they have."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps, TiffImagePlugin

from earmark.core.rle import Image, Size
from earmark.errors import InputError
from earmark.media.alpha import cleared
from earmark.media.limits import MAX_PAGES, check_frame_size
from earmark.media.opening import open_file, open_picture

log = logging.getLogger(__name__)

SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations
_SCALES = (255, 1023, 4095, 16383, 65535)  # cameras keep 10, 12 or 14 bits in 16
_OVERSHOOT = 4  # a render whose white is 1 has highlights above it
_SAMPLED_PAGES = 16


@dataclass(frozen=True)
class Page:
    path: Path
    size: Size  # upright
    number: int = 0
    is_deep: bool = False  # more than 8 bits a channel


def pages_of(path: Path) -> list[Page]:
    """Only a TIFF has several. Its thumbnails, and a phone JPEG's extra pictures, are no pages."""
    if tiff := list(_tiff_pages(path)):
        return tiff
    with open_picture(path) as picture:
        if picture.format != "MPO" and getattr(picture, "is_animated", False):
            raise InputError(f"{path} is an animation, not one frame; give it as the video")
        size = picture.size if _orientation(picture) in SIDEWAYS else picture.size[::-1]
        stored = "".join(str(tile.args) for tile in picture.tile)
        return [Page(path, size, is_deep=picture.mode[0] in "IF" or ";16B" in stored)]


def read(page: Page, size: Size) -> Image:
    """An 8-bit page, upright, at `size` or larger."""
    with _opened(page) as picture:
        # A JPEG decodes several times faster at a half, a quarter or an eighth of its size.
        picture.draft("RGB", size if _orientation(picture) in SIDEWAYS else size[::-1])
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.has_transparency_data:
            return cleared(np.array(picture.convert("RGBA")))
        return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def read_deep(page: Page, levels: tuple[float, float]) -> Image:
    """`levels` are the values of black and white."""
    values, (black, white) = _values(page), levels
    colours = (values[..., :3].astype(np.float32) - black) * np.float32(255 / (white - black))
    rgb = np.broadcast_to(colours.clip(0, 255).round()[..., ::-1], (*page.size, 3))
    if values.shape[2] < 4:
        return rgb.astype(np.uint8, order="C")
    opaque = 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
    alpha = (values[..., 3] * (255 / opaque)).clip(0, 255).round()
    return cleared(np.dstack([rgb, alpha]).astype(np.uint8))


def levels_of(pages: Sequence[Page]) -> tuple[float, float]:
    """Files do not say how much of their range is used, so a sample of the pixels has to."""
    sample = pages[:: len(pages) // _SAMPLED_PAGES + 1]
    ranges = [(v[..., :3].min(), v[..., :3].max(), v.dtype.kind) for v in map(_values, sample)]
    lows, highs, kinds = zip(*ranges, strict=True)
    low, high = float(min(lows)), float(max(highs))
    if low < -0.05 * abs(high) or high > _SCALES[-1]:  # measurements, not light
        low, high = min(low, 0), max(high, low + 1e-6)
    elif "f" in kinds and high <= _OVERSHOOT:
        return 0, 1
    else:
        low, high = 0, next(scale for scale in _SCALES if scale >= high)
    if high != _SCALES[-1]:
        log.warning("%s is read with %g as black and %g as white", pages[0].path, low, high)
    return low, high


def is_plain_jpeg(page: Page) -> bool:
    """Whether the file holds the pixels and nothing else: no place, date, owner or thumbnail."""
    if page.is_deep:
        return False
    with _opened(page) as picture:
        segments = getattr(picture, "applist", [("", b"")])
        return all(data.startswith((b"JFIF", b"Adobe", b"ICC_PROFILE")) for _, data in segments)


def _values(page: Page) -> np.ndarray:
    """Grey, BGR or BGRA. Pillow would cut colour to 8 bits, and cannot open it as floats."""
    with open_file(page.path) as file:
        data = np.memmap(file, mode="r")
        _, found = cv2.imdecodemulti(
            data, cv2.IMREAD_UNCHANGED, range=(page.number, page.number + 1)
        )
        if found and found[0].ndim == 2 and not page.number:  # this mode heeds EXIF orientation
            found = [np.asarray(cv2.imdecode(data, cv2.IMREAD_ANYDEPTH))]
    if not found or found[0].shape[:2] != page.size:
        raise InputError(f"{page.path} is damaged, or stores its pixels in a way that is not known")
    return np.atleast_3d(np.nan_to_num(found[0], posinf=0, neginf=0))


def _tiff_pages(path: Path) -> Iterator[Page]:
    tag = ExifTags.Base
    with open_file(path) as file:
        head = file.read(16)
        if head[:4] not in TiffImagePlugin.PREFIXES:
            return
        tags = TiffImagePlugin.ImageFileDirectory_v2(head if b"+" in head[2:4] else head[:8])
        seen = {0}
        for number in count():
            if tags.next in seen:
                return
            if number == MAX_PAGES:
                raise InputError(f"{path} has more than the limit of {MAX_PAGES:,} pages")
            seen.add(file.seek(tags.next))
            tags.load(file)
            size = tags.get(tag.ImageLength, 0), tags.get(tag.ImageWidth, 0)
            if not all(isinstance(side, int) and side > 0 for side in size):
                raise InputError(f"{path} is damaged: page {number + 1} has no size")
            check_frame_size(size, path)
            size = size[::-1] if tags.get(tag.Orientation) in SIDEWAYS else size
            if not (number and tags.get(tag.NewSubfileType, 0) & 1):
                yield Page(path, size, number, max(tags.get(tag.BitsPerSample, (1,))) > 8)


@contextmanager
def _opened(page: Page) -> Iterator[PIL.Image.Image]:
    with open_picture(page.path) as picture:
        if page.number:
            picture.seek(page.number)
        yield picture


def _orientation(picture: PIL.Image.Image) -> int:
    if picture.format == "PNG" and "exif" not in picture.info:
        return 1  # to look further, Pillow would decode the whole picture
    return picture.getexif().get(ExifTags.Base.Orientation, 1)
