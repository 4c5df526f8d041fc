"""Which pixels the encoder sees."""

from dataclasses import dataclass

import cv2
import numpy as np

CELL = 16  # encoder pixels per feature cell
MOST_CELLS = 64
PLACES = 1024  # positions reach the networks as integers, in this many parts of a view
OLDEST_POINTER = 63


@dataclass(frozen=True)
class View:
    """A box of the frame, stretched to a square of `side` pixels for the encoder."""

    box: tuple[int, int, int, int]
    side: int

    @property
    def cells(self) -> int:
        return self.side // CELL

    def places(self, points: np.ndarray) -> np.ndarray:
        """Frame pixels (..., xy) as the networks take them."""
        low, high = np.reshape(self.box, (2, 2))
        return (((points + 0.5 - low) / (high - low)).clip(0, 1) * PLACES).round()

    def axis(self) -> np.ndarray:
        """Each row or column of cells as the networks take it: index, centre and far edge."""
        index, step = np.arange(self.cells), PLACES / self.cells
        table = np.stack([index, (index + 0.5) * step, (index + 1) * step], 1)
        return table.round().astype(np.int32)


def stretch(
    picture: np.ndarray, box: tuple[int, int, int, int], size: tuple[int, int]
) -> np.ndarray:
    """A box of a picture at `size` (height, width)."""
    x0, y0, x1, y1 = box
    part = picture[y0:y1, x0:x1]
    # Halving is the only fast way to average in OpenCV; what remains is too little to alias.
    while part.shape[0] >= 2 * size[0] and part.shape[1] >= 2 * size[1]:
        part = cv2.resize(part, (part.shape[1] // 2, part.shape[0] // 2))
    return cv2.resize(part, size[::-1])
