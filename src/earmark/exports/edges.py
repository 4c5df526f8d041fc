"""From a hard mask to a soft edge that follows the picture.

A tracker draws its outline on a coarse grid. Near that outline, each pixel is placed between the
colour of the object nearby and the colour of the background nearby. Where those two are alike, the
picture cannot tell, and the smoothed outline stands.
"""

import cv2
import numpy as np

from earmark.core.rle import Image, Rle, Size
from earmark.exports.stencil import Stencil

GRID = 256  # cells along the frame's longer side in the tracker's own output
NOISE = 12.0  # colours closer than this, in 8-bit levels, are the same colour


def soft_patch(image: Image, runs: Rle, size: Size) -> Stencil | None:
    """The opacity of the object, in a box round it."""
    reach = max(2, round(max(size) / GRID))
    stencil = Stencil.of_runs(runs, size, margin=3 * reach)
    return stencil and Stencil(stencil.where, _opacity(image[stencil.where], stencil.pixels, reach))


def _opacity(image: Image, mask: np.ndarray, reach: int) -> np.ndarray:
    window = (2 * reach + 1, 2 * reach + 1)
    smooth = cv2.blur(mask, window)
    band = np.flatnonzero(cv2.inRange(smooth, 1, 254).view(np.bool_))  # type: ignore[call-overload]
    if not band.size:
        return mask
    rows, columns = np.divmod(band, mask.shape[1])

    # Dividing by the nearest peak keeps a thin part from being smoothed away.
    peak = cv2.dilate(smooth, np.ones(window, np.uint8)).ravel()[band]
    outline = smooth.ravel()[band] / peak.astype(np.float32)

    inside, outside, spread = _colours_nearby(image, mask, smooth, reach, rows, columns)
    axis = inside - outside
    contrast = np.einsum("ij,ij->i", axis, axis)
    mix = np.einsum("ij,ij->i", image[rows, columns] - outside, axis) / (contrast + 1e-3)
    trust = contrast / (contrast + spread + NOISE**2)

    # The picture counts most on the outline, and not at all where the band ends.
    trust *= np.minimum(1, 8 * np.minimum(outline, 1 - outline))
    by_outline = np.clip(2 * outline - 0.5, 0, 1)
    opacity = by_outline + trust * (np.clip(mix, 0, 1) - by_outline)
    alpha = mask.copy()
    alpha.ravel()[band] = np.clip(1.2 * opacity - 0.1, 0, 1) * 255 + 0.5
    return cv2.GaussianBlur(alpha, (3, 3), 0.6)


def _colours_nearby(
    image: Image,
    mask: np.ndarray,
    smooth: np.ndarray,
    reach: int,
    rows: np.ndarray,
    columns: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At these pixels: the object's mean colour, the background's, and their summed variance."""
    cells = (-(-mask.shape[1] // reach), -(-mask.shape[0] // reach))
    colours, marked, depth = (
        cv2.resize(each, cells, interpolation=cv2.INTER_NEAREST_EXACT)
        for each in (image, mask, smooth)
    )
    colours = colours.astype(np.float32)
    squares = cv2.transform(colours * colours, np.ones((1, 3)))
    moments = cv2.merge([colours, squares, np.ones_like(squares)])
    at = (rows * cells[1] // mask.shape[0]) * cells[0] + columns * cells[0] // mask.shape[1]
    means, spread = [], np.float32(0)
    for side, sure in ((marked > 0, depth == 255), (marked == 0, depth == 0)):
        weight = sure + np.float32(0.02) * side  # a thin part has no sure pixel
        sums = cv2.blur(moments * weight[..., None], (7, 7)).reshape(-1, 5).take(at, axis=0)
        mean = sums[:, :4] / (sums[:, 4:] + 1e-7)
        means.append(mean[:, :3])
        spread = spread + np.abs(mean[:, 3] - np.einsum("ij,ij->i", means[-1], means[-1]))
    return means[0], means[1], np.asarray(spread)
