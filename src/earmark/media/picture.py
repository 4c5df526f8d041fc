"""From a decoded frame to an upright 8-bit RGB picture."""

from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter

from earmark.core.rle import Image, Size
from earmark.media.alpha import cleared

HDR_CURVES = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG
PAPER_WHITE_NITS = 203
KNEE = 0.5  # light above this share of paper white is squeezed into the range that is left
_SAME_SHAPE = 0.02  # encoders round a frame's sides
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]]
)


@dataclass(frozen=True)
class Turn:
    """How a stored frame is shown. Phones record sideways, and front cameras may mirror."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Turn":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, size: Size) -> Size:
        return size[::-1] if self.transpose else size

    def apply(self, image: np.ndarray) -> Image:
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x or self.flip_y:
            image = cv2.flip(image, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return np.ascontiguousarray(image)


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in HDR_CURVES


def to_rgb(frame: av.VideoFrame, turn: Turn, size: Size, scaler: VideoReformatter) -> Image:
    """Convert with the frame's own matrix and range; HDR is tone-mapped to BT.709."""
    height, width = turn.size(size)
    has_alpha = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
    layout = ("rgba64le", "rgb48le") if is_hdr(frame) else ("rgba", "rgb24")
    method = "AREA" if height < frame.height else "BILINEAR"
    pixels = scaler.reformat(
        frame, width, height, layout[not has_alpha], interpolation=method, threads=1
    ).to_ndarray()
    if is_hdr(frame):
        rgb = _tone_map(np.ascontiguousarray(pixels[..., :3]), frame.color_trc)
        pixels = np.dstack([rgb, (pixels[..., 3] // 256).astype(np.uint8)]) if has_alpha else rgb
    return cleared(turn.apply(pixels)) if has_alpha else turn.apply(pixels)


def fitted(shape: float, size: Size) -> Size:
    """The largest part of `size` whose width over its height is `shape`."""
    if abs(shape * size[0] / size[1] - 1) < _SAME_SHAPE:
        return size
    return max(min(size[0], round(size[1] / shape)), 1), max(
        min(size[1], round(size[0] * shape)), 1
    )


def letterboxed(image: Image, size: Size) -> Image:
    """In the middle of a black frame."""
    rows, columns = size[0] - image.shape[0], size[1] - image.shape[1]
    if not (rows or columns):
        return image
    sides = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0)
    return np.pad(image, sides)


def _tone_map(signal: np.ndarray, curve: int) -> Image:
    """FFmpeg's scaler can do this too, but it clips everything brighter than paper white."""
    to_light, to_signal = _tables(curve)
    light: np.ndarray = cv2.transform(to_light.take(signal), BT2020_TO_BT709)
    return to_signal.take(light)


@cache
def _tables(curve: int) -> tuple[np.ndarray, np.ndarray]:
    """From a 16-bit HDR signal to light that a standard screen can show, and on to 8 bits."""
    levels = np.linspace(0, 1, 1 << 16)
    if curve == ColorTrc.SMPTE2084:  # both curves are from ITU-R BT.2100
        root = levels ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.2774
    else:
        bright = (np.exp((levels - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(levels <= 0.5, levels**2 / 3, bright) ** 1.2
    light = nits / PAPER_WHITE_NITS
    excess = np.maximum(light - KNEE, 0)
    light = np.minimum(light, KNEE) + (1 - KNEE) * excess / (excess + 1 - KNEE)
    to_signal = np.rint(255 * levels ** (1 / 2.4))
    return np.rint(65535 * light).astype(np.uint16), to_signal.astype(np.uint8)
