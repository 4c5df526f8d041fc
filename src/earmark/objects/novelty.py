"""Finds what is in view between two keyframes and on neither, so that a detector can look."""

import cv2
import numpy as np

from earmark.core.rle import Box, Image

_SIDE = 256
_CHANGED = 28  # levels, in the channel that differs most
_LEAST_PIXELS = 12
_SLACK = 2  # pixels by which a place may be misjudged


def novel_boxes(image: Image, others: list[Image]) -> list[Box]:
    """Round the parts of `image` that none of the other frames shows, wherever the camera went."""
    small = _shrunk(image)
    change = np.min([_change(small, _shrunk(other)) for other in others], axis=0)
    novel = cv2.morphologyEx((change > _CHANGED).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(novel)
    scale = image.shape[1] / small.shape[1]
    return [
        (x * scale, y * scale, (x + width) * scale, (y + height) * scale)
        for x, y, width, height, pixels in blobs[1:].tolist()
        if pixels >= _LEAST_PIXELS
    ]


def _shrunk(image: Image) -> np.ndarray:
    scale = _SIDE / max(image.shape[:2])
    height, width = (max(round(side * scale), 32) for side in image.shape[:2])
    return cv2.resize(cv2.resize(image, (2 * width, 2 * height)), (width, height))


def _change(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far each pixel lies outside the range of the other frame's pixels at its place."""
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (image, other)]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    grid = np.indices(image.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    field = np.add(grid, flow.calc(*greys, None), order="C")  # type: ignore[call-overload]
    warped = cv2.remap(other, field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    near = np.ones((2 * _SLACK + 1,) * 2, np.uint8)
    changes = [
        np.maximum(
            cv2.subtract(image, cv2.dilate(each, near)), cv2.subtract(cv2.erode(each, near), image)
        ).max(2)
        for each in (other, warped)
    ]
    return np.minimum(*changes)
