"""Boxes as x0, y0, x1, y1 in pixels, singly or in arrays."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.core.rle import Box, Size

T = TypeVar("T")
_OVERLAPPING = 0.4  # IoU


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


def scaled(box: Box, by: float) -> Box:
    """In a picture of another size."""
    return by * box[0], by * box[1], by * box[2], by * box[3]


def grown(box: Box, by: float) -> Box:
    """Scaled about its centre."""
    reach = by * extent(box) / 2
    x0, y0, x1, y1 = np.concatenate([centre(box) - reach, centre(box) + reach]).tolist()
    return x0, y0, x1, y1


def distinct(found: Iterable[T], scored: Callable[[T], tuple[Box, float]]) -> list[T]:
    """Non-maximum suppression: the best of each set of overlapping boxes, best first."""
    kept: list[T] = []
    taken = np.zeros((0, 4))
    for each in sorted(found, key=lambda each: -scored(each)[1]):
        if not (iou(scored(each)[0], taken) > _OVERLAPPING).any():
            kept.append(each)
            taken = np.vstack([taken, scored(each)[0]])
    return kept


def from_centres(logits: np.ndarray, size: Size) -> np.ndarray:
    """Boxes from a detector's logits of centre and size, which are fractions of the frame."""
    middle, span = np.split(1 / (1 + np.exp(-logits)), 2, axis=-1)
    return np.hstack([middle - span / 2, middle + span / 2]).clip(0, 1) * np.tile(size[::-1], 2)
