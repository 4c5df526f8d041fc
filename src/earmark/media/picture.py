"""From a decoded frame to an upright 8-bit RGB picture."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from earmark.core.rle import Image, Size

HDR_CURVES = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG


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
    converted = scaler.reformat(
        frame,
        width,
        height,
        "rgb24",
        interpolation="AREA" if height < frame.height else "BILINEAR",
        dst_color_trc=ColorTrc.BT709 if is_hdr(frame) else None,
        dst_color_primaries=ColorPrimaries.BT709 if is_hdr(frame) else None,
        threads=1,
    )
    return turn.apply(converted.to_ndarray())
