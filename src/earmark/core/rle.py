"""Masks as COCO run-length strings. Set operations work on the runs, without decoding."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

Rle: TypeAlias = str
Size: TypeAlias = tuple[int, int]  # height, width
Box: TypeAlias = tuple[float, float, float, float]  # x0, y0, x1, y1 in pixels
Mask: TypeAlias = NDArray[np.bool_]
Image: TypeAlias = NDArray[np.uint8]  # height, width, RGB


def as_coco(rle: Rle, size: Size) -> Any:
    return {"size": list(size), "counts": rle}


def encode(mask: np.ndarray) -> Rle:
    """Any non-zero pixel is foreground."""
    columns = cv2.transpose((mask != 0).view(np.uint8))  # far faster than np.asfortranarray
    return _counts(coco.encode(columns.T))


def encode_part(part: np.ndarray, left: int, top: int, size: Size) -> Rle:
    """A mask that is empty outside `part`, at a cost that does not grow with the frame."""
    columns = cv2.copyMakeBorder(cv2.transpose((part != 0).view(np.uint8)), 0, 0, 1, 1, 0)
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), len(part) + 1)
    # A run that goes on from the foot of one column to the head of the next has no edge there.
    edges, times = np.unique((x + left) * size[0] + y + top, return_counts=True)
    pixels = size[0] * size[1]
    runs = np.diff(edges[(times == 1) & (edges < pixels)], prepend=0, append=pixels)
    return _counts(coco.frPyObjects({"size": list(size), "counts": runs.tolist()}, *size))


def of_box(box: Box, size: Size, oval: bool = False) -> Rle:
    """A box, or the ellipse in it, as far as it lies in the frame."""
    x0, y0, x1, y1 = box
    left, top = max(math.floor(x0), 0), max(math.floor(y0), 0)
    y, x = np.ogrid[top : min(math.ceil(y1), size[0]), left : min(math.ceil(x1), size[1])]
    reach = np.hypot((2 * x + 1 - x0 - x1) / (x1 - x0 + 1), (2 * y + 1 - y0 - y1) / (y1 - y0 + 1))
    return encode_part(reach <= (1 if oval else 2), left, top, size) if reach.size else empty(size)


def resize(rle: Rle, size: Size, new_size: Size) -> Rle:
    """The mask at another size, with a smooth outline in place of enlarged stair-steps."""
    if size == new_size:
        return rle
    corners = np.reshape(box(rle, size), (2, 2)) + np.array([[-2], [2]])
    x0, y0, x1, y1 = corners.clip(0, size[::-1]).astype(int).ravel()
    soft = cv2.GaussianBlur(decode(rle, size)[y0:y1, x0:x1] * np.uint8(255), (3, 3), 0.6)
    scale = np.divide(new_size, size)[::-1]
    low = np.floor((x0, y0) * scale).astype(int)
    high = np.minimum(np.ceil((x1, y1) * scale).astype(int), new_size[::-1])
    shift = (low + 0.5) / scale - 0.5 - (x0, y0)
    part = cv2.warpAffine(
        soft,
        np.column_stack([np.diag(1 / scale), shift]),
        (high - low).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return encode_part(part > 127, low[0], low[1], new_size)


def decode(rle: Rle, size: Size) -> Mask:
    return cv2.transpose(coco.decode(as_coco(rle, size)).T).view(np.bool_)


@lru_cache(maxsize=16)
def empty(size: Size) -> Rle:
    return encode(np.zeros(size, np.uint8))


def area(rle: Rle, size: Size) -> int:
    return int(coco.area(as_coco(rle, size)))


def box(rle: Rle, size: Size) -> Box:
    x, y, width, height = coco.toBbox(as_coco(rle, size)).tolist()
    return x, y, x + width, y + height


def union(rles: Sequence[Rle], size: Size) -> Rle:
    if len(rles) < 2:
        return rles[0] if rles else empty(size)
    return _counts(coco.merge([as_coco(rle, size) for rle in rles]))


def without(rle: Rle, others: Sequence[Rle], size: Size, tidy: bool = True) -> Rle:
    """Less the others' pixels and, if `tidy`, the slivers that this leaves along their edges."""
    if not others:
        return rle
    rest = decode(rle, size) & ~decode(union(others, size), size)
    return encode(
        cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_OPEN, np.ones((1 + 2 * tidy,) * 2))
    )


def shared_area(first: Rle, second: Rle, size: Size) -> int:
    return int(coco.area(coco.merge([as_coco(first, size), as_coco(second, size)], intersect=True)))


def iou(first: Rle, second: Rle, size: Size) -> float:
    """Intersection over union, where two empty masks count as 1."""
    if first == second:
        return 1.0
    shared = shared_area(first, second, size)
    either = area(first, size) + area(second, size) - shared
    return shared / either if either else 1.0


def is_valid(rle: Rle, size: Size) -> bool:
    """Whether the runs cover the frame exactly; pycocotools decodes any others to garbage."""
    codes = np.frombuffer(rle.encode(), np.uint8).astype(np.int64) - 48
    if not codes.size or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        return False
    # Each run is a signed number in groups of five bits, stored as a change from two runs before.
    ends = np.flatnonzero(codes & 32 == 0)
    starts = np.concatenate([[0], ends[:-1] + 1])
    lengths = ends - starts + 1
    if lengths.max() > 7:
        return False
    shifts = 5 * (np.arange(codes.size) - np.repeat(starts, lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts)
    runs -= (codes[ends] >> 4 & 1) << 5 * lengths
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return bool(runs.min() >= 0 and runs.sum() == size[0] * size[1])


def _counts(encoded: Any) -> Rle:
    return encoded["counts"].decode()
