"""A small looping overlay."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import PIL.Image

from earmark.core.rle import Image
from earmark.exports.draw import Painter, stamp
from earmark.exports.encode import Timing, output_file
from earmark.exports.job import ExportJob
from earmark.exports.stencil import fit

SIDE = 480
TICK = Fraction(1, 100)
MIN_TICKS = 2  # browsers show a shorter frame for a tenth of a second
DRIFT = 1.5  # how many times worse a palette may come to fit before it is chosen again


def write_gif(job: ExportJob, path: Path) -> None:
    size = fit(job.size, SIDE)
    painter, palette, timing = Painter(job), _Palette(), Timing.of(job)
    key = painter.key(size)
    *starts, end = (round((s - timing.stamps[0]) * timing.tick / TICK) for s in timing.stamps)
    with output_file(path, "gif") as container:
        stream = container.add_stream("gif", 100)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *size, "pal8"
        due = 0
        for number, image in job.frames(size):
            if starts[number] < due:
                continue
            due = starts[number] + MIN_TICKS
            frame = palette.apply(stamp(painter.paint(image, number), key))
            frame.pts, frame.time_base = starts[number], TICK
            for packet in stream.encode(frame):
                packet.duration = max(end - starts[number], MIN_TICKS)  # read for the last alone
                container.mux(packet)
        container.mux(stream.encode(None))


class _Palette:
    """255 colours, kept until the picture moves away from them, so that nothing flickers."""

    def __init__(self) -> None:
        self._colours = np.zeros((256, 3), np.uint8)
        self._nearest = np.zeros(1 << 16, np.uint8)  # for each 16-bit colour
        self._limit = -1.0

    def apply(self, image: Image) -> av.VideoFrame:
        sample = np.ascontiguousarray(image[::4, ::4])
        if self._error(sample) > self._limit:
            self._choose(sample)
        argb = np.column_stack([np.full(256, 255, np.uint8), self._colours])
        argb[255, 0] = 0  # the encoder marks unchanged pixels with a transparent entry
        planes: Any = self._indices(image), argb  # PyAV's stubs leave this form out
        return av.VideoFrame.from_ndarray(planes, "pal8")

    def _choose(self, sample: Image) -> None:
        chosen = PIL.Image.fromarray(sample).quantize(255, PIL.Image.Quantize.MAXCOVERAGE, kmeans=2)
        colours = np.reshape(chosen.getpalette() or [], (-1, 3))[:255]
        self._colours[: len(colours)] = colours
        codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(256, 256, 2)
        every = cv2.cvtColor(codes, cv2.COLOR_BGR5652RGB) + np.array([4, 2, 4], np.uint8)
        nearest = PIL.Image.fromarray(every).quantize(palette=chosen, dither=PIL.Image.Dither.NONE)
        self._nearest = np.asarray(nearest).ravel()
        self._limit = DRIFT * self._error(sample) + 1

    def _indices(self, image: Image) -> np.ndarray:
        return self._nearest.take(cv2.cvtColor(image, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0])

    def _error(self, image: Image) -> float:
        shown = self._colours.take(self._indices(image), axis=0)
        return cv2.norm(shown, image) / image.size**0.5
