"""A mask cut down to its box, so that drawing costs only what the object covers."""

from dataclasses import dataclass

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Mask, Rle, Size


@dataclass(frozen=True)
class Stencil:
    where: tuple[slice, slice]  # rows and columns of the frame
    pixels: np.ndarray  # uint8, from 0 to 255

    @classmethod
    def of_mask(cls, mask: Mask, margin: int = 0) -> "Stencil | None":
        ones = np.ascontiguousarray(mask, np.bool_).view(np.uint8)
        x, y, width, height = cv2.boundingRect(ones)
        if not width:
            return None
        top, left = max(y - margin, 0), max(x - margin, 0)
        where = np.s_[top : y + height + margin, left : x + width + margin]
        return cls(where, ones[where] * np.uint8(255))

    @classmethod
    def of_runs(
        cls, runs: Rle, size: Size, margin: int = 0, shown: Size | None = None
    ) -> "Stencil | None":
        """Decode a mask of `size`, for a frame of that size or of size `shown`."""
        if runs == rle.empty(size):
            return None
        mask = rle.decode(runs, size)
        if shown and shown != size:
            ones = cv2.resize(mask.view(np.uint8), shown[::-1], interpolation=cv2.INTER_LINEAR)
            mask = ones.view(np.bool_)
        return cls.of_mask(mask, margin)


def fit(size: Size, longest: int) -> Size:
    """The same shape, no longer than `longest`. Scaled sides are even, as H.264 needs."""
    scale = longest / max(size)
    if scale >= 1:
        return size
    return max(2, round(size[0] * scale / 2) * 2), max(2, round(size[1] * scale / 2) * 2)
