"""Where a person's head is, from their outline alone."""

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Box, Rle, Size

_SIDE = 96  # an outline is shrunk to this many pixels
_ARM = 0.3  # of the body's thickness; what is thinner, such as a raised arm, is no head
_TALL = 1.4  # a head's height over its width
_LEAST = 1 / 6.5  # of a figure's height


def head_of(runs: Rle, size: Size) -> Box:
    """The top of the figure, as far down as a head of that width reaches."""
    left, top, right, bottom = map(int, rle.box(runs, size))
    scale = min(_SIDE / max(right - left, bottom - top), 1)
    shape = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    figure = cv2.resize(rle.decode(runs, size)[top:bottom, left:right] * np.uint8(255), shape)
    if not figure.any():
        return left, top, right, bottom
    depth = cv2.distanceTransform(np.pad(figure, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    arm = _ARM * depth.max()
    rows, columns = np.nonzero(depth > arm)
    crown, x = max(rows[0] - arm, 0), int(np.median(columns[rows == rows[0]]))

    peak = x
    least, height, width = max(_LEAST * len(figure), 2 * arm), 0.0, 0
    while height < max(least, _TALL * width):
        height = max(height + 1, least)
        x, width = _run_at(figure[min(int(crown + height / 2), len(figure) - 1)], x)
    half, x = (max(width, height / _TALL) + abs(x - peak)) / 2, (x + peak) // 2  # it may be bowed
    corners = np.array([x + 0.5 - half, crown, x + 0.5 + half, crown + height]) / scale
    x0, y0, x1, y1 = (corners + np.array([left, top, left, top])).tolist()
    return x0, y0, x1, y1


def _run_at(row: np.ndarray, x: int) -> tuple[int, int]:
    """The middle and the width of the row's stretch of the figure that is nearest to `x`."""
    edges = np.flatnonzero(np.diff(row > 0, prepend=False, append=False)).reshape(-1, 2)
    if not edges.size:
        return x, 0
    start, stop = edges[np.maximum(edges[:, 0] - x, x - edges[:, 1]).argmin()].tolist()
    return (start + stop) // 2, stop - start
