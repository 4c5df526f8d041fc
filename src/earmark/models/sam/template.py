"""Carries a mask for as long as its pixels only slide, which spares a pass through the networks."""

import cv2
import numpy as np

from earmark.core.boxes import centre, extent, inside
from earmark.core.rle import Image
from earmark.models.sam.patch import Patch
from earmark.models.sam.view import stretch

_PIXELS = 80 * 80
_MARGIN = 0.15
_CHANGED = 22  # grey levels by which a pixel must differ
_MOST_CHANGED = 0.02  # the share of pixels in and round the object that may
_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3


class Template:
    """An object as it was last outlined. Every frame is compared with that, so nothing drifts."""

    def __init__(self, image: Image, patch: Patch) -> None:
        self._patch = patch
        reach = extent(patch.bounds) / 2 + _MARGIN * extent(patch.bounds).max() + 4
        middle = centre(patch.bounds)
        self._box = inside(np.concatenate([middle - reach, middle + reach]), image.shape[:2])
        scale = min(np.sqrt(_PIXELS / extent(self._box).prod()), 1)
        width, height = np.maximum(extent(self._box) * scale, 8).astype(int).tolist()
        self._grey = _grey(image, self._box, (height, width))
        logits = patch.over(self._box, (height, width))
        mask = (logits >= min(logits.max(), 0)).view(np.uint8)  # a speck may fall between samples
        self._near = cv2.dilate(mask, np.ones((5, 5), np.uint8)) > 0

    def find(self, image: Image, expected: Patch) -> Patch | None:
        """The mask on `image`, or None if the object has changed or is not near `expected`."""
        if self._matches(_grey(image, self._box, self._grey.shape)):
            return self._patch
        room = np.array(image.shape[1::-1]) - self._box[2:]
        shift = (centre(expected.bounds) - centre(self._patch.bounds)).round()
        low, high = np.reshape(self._patch.bounds, (2, 2))
        if (np.minimum(low, low + shift) < 2).any() or (
            np.maximum(high, high + shift) > np.array(image.shape[1::-1]) - 2
        ).any():
            return None  # at the frame's edge, more or less of it may be in view
        shift = shift.clip(np.negative(self._box[:2]), room)
        x0, y0, x1, y1 = (self._box + np.tile(shift, 2)).astype(int).tolist()
        grey = _grey(image, (x0, y0, x1, y1), self._grey.shape)
        try:
            _, warp = cv2.findTransformECC(
                self._grey, grey, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION, _UNTIL
            )
        except cv2.error:  # it did not converge
            return None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        if not self._matches(cv2.warpAffine(grey, warp, grey.shape[::-1], flags=flags)):
            return None
        return self._patch.moved(shift + warp[:, 2] * extent(self._box) / grey.shape[::-1])

    def _matches(self, grey: np.ndarray) -> bool:
        changed = cv2.absdiff(grey, self._grey)[self._near] > self._least_change
        return bool(np.count_nonzero(changed) < _MOST_CHANGED * changed.size)

    @property
    def _least_change(self) -> float:
        """Less on an object that is faint against its background."""
        return float(np.clip(0.6 * self._grey[self._near].std(), 4, _CHANGED))


def _grey(image: Image, box: tuple[int, int, int, int], size: tuple[int, ...]) -> np.ndarray:
    grey = cv2.cvtColor(stretch(image, box, (size[0], size[1])), cv2.COLOR_RGB2GRAY)
    return cv2.GaussianBlur(grey, (3, 3), 0)
