"""Small copies of frames, and how much of the change between two of them motion explains."""

from functools import cached_property

import cv2
import numpy as np

from earmark.core.rle import Image

GRID = (64, 48)  # width and height of the pictures that are compared
BLOCK = 8
SURE_PAN = 0.9  # correlation of the frame's middle with its place in the frame before
REACH = 2  # how far a block may move on its own, in pixels of the grid
_LARGER = 4  # corners are matched on a picture this many times the grid's size


class Thumbnail:
    def __init__(self, image: Image) -> None:
        self._picture = cv2.resize(image, (_LARGER * GRID[0], _LARGER * GRID[1]))
        sharp = cv2.resize(self._picture, GRID, interpolation=cv2.INTER_AREA).astype(np.float32)
        # Blurred, or motion by half a pixel would count as change.
        small: np.ndarray = cv2.GaussianBlur(sharp, (0, 0), 0.9)
        self.pixels = small - small.mean((0, 1))
        self.contrast = float(np.abs(self.pixels).mean())
        self.detail = float(np.square(cv2.Laplacian(small, -1)).mean())
        # One brightness and contrast, so that flashes and fades cancel.
        small -= small.mean()
        self._even = small / (np.abs(small).mean() + 4)  # the 4 keeps noise on a blank frame small

    def change_to(self, other: "Thumbnail") -> float:
        """The share of the picture's contrast that neither motion nor light explains."""
        return _unexplained(self._even, other._even)

    def shared_colours(self, other: "Thumbnail") -> float:
        return float(np.minimum(self._histogram, other._histogram).sum())

    def shared_places(self, other: "Thumbnail") -> int:
        """How many blocks hold corners that one motion of the camera takes to the other frame."""
        (here, mine), (there, theirs) = self._corners, other._corners
        if min(len(here), len(there)) < 4:
            return 0
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(mine, theirs)
        if len(matches) < 4:
            return 0
        here, there = here[[m.queryIdx for m in matches]], there[[m.trainIdx for m in matches]]
        _, agree = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=4)
        return len(np.unique(here[agree.ravel() == 1] // (_LARGER * BLOCK), axis=0))

    @cached_property
    def _histogram(self) -> np.ndarray:
        counts = cv2.calcHist([self._picture], [0, 1, 2], None, [8] * 3, [0, 256] * 3)
        return counts / counts.sum()

    @cached_property
    def _corners(self) -> tuple[np.ndarray, np.ndarray]:
        finder = cv2.ORB.create(400, edgeThreshold=15, patchSize=15, fastThreshold=7)
        grey = cv2.cvtColor(self._picture, cv2.COLOR_RGB2GRAY)
        points, descriptors = finder.detectAndCompute(grey, None)
        return np.array([point.pt for point in points], np.float32), descriptors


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
