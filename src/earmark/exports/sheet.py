"""A contact sheet: each answer on a few frames."""

import logging
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from earmark.core.answer import Answer
from earmark.core.rle import Image, Size
from earmark.exports.draw import INK, PAPER, Painter
from earmark.exports.job import ExportJob
from earmark.exports.stencil import fit

log = logging.getLogger(__name__)

TILE_SIDE = 480
MAX_ANSWERS = 40
GAP = 4
FONT_SIZE = 20


class Sheet:
    """Keeps the frames that it needs as they stream past."""

    def __init__(self, job: ExportJob, tile: Size) -> None:
        self.job, self.tile, self.painter = job, tile, Painter(job)
        answers = job.findings.answers[:MAX_ANSWERS]
        if len(job.findings.answers) > MAX_ANSWERS:
            log.warning("the contact sheet shows only the first %d queries", MAX_ANSWERS)
        self.columns = min(4 if tile[1] >= tile[0] else 6, job.length)
        count = self.columns * (2 if len(answers) == 1 else 1)
        blank = np.zeros((*tile, 3), np.uint8)
        self._tiles = [(each, dict.fromkeys(self._pick(each, count), blank)) for each in answers]

    def offer(self, frame: int, image: Image) -> None:
        for answer, tiles in self._tiles:
            if frame in tiles:
                tiles[frame] = self.painter.paint(image.copy(), frame, only=answer)

    def save(self, path: Path) -> None:
        width = max(self.columns * (self.tile[1] + GAP) + GAP, 480)
        pieces, top = [], 0
        for answer, tiles in self._tiles:
            caption = self.painter.caption(answer, _verdict(answer), FONT_SIZE, width)
            pieces.append((PIL.Image.fromarray(caption), 0, top))
            top += len(caption)
            for place, (frame, tile) in enumerate(tiles.items()):
                row, column = divmod(place, self.columns)
                left = GAP + column * (self.tile[1] + GAP)
                pieces.append((self._dated(tile, frame), left, top + row * (self.tile[0] + GAP)))
            top += -(-len(tiles) // self.columns) * (self.tile[0] + GAP)
        sheet = PIL.Image.new("RGB", (width, max(top, 1)), PAPER)
        for piece, left, top in pieces:
            sheet.paste(piece, (left, top))
        sheet.save(path, "JPEG", quality=88)

    def _pick(self, answer: Answer, count: int) -> list[int]:
        """Spread over the frames that show the target, or over the clip if few do."""
        shown = sorted({frame for each in answer.track.instances for frame in each.masks})
        if len(shown) >= count:
            return _spread(shown, count)
        others = sorted(set(range(self.job.length)) - set(shown))
        return sorted(shown + _spread(others, count - len(shown)))

    def _dated(self, tile: Image, frame: int) -> PIL.Image.Image:
        picture = PIL.Image.fromarray(tile)
        info, pen, font = self.job.info, ImageDraw.Draw(picture), ImageFont.load_default(13)
        text = f"frame {frame}, {info.times[frame]:.2f} s"
        bottom = picture.height
        if picture.width > (width := font.getlength(text) + 8):
            pen.rectangle((0, bottom - 18, width, bottom), PAPER)
            pen.text((4, bottom - 9), text, INK, font, anchor="lm")
        return picture


def write_sheet(job: ExportJob, path: Path) -> None:
    sheet = Sheet(job, fit(job.size, TILE_SIDE))
    for frame, image in job.frames(sheet.tile):
        sheet.offer(frame, image)
    sheet.save(path)


def _spread(frames: list[int], count: int) -> list[int]:
    places = np.linspace(0, len(frames) - 1, min(count, len(frames)))
    return [frames[round(place)] for place in places]


def _verdict(answer: Answer) -> str:
    return f": {len(answer.track.instances)} found" if answer.present else ": no target"
