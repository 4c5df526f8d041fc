"""DINOv2: an object's appearance as a unit vector, to know it again by."""

from functools import cached_property

import cv2
import numpy as np

from earmark.core.rle import Image, Mask
from earmark.models.dual_encoder import unit
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime

_SIDE = 112
_RECIPE = f"dino.describe.{_SIDE}"
_BACKDROP = 128
_MARGIN = 5
_BANDS = 2  # upper and lower half: a shirt and its trousers
_KIND_SHARE = 0.3  # of a similarity; the surface has the rest


class Dino:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._networks = Networks(checkpoint, runtime)

    @cached_property
    def identity(self) -> str:
        return self._networks.identity(__name__, "dino")

    def prepare(self) -> None:
        self._networks.prepare([_RECIPE])

    def embed(self, image: Image, mask: Mask) -> np.ndarray:
        """The background is removed, or two objects in one place would look alike."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = np.s_[y : y + max(height, 1), x : x + max(width, 1)]
        inside = _square(mask[box].astype(np.float32))
        picture = _BACKDROP + (_square(image[box]) - np.float32(_BACKDROP)) * inside[..., None]
        kind, surface = self._networks[_RECIPE](picture.astype(np.uint8))
        cells = (round(np.sqrt(len(surface))),) * 2
        weights = cv2.resize(inside, cells, interpolation=cv2.INTER_AREA).reshape(-1, 1) + 1e-6
        bands = unit((surface * weights).reshape(_BANDS, -1, surface.shape[1]).sum(1))
        parts = np.sqrt(_KIND_SHARE) * unit(kind), np.sqrt(1 - _KIND_SHARE) * unit(bands.ravel())
        return np.concatenate(parts).astype(np.float32)


def _square(picture: np.ndarray) -> np.ndarray:
    side = _SIDE - 2 * _MARGIN
    method = cv2.INTER_AREA if min(picture.shape[:2]) > side else cv2.INTER_LINEAR
    square = cv2.resize(picture, (side, side), interpolation=method)
    return cv2.copyMakeBorder(square, *(_MARGIN,) * 4, cv2.BORDER_CONSTANT)
