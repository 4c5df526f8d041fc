"""Finding the cuts in edited footage, one frame at a time."""

from collections import deque

import cv2
import numpy as np

from earmark.core.rle import Image

GRID = (64, 48)  # width and height of the thumbnails that are compared
BLOCK = 8
REACH = 3  # how far a block may move on its own, in thumbnail pixels
CUT = 0.3  # the unexplained share of the picture's contrast that makes a cut
JUMP = 2.5  # and how many times the recent frames' share it must be


class CutDetector:
    """A cut is a sudden change that neither motion nor a change of light explains."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._recent: deque[float] = deque(maxlen=6)

    def is_cut(self, image: Image) -> bool:
        """Whether this frame starts a new shot. The first frame does not."""
        previous, self._previous = self._previous, _thumbnail(image)
        if previous is None:
            return False
        change = _unexplained(previous, self._previous)
        usual = float(np.median(self._recent)) if self._recent else 0.0
        self._recent.append(change)
        return change > max(CUT, JUMP * usual)


def _thumbnail(image: Image) -> np.ndarray:
    """Tiny, and scaled to one brightness and contrast, so that flashes and fades cancel."""
    sampled = cv2.resize(image, (4 * GRID[0], 4 * GRID[1]), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(sampled, GRID, interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean()
    return small / (np.abs(small).mean() + 4)  # the 4 keeps noise on a blank frame small


def _unexplained(before: np.ndarray, after: np.ndarray) -> float:
    """What differs in a typical block, after the camera's motion and the block's own."""
    (pan_x, pan_y), _ = cv2.phaseCorrelate(before[..., 1].copy(), after[..., 1].copy())
    width, height = GRID
    blocks = (width // BLOCK, height // BLOCK)
    margin = max(GRID) // 2 + REACH + 1
    padded = cv2.copyMakeBorder(before, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    steps = range(-REACH, REACH + 1)
    moves = {(x, y) for x in steps for y in steps}
    if abs(pan_x) < width / 3 and abs(pan_y) < height / 3:
        moves |= {(round(pan_x) + x, round(pan_y) + y) for x in (-1, 0, 1) for y in (-1, 0, 1)}
    errors = [
        cv2.resize(
            cv2.absdiff(after, padded[margin - y :, margin - x :][:height, :width]),
            blocks,
            interpolation=cv2.INTER_AREA,
        )
        for x, y in moves
    ]
    best = np.mean(errors, axis=3).min(axis=0)
    return float(best.mean())
