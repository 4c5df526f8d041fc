"""An object's colours by name."""

import cv2
import numpy as np

from earmark.core.rle import Image, Mask

# Hue in degrees, saturation and brightness from 0 to 1. The ranges overlap, as the words do.
_RANGES = {
    "black": ((0, 360), (0, 1), (0, 0.27)),
    "white": ((0, 360), (0, 0.22), (0.6, 1)),
    "grey": ((0, 360), (0, 0.22), (0.2, 0.8)),
    "red": ((335, 18), (0.45, 1), (0.25, 1)),
    "orange": ((10, 42), (0.45, 1), (0.55, 1)),
    "yellow": ((38, 72), (0.35, 1), (0.5, 1)),
    "green": ((62, 178), (0.22, 1), (0.15, 1)),
    "blue": ((175, 255), (0.17, 1), (0.2, 1)),
    "purple": ((250, 325), (0.2, 1), (0.2, 1)),
    "pink": ((295, 20), (0.12, 0.7), (0.55, 1)),
    "brown": ((5, 50), (0.18, 0.9), (0.12, 0.8)),
}
NAMES = tuple(_RANGES)
BANDS = 4


def counts(image: Image, mask: Mask) -> np.ndarray:
    """For each band of an object from the top, its pixels of each of `NAMES`, and last in all."""
    rows = np.nonzero(mask)[0]
    bands = (rows - rows[0]) * BANDS // (rows[-1] - rows[0] + 1)
    pixels = image[mask][None].astype(np.float32) / 255
    hue, saturation, brightness = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)[0].T
    found = []
    for (first, last), (palest, purest), (darkest, lightest) in _RANGES.values():
        in_hue = (hue - first) % 360 <= ((last - first) % 360 or 360)
        in_tone = (palest <= saturation) & (saturation <= purest)
        found.append(bands[in_hue & in_tone & (darkest <= brightness) & (brightness <= lightest)])
    return np.array([np.bincount(each, minlength=BANDS) for each in (*found, bands)]).T
