"""Decodes predicted masks, which is most of what scoring, fusing and packaging cost."""

import struct
import zlib
from dataclasses import dataclass

import cv2
import deflate
import numpy as np
import PIL.Image

from earmark.core.rle import Size
from earmark.errors import InputError
from earmark.media.limits import check_frame_size
from earmark.media.masks import read_mask

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_GREY, _PALETTE = b"\x08\0\0\0\0", b"\x08\3\0\0\0"  # eight bits a pixel, not interlaced
_LAST_FILTER = 4


@dataclass(frozen=True)
class Png:
    data: bytes
    pixels: np.ndarray  # one byte each; non-zero is foreground
    is_standard: bool  # 8-bit grey of 0 and 255, as a submission must be

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]


def decode(data: bytes) -> Png:
    kind = data[24:29]
    if not data.startswith(_START) or kind not in (_GREY, _PALETTE):
        return Png(data, read_mask(data).view(np.uint8), is_standard=False)
    width, height = struct.unpack_from(">2I", data, len(_START))
    check_frame_size((height, width), "the picture")
    try:
        inflated = deflate.zlib_decompress(_image_data(data), height * (width + 1))
        rows = np.frombuffer(inflated, np.uint8).reshape(height, width + 1)
        if rows[:, 0].max() > _LAST_FILTER:
            raise ValueError
    except (deflate.DeflateError, struct.error, ValueError):
        raise InputError("the picture is damaged or cut short") from None

    # Each pixel is stored as its difference from neighbours above and to the left, so background
    # is zeros here too, and the slow undoing of differences can keep to the box round the rest.
    pixels = np.zeros((height, width), np.uint8)
    left, top, across, down = cv2.boundingRect(rows[:, 1:])
    box = _unfilter(rows[top : top + down + 1, : left + across + 2], left)
    if box[-1].any() or box[:, -1].any():  # the mask goes on unchanged to the frame's edge
        box = _unfilter(rows[top:], left)
    pixels[top : top + box.shape[0], left : left + box.shape[1]] = box
    two_levels = np.count_nonzero(box) == np.count_nonzero(box == 255)
    return Png(data, pixels, is_standard=kind == _GREY and two_levels)


def _image_data(data: bytes) -> bytes:
    """The IDAT chunks joined. Every chunk up to the last must be whole."""
    parts, start, name = [], 8, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        if struct.unpack_from(">I", data, end) != (zlib.crc32(data[start + 4 : end]),):
            raise ValueError
        if name == b"IDAT":
            parts.append(data[start + 8 : end])
        start = end + 4
    return b"".join(parts)


def _unfilter(rows: np.ndarray, left: int) -> np.ndarray:
    """Have Pillow decode these rows from column `left` on. Each starts with its filter's number."""
    box = np.hstack([rows[:, :1], rows[:, 1 + left :]])
    size = box.shape[1] - 1, box.shape[0]
    return np.asarray(PIL.Image.frombytes("L", size, deflate.zlib_compress(box, 0), "zip", "L"))
