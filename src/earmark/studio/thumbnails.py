"""A small picture by which to know an object."""

import cv2
import numpy as np

from earmark.core import boxes
from earmark.core.rle import Image, Mask

SIDE = 96


def thumbnail(image: Image, mask: Mask) -> bytes:
    """A JPEG of the square round the mask, with the rest dimmed."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    scale = SIDE / (1.2 * max(width, height, 8))
    shift = SIDE / 2 - scale * boxes.centre((x, y, x + width, y + height))
    view = np.column_stack([scale * np.eye(2), shift])
    square, inside = (cv2.warpAffine(i, view, (SIDE, SIDE)) for i in (image, mask.view(np.uint8)))
    shown = np.where(inside[..., None], square, square // 2)
    return cv2.imencode(".jpg", shown[..., ::-1])[1].tobytes()
