"""Masks for the frames between two tracked ones, carried there by optical flow."""

import cv2
import numpy as np

from earmark.core.boxes import centre, extent, inside
from earmark.core.rle import Box, Image
from earmark.models.sam.patch import SURE, Patch, overlap
from earmark.models.sam.view import stretch

_FLOW_PIXELS = 160 * 160
_MARGIN = 0.15


def between(
    before: tuple[Image, Patch], image: Image, after: tuple[Image, Patch], fraction: float
) -> tuple[Patch, float]:
    """The mask on `image`, and the IoU of the two masks that were carried there."""
    first, second = before[1].bounds, after[1].bounds
    middle = (1 - fraction) * centre(first) + fraction * centre(second)
    reach = np.maximum(extent(first), extent(second))
    reach = reach / 2 + _MARGIN * reach.max() + 4
    box = inside(np.concatenate([middle - reach, middle + reach]), image.shape[:2])
    scale = min(np.sqrt(_FLOW_PIXELS / extent(box).prod()), 2)
    width, height = np.maximum(extent(box) * scale, 32).astype(int).tolist()

    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    here = _grey(image, box, (height, width))
    carried = []
    for source, patch in (before, after):
        # Each source is cut round its own object, so the flow has only the rest of the way to find.
        there = _shifted(box, centre(patch.bounds) - middle, image)
        field = flow.calc(here, _grey(source, there, (height, width)), None)  # type: ignore[call-overload]
        logits = patch.over(there, (height, width)).clip(-SURE, SURE)
        carried.append(
            cv2.remap(logits, grid + field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )  # type: ignore[call-overload]
    return Patch(box, (1 - fraction) * carried[0] + fraction * carried[1]), overlap(*carried)


def _shifted(box: Box, shift: np.ndarray, image: Image) -> tuple[int, int, int, int]:
    room = np.array(image.shape[1::-1]) - box[2:]
    x0, y0, x1, y1 = (
        (box + np.tile(shift.round().clip(np.negative(box[:2]), room), 2)).astype(int).tolist()
    )
    return x0, y0, x1, y1


def _grey(image: Image, box: tuple[int, int, int, int], size: tuple[int, int]) -> np.ndarray:
    return cv2.cvtColor(stretch(image, box, size), cv2.COLOR_RGB2GRAY)
