"""Finding the cuts in edited footage, one frame at a time."""

from collections import deque

import cv2
import numpy as np

from earmark.core.rle import Image

GRID = (64, 48)  # width and height of the thumbnails that are compared
BLOCK = 8
SURE_PAN = 0.9  # correlation of the frame's middle with its place in the frame before
REACH = 2  # how far a block may move on its own, in thumbnail pixels

# Change is the share of the picture's contrast that motion does not explain. A cut must double
# the recent change, by a rise within these bounds.
MIN_RISE, MAX_RISE = 0.12, 0.25
UNKNOWN = 0.25  # stands in for the recent change at the start of a video


class CutDetector:
    """A cut is a sudden change that neither motion nor a change of light explains."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._recent: deque[float] = deque(maxlen=8)

    def is_cut(self, image: Image) -> bool:
        """Whether this frame starts a new shot. The first frame does not."""
        previous, self._previous = self._previous, _thumbnail(image)
        if previous is None:
            return False
        change = _unexplained(previous, self._previous)
        # The second largest: not an earlier cut, and not the zero of a repeated frame.
        usual = sorted(self._recent)[-2] if len(self._recent) > 1 else UNKNOWN
        self._recent.append(change)
        return change > usual + min(max(usual, MIN_RISE), MAX_RISE)


def _thumbnail(image: Image) -> np.ndarray:
    """Tiny, and scaled to one brightness and contrast, so that flashes and fades cancel."""
    sampled = cv2.resize(image, (4 * GRID[0], 4 * GRID[1]), interpolation=cv2.INTER_LINEAR)
    small: np.ndarray = cv2.resize(sampled, GRID, interpolation=cv2.INTER_AREA).astype(np.float32)
    small = cv2.GaussianBlur(small, (0, 0), 0.9)  # or motion by half a pixel counts as change
    small -= small.mean()
    return small / (np.abs(small).mean() + 4)  # the 4 keeps noise on a blank frame small


def _unexplained(before: np.ndarray, after: np.ndarray) -> float:
    """What differs in a typical block, after the camera's motion and the block's own."""
    width, height = GRID
    left, top = width // 4, height // 4
    fits = cv2.matchTemplate(before, after[top:-top, left:-left], cv2.TM_CCOEFF_NORMED)
    _, fit, _, (found_left, found_top) = cv2.minMaxLoc(fits)
    margin = left + REACH
    padded = cv2.copyMakeBorder(before, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    steps = range(-REACH, REACH + 1)
    # The scenery moves with the pan, and a subject that the camera follows stays put.
    pans = (0, 0), (found_left - left, found_top - top)
    moves = {(pan_x + x, pan_y + y) for pan_x, pan_y in pans for x in steps for y in steps}
    errors = [
        cv2.resize(
            cv2.absdiff(after, padded[margin + y :, margin + x :][:height, :width]),
            (width // BLOCK, height // BLOCK),
            interpolation=cv2.INTER_AREA,
        )
        for x, y in moves
    ]
    least = np.mean(errors, axis=3).min(axis=0)
    if fit > SURE_PAN:  # what a pan brings into view is new, and no sign of a cut
        x, y = (round(shift / BLOCK) for shift in pans[1])
        least = least[max(-y, 0) : len(least) - max(y, 0), max(-x, 0) : len(least[0]) - max(x, 0)]
    return float(least.mean())
