"""Boxes as x0, y0, x1, y1 in pixels, singly or in arrays."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.core.rle import Box, Size


def centre(box: Box) -> np.ndarray:
    return np.add(box[:2], box[2:]) / 2


def extent(box: Box) -> np.ndarray:
    return np.subtract(box[2:], box[:2])


def inside(box: Box | np.ndarray, size: Size) -> tuple[int, int, int, int]:
    """The whole pixels of a box that lie in the frame; at least one."""
    low = np.clip(np.floor(box[:2]), 0, np.array(size[::-1]) - 1)
    high = np.clip(np.ceil(box[2:]), low + 1, size[::-1])
    x0, y0, x1, y1 = np.concatenate([low, high]).astype(int).tolist()
    return x0, y0, x1, y1


def area(boxes: ArrayLike) -> np.ndarray:
    corners = np.asarray(boxes, float)
    return (corners[..., 2:] - corners[..., :2]).clip(0).prod(-1)


def shared_area(box: ArrayLike, others: ArrayLike) -> np.ndarray:
    one, rest = np.asarray(box), np.asarray(others)
    low, high = np.maximum(one[..., :2], rest[..., :2]), np.minimum(one[..., 2:], rest[..., 2:])
    return area(np.concatenate([low, high], -1))


def holds(box: Box, other: Box) -> bool:
    """Whether nearly all of the other box lies within it."""
    return bool(shared_area(box, other) > 0.85 * area(other))


def iou(box: ArrayLike, others: ArrayLike) -> np.ndarray:
    shared = shared_area(box, others)
    return shared / np.maximum(area(box) + area(others) - shared, 1e-9)


def from_centres(logits: np.ndarray, size: Size) -> np.ndarray:
    """Boxes from a detector's logits of centre and size, which are fractions of the frame."""
    middle, span = np.split(1 / (1 + np.exp(-logits)), 2, axis=-1)
    return np.hstack([middle - span / 2, middle + span / 2]).clip(0, 1) * np.tile(size[::-1], 2)
