"""Masks and captions on pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from earmark.core.answer import Answer
from earmark.core.rle import Image, Mask, Size
from earmark.exports.job import ExportJob, Target, printable
from earmark.exports.stencil import Stencil

Colour = tuple[int, int, int]

# Bright, rare in footage, and told apart by lightness as well as by hue.
COLOURS: tuple[Colour, ...] = (
    (255, 45, 140),
    (0, 210, 255),
    (255, 214, 10),
    (150, 100, 255),
    (255, 125, 20),
    (40, 235, 140),
    (40, 100, 255),
    (255, 255, 255),
)
GREY = (130, 130, 130)
PAPER = (24, 24, 27)
INK = (240, 240, 240)
TINT = 0.45


def overlay(image: Image, masks: Sequence[Mask]) -> Image:
    """A copy of the picture with each mask tinted and outlined in its own colour."""
    image = np.array(image, order="C")
    for number, mask in enumerate(masks):
        paint(image, Stencil.of_mask(mask), COLOURS[number % len(COLOURS)])
    return image


def paint(image: Image, stencil: Stencil | None, colour: Colour) -> None:
    if stencil is None:
        return
    region = image[stencil.where]
    tint = np.column_stack([np.eye(3) * (1 - TINT), np.multiply(colour, TINT)])
    cv2.copyTo(cv2.transform(region, tint), stencil.pixels, region)
    corner = stencil.where[1].start, stencil.where[0].start
    outlines, _ = cv2.findContours(
        stencil.pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    cv2.polylines(image, outlines, True, colour, max(1, round(max(image.shape) / 640)))


class Painter:
    """Draws a result on its frames: a colour per query, or per instance if there is one query."""

    def __init__(self, job: ExportJob) -> None:
        self.job = job
        self._places = {answer.id: place for place, answer in enumerate(job.findings.answers)}

    def stencils(self, frame: int, shown: Size) -> list[tuple[Target, Stencil | None]]:
        targets = [target for target in self.job.targets if frame in target.masks]
        decoded = {
            runs: Stencil.of_runs(runs, self.job.size, shown=shown)
            for runs in {target.masks[frame] for target in targets}
        }
        return [(target, decoded[target.masks[frame]]) for target in targets]

    def paint(self, image: Image, frame: int, only: Answer | None = None) -> Image:
        for target, stencil in self.stencils(frame, (image.shape[0], image.shape[1])):
            if only is None or target.answer is only:
                paint(image, stencil, self.colour(target.answer, target.number))
        return image

    def colour(self, answer: Answer, instance: int = 0) -> Colour:
        place = self._places[answer.id] if len(self._places) > 1 else instance
        return COLOURS[place % len(COLOURS)] if answer.present else GREY

    def caption(self, answer: Answer, verdict: str, font_size: int, width: int) -> Image:
        """A strip with the answer's colour, its words and a verdict, at most `width` wide."""
        font = ImageFont.load_default(font_size)
        words, indent = (
            printable(answer.name or answer.text)[:300].rstrip("."),
            round(1.6 * font_size),
        )
        text = f"{words}{verdict}"
        while words and font.getlength(text) + indent + font_size > width:
            words = words[: int(0.9 * len(words))]
            text = f"{words}...{verdict}"
        used = min(width, round(font.getlength(text) + indent + font_size / 2))
        strip = PIL.Image.new("RGB", (used, indent), PAPER)
        pen = ImageDraw.Draw(strip)
        pen.circle((indent / 2, indent / 2), font_size / 3, self.colour(answer))
        pen.text((indent, indent / 2), text, INK, font, anchor="lm")
        return np.asarray(strip)

    def key(self, size: Size) -> list[Image]:
        """Captions that tell several queries apart. They take at most a quarter of the frame."""
        answers = self.job.findings.answers
        if len(answers) == 1 and answers[0].present:
            return []
        font_size = max(11, min(size) // 36)
        fitting = answers[: int(size[0] / 4 / (1.6 * font_size))]
        return [
            self.caption(answer, "" if answer.present else ": no target", font_size, size[1])
            for answer in fitting
        ]


def stamp(image: Image, strips: Sequence[Image]) -> Image:
    """Stack strips in the picture's top left corner."""
    for row, strip in enumerate(strips):
        height, width = strip.shape[:2]
        image[row * height : (row + 1) * height, :width] = strip
    return image
