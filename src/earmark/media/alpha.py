"""Transparent pictures. Colours that lie under a transparent pixel are never shown."""

import cv2
import numpy as np

from earmark.core.rle import Image

BACKDROP = 128  # both black and white drawings show on it


def cleared(rgba: Image) -> Image:
    """Without the hidden colours, or as RGB if nothing is transparent."""
    alpha = cv2.extractChannel(rgba, 3)
    if alpha.min() == 255:
        return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)
    return np.asarray(cv2.copyTo(rgba, alpha), np.uint8)


def flattened(image: Image) -> Image:
    """RGB, as it looks on a grey backdrop."""
    if image.shape[2] == 3:
        return image
    flat = np.full((*image.shape[:2], 3), BACKDROP, np.uint8)
    blend(flat, cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), cv2.extractChannel(image, 3))
    return flat


def blend(under: Image, over: np.ndarray, opacity: np.ndarray) -> None:
    """Lay `over` on `under`, in place, with an opacity from 0 to 255."""
    share = cv2.cvtColor(opacity, cv2.COLOR_GRAY2RGB)
    added = cv2.multiply(over, share, scale=1 / 255)
    cv2.multiply(under, cv2.bitwise_not(share, share), under, scale=1 / 255)
    cv2.add(under, added, under)
