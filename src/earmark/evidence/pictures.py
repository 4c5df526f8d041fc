"""What a vision-language model is shown of a clip."""

from collections.abc import Sequence

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Image
from earmark.core.track import Instance
from earmark.models.large.chat import Film, Part

CLIP_FRAMES = 8
CLIP_SIDE = 640  # about 230 tokens a frame for Qwen3-VL
FRAME_SIDE = 1280  # for a frame shown alone
FILM_FPS, FILM_FRAMES, FILM_SIDE = 2, 64, 448  # Qwen2.5-Omni's own rate; about 4,600 tokens at most
RED = (255, 0, 0)
_COLOURS = (RED, (0, 90, 255), (0, 160, 0), (200, 0, 200), (230, 120, 0), (0, 150, 150))


def shrunk(image: Image, side: int) -> Image:
    """A copy whose longer side is at most `side`."""
    scale = min(side / max(image.shape[:2]), 1)
    height, width = (max(round(extent * scale), 1) for extent in image.shape[:2])
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA).view(np.uint8)


def clip(
    frames: Sequence[Image],
    fps: float,
    shown: Sequence[int],
    outlined: Sequence[Instance] = (),
    numbered: bool = False,
) -> list[Part]:
    """The `shown` frames, each after its time. Outlines are red, or coloured and numbered."""
    parts: list[Part] = []
    for position, frame in enumerate(shown, 1):
        image = frames[frame]
        picture = shrunk(image, CLIP_SIDE)
        for index, instance in enumerate(outlined):
            if frame in instance.masks:
                mask = rle.decode(instance.masks[frame], image.shape[:2]).view(np.uint8)
                _outline(picture, shrunk(mask * 255, CLIP_SIDE), index if numbered else None)
        parts += [f"Frame {position}, at {frame / fps:.1f} s:", picture]
    return parts


def film(frames: Sequence[Image], fps: float) -> Part:
    """The whole clip as video: evenly spaced frames, with the rate that they truly have."""
    step = max(round(fps / FILM_FPS), -(-len(frames) // FILM_FRAMES), 1)
    return Film([shrunk(frames[at], FILM_SIDE) for at in range(0, len(frames), step)], fps / step)


def _outline(picture: Image, mask: Image, index: int | None) -> None:
    """Drawn just outside the object, so as not to hide the colours that a sentence may name."""
    grown = cv2.dilate(mask, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    colour = RED if index is None else _COLOURS[index % len(_COLOURS)]
    cv2.drawContours(picture, contours, -1, colour, 2)
    if index is None or not contours:
        return
    label, font = str(index + 1), (cv2.FONT_HERSHEY_SIMPLEX, 0.6)
    (width, height), _ = cv2.getTextSize(label, *font, 2)
    left, top, extent, _ = cv2.boundingRect(max(contours, key=cv2.contourArea))
    x = max(min(left + (extent - width) // 2, picture.shape[1] - width), 0)
    y = max(top - 3, height + 2)
    cv2.rectangle(picture, (x - 2, y - height - 2), (x + width + 2, y + 3), colour, cv2.FILLED)
    cv2.putText(picture, label, (x, y), *font, (255, 255, 255), 2, cv2.LINE_AA)
