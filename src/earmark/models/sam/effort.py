"""How much work the tracker spends on a frame, and on which pixels."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from earmark.core.boxes import centre, extent, inside
from earmark.core.rle import Box, Size
from earmark.models.sam.view import View

_MOST_OBLONG = 1.6
_NEARLY_WHOLE = 0.7
_STOCK_SIDE = 1024  # a crop needs no more detail than the stock model has


@dataclass(frozen=True)
class Effort:
    sides: tuple[int, ...] = (192, 256, 320, 384)  # the encoder's sizes; larger objects get larger
    context: float = 1.2  # a crop's size, in sizes of its object
    thinning: int = 2  # see `Sam.memorise`
    stride: int = 4  # the most frames from one full pass to the next
    tolerance: float = 0.85  # the IoU at which carried masks are trusted
    slides: bool = True  # see `Template`
    precision: str = "int8"

    def tolerance_for(self, area: float) -> float:
        """Half a pixel along its outline is much of a small mask."""
        return self.tolerance - min(3 / np.sqrt(area + 1), 0.2)

    def whole_frame(self, size: Size) -> View:
        return View((0, 0, size[1], size[0]), self.sides[-1])

    def side_for(self, box: Box, size: Size, sharper: bool = False) -> int:
        """The encoder's size for an object; with `sharper`, the next one up."""
        share = np.sqrt(self._crop_extent(extent(box), size).prod() / np.prod(size))
        step = bisect_left(self.sides, _STOCK_SIDE * share) + sharper
        return self.sides[min(step, len(self.sides) - 1)]

    def view_round(self, box: Box, size: Size) -> View:
        return self.view(centre(box), extent(box), size, self.side_for(box, size))

    def view(self, middle: np.ndarray, object_extent: np.ndarray, size: Size, side: int) -> View:
        """A crop round an object, slid into the frame. Objects that fill the frame share it."""
        wanted, frame = self._crop_extent(object_extent, size), np.array(size[::-1])
        if wanted.prod() >= _NEARLY_WHOLE * frame.prod():
            wanted = frame
        low = np.clip(middle - wanted / 2, 0, frame - wanted)
        return View(inside(np.concatenate([low, low + wanted]), size), side)

    def _crop_extent(self, object_extent: np.ndarray, size: Size) -> np.ndarray:
        wanted = np.maximum(object_extent * self.context + max(size) / 40, max(size) / 8)
        return np.minimum(np.maximum(wanted, wanted.max() / _MOST_OBLONG), size[::-1])


EFFORTS = {
    "fast": Effort(sides=(192, 256), stride=8, tolerance=0.75),
    "balanced": Effort(),
    "best": Effort(sides=(384, 512), stride=1, slides=False),
}
