"""Making a part of a picture unrecognisable, in one of the styles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from earmark.core import boxes, rle
from earmark.core.rle import Image, Rle, Size
from earmark.exports.stencil import Stencil
from earmark.media.alpha import blend

GRID = 240  # cells along the frame's longer side on which the hidden area is worked out
MARGIN = 0.08  # how far it reaches past the mask, as a share of the target's size
MIN_MARGIN = 3  # in cells
FEATHER = 2  # in cells, outside the margin
BLOTS = 3  # all that is left of a target is this many blots of colour across
SOLID = (32, 32, 32)


@dataclass(frozen=True)
class Area:
    """Masks that are hidden as one."""

    masks: Sequence[Rle]
    is_spanned: bool = False  # with all that lies between them
    blots: int = BLOTS


class Hider:
    def __init__(self, size: Size, style: str) -> None:
        self._size, self._style = size, style
        self._cell = max(2, round(max(size) / GRID))
        self._cells = lru_cache(maxsize=256)(self._cells_touched)

    def hide(self, image: Image, area: Area) -> None:
        cells = np.maximum.reduce([self._cells(runs) for runs in area.masks])
        if area.is_spanned:
            cv2.fillConvexPoly(cells, cv2.convexHull(cv2.findNonZero(cells)), 255)
        sides = np.array([boxes.extent(rle.box(runs, self._size)) for runs in area.masks])
        extent, cell = np.sqrt(sides.prod(1).max()), self._cell
        margin = max(MIN_MARGIN, MARGIN * extent / cell)
        if not (stencil := Stencil.of_mask(cells > 0, int(margin) + FEATHER + 1)):
            return
        distance = cv2.distanceTransform(~stencil.pixels, cv2.DIST_L2, 5)
        weight = (np.clip((margin + FEATHER - distance) / FEATHER, 0, 1) * 255).astype(np.uint8)
        weight = cv2.resize(weight, None, fx=cell, fy=cell)
        top, left = (side.start * cell for side in stencil.where)
        region = image[top : top + weight.shape[0], left : left + weight.shape[1]]
        # A line of text is long and low, and must not keep a blot for each letter.
        blot = max(max(extent, 0.6 * sides.max()) / area.blots, 12 * cell / area.blots)
        weight = weight[: region.shape[0], : region.shape[1]]
        blend(region, obscured(region, blot, self._style), weight)

    def _cells_touched(self, runs: Rle) -> np.ndarray:
        """Every cell that holds a pixel of the mask, so that no thin part slips through."""
        cell, cells = self._cell, np.zeros(-(-np.array(self._size) // self._cell), np.uint8)
        x0, y0, x1, y1 = (int(edge) // cell for edge in rle.box(runs, self._size))
        mask = rle.decode(runs, self._size)[
            y0 * cell : (y1 + 1) * cell, x0 * cell : (x1 + 1) * cell
        ]
        touched = cv2.dilate(mask.view(np.uint8), np.ones((cell, cell), np.uint8), anchor=(0, 0))
        cells[y0 : y1 + 1, x0 : x1 + 1] = touched[::cell, ::cell] * np.uint8(255)
        return cells


def obscured(image: Image, blot: float, style: str) -> Image:
    """Averaged down to blots this many pixels wide. Unlike a blur filter's, the loss is final."""
    height, width = image.shape[:2]
    if style == "solid":
        return np.full_like(image, SOLID)
    columns, rows = max(1, round(width / blot)), max(1, round(height / blot))
    sampled = cv2.resize(image, (16 * columns, 16 * rows), interpolation=cv2.INTER_LINEAR)
    blots = cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)
    if style == "mosaic":
        return np.asarray(cv2.resize(blots, (width, height), interpolation=cv2.INTER_NEAREST))
    rounded = cv2.GaussianBlur(cv2.resize(blots, None, fx=4, fy=4), (0, 0), 1.5)
    return np.asarray(cv2.resize(rounded, (width, height)), np.uint8)
