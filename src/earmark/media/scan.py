"""One pass over a video, to learn its length, its shots, and which frames only repeat."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from earmark.core.rle import Image
from earmark.media.shots import find_cuts

_BLOCK = 4  # pixels are averaged over this square, which removes most of a codec's noise
_NOISE = 6  # levels; a frame that differs by no more anywhere is a repeat


@dataclass(frozen=True)
class Scan:
    """A picture is named by the first frame that shows it. Models see each picture once."""

    length: int
    pictures: tuple[int, ...]
    cuts: tuple[int, ...]  # the frames that begin a shot, apart from the first

    def position(self, frame: int) -> int:
        """Of the frame's picture, in `pictures`."""
        return bisect_right(self.pictures, frame) - 1

    def picture(self, frame: int) -> int:
        return self.pictures[self.position(frame)]

    def showing(self, frame: int) -> range:
        """All the frames that show the same picture as this one."""
        at = self.position(frame)
        return range(*(*self.pictures[at : at + 2], self.length)[:2])

    def shot(self, frame: int) -> int:
        return bisect_right(self.cuts, frame)

    @property
    def shots(self) -> list[range]:
        return list(map(range, (0, *self.cuts), (*self.cuts, self.length)))


def scan(frames: Iterable[Image], fps: float) -> Scan:
    pictures: list[int] = []
    length = 0

    def fresh() -> Iterator[tuple[float, Image]]:
        nonlocal length
        known = None
        for length, image in enumerate(frames, 1):
            small = _averaged(image)
            if known is None or cv2.norm(small, known, cv2.NORM_INF) > _NOISE:
                known = small
                pictures.append(length - 1)
                yield (length - 1) / fps, image

    cuts = find_cuts(fresh())
    return Scan(length, tuple(pictures), tuple(pictures[at] for at in cuts))


def _averaged(image: Image) -> np.ndarray:
    height, width = (max(side // _BLOCK, 1) for side in image.shape[:2])
    halved = cv2.resize(image, (2 * width, 2 * height))
    return cv2.resize(halved, (width, height))
