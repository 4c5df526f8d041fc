"""A soft mask over a box of the frame, which can be redrawn over any other box."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.boxes import inside
from earmark.core.rle import Box, Image, Mask, Rle, Size

SURE = 10.0  # the logit of a pixel that is known


@dataclass(frozen=True)
class Patch:
    box: Box
    logits: np.ndarray

    @classmethod
    def of(cls, mask: Mask) -> "Patch":
        return cls(
            (0, 0, mask.shape[1], mask.shape[0]), np.where(mask, SURE, -SURE).astype(np.float32)
        )

    @classmethod
    def of_runs(cls, runs: Rle, size: Size) -> "Patch":
        x0, y0, x1, y1 = inside(np.add(rle.box(runs, size), (-2, -2, 2, 2)), size)
        return cls((x0, y0, x1, y1), cls.of(rle.decode(runs, size)[y0:y1, x0:x1]).logits)

    @cached_property
    def area(self) -> float:
        return float(np.count_nonzero(self.logits > 0) * self._pitch.prod())

    @cached_property
    def bounds(self) -> Box:
        x, y, width, height = cv2.boundingRect((self.logits > 0).view(np.uint8))
        corners = self.box[:2] + np.array([[x, y], [x + width, y + height]]) * self._pitch
        x0, y0, x1, y1 = corners.ravel().tolist()
        return x0, y0, x1, y1

    def over(self, box: Box, size: Size) -> np.ndarray:
        """The logits of `box`, sampled at `size`. Whatever lies outside the patch is background."""
        scale = np.subtract(box[2:], box[:2]) / size[::-1] / self._pitch
        shift = np.subtract(box[:2], self.box[:2]) / self._pitch + scale / 2 - 0.5
        # One repeated pixel keeps an object that reaches the patch's edge from fading there.
        return cv2.warpAffine(
            cv2.copyMakeBorder(self.logits, 1, 1, 1, 1, cv2.BORDER_REPLICATE),
            np.array([[scale[0], 0, shift[0] + 1], [0, scale[1], shift[1] + 1]]),
            size[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=-SURE,
        )

    def on(self, image: Image) -> Mask:
        return self.over((0, 0, image.shape[1], image.shape[0]), image.shape[:2]) > 0

    def holds(self, x: float, y: float) -> bool:
        return bool(self.over((x, y, x + 1, y + 1), (1, 1))[0, 0] > 0)

    def touches(self, other: "Patch", slack: float = 0) -> bool:
        """Whether the bounds meet, or lie within `slack` times this one's size of each other."""
        (x0, y0, x1, y1), (left, top, right, bottom) = self.bounds, other.bounds
        gap = max(left - x1, x0 - right, top - y1, y0 - bottom)
        return gap < slack * max(x1 - x0, y1 - y0)

    def shared_area(self, other: "Patch") -> float:
        if not self.touches(other):
            return 0.0
        both = (self.logits > 0) & (other.over(self.box, self.logits.shape) > 0)
        return float(np.count_nonzero(both) * self._pitch.prod())

    def iou(self, other: "Patch") -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def without(self, other: "Patch") -> "Patch":
        """Less the other's pixels, and the slivers that this leaves along their common edge."""
        logits = np.minimum(self.logits, -other.over(self.box, self.logits.shape))
        solid = cv2.morphologyEx((logits > 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        return Patch(self.box, np.where(solid, logits, -np.abs(logits)))

    def moved(self, shift: np.ndarray) -> "Patch":
        x0, y0, x1, y1 = (np.array(self.box) + np.tile(shift, 2)).tolist()
        return Patch((x0, y0, x1, y1), self.logits)

    def encoded(self, size: Size) -> Rle | None:
        """The mask on a frame of `size`, or None when no pixel is left."""
        x0, y0, x1, y1 = inside(
            np.array(self.bounds) + np.outer([-1, 1], self._pitch).ravel(), size
        )
        part = self.over((x0, y0, x1, y1), (y1 - y0, x1 - x0)) > 0
        return rle.encode_part(part, x0, y0, size) if part.any() else None

    @cached_property
    def _pitch(self) -> np.ndarray:
        return np.subtract(self.box[2:], self.box[:2]) / self.logits.shape[::-1]


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The IoU of two equally shaped logit maps."""
    first, second = first > 0, second > 0
    return int(np.count_nonzero(first & second)) / (int(np.count_nonzero(first | second)) or 1)
