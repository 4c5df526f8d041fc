"""What was checked in a blurred video, and what stays in doubt: a text, and a sheet of pictures."""

import logging
from collections.abc import Sequence
from pathlib import Path

import PIL.Image
from PIL import ImageDraw, ImageFont

from earmark.core import boxes, rle
from earmark.core.track import stretches
from earmark.exports.audit import Audit
from earmark.exports.coverage import Doubt, Plan
from earmark.exports.draw import COLOURS, INK, PAPER
from earmark.exports.job import ExportJob
from earmark.exports.stencil import fit
from earmark.language.privacy import FACE, PLATE
from earmark.media.video import open_video

log = logging.getLogger(__name__)

SPARED = "left as it is, as asked; make sure that this is the one you meant"
MOST_PICTURES, COLUMNS, SIDE, CAPTION = 48, 4, 480, 20


def write_report(job: ExportJob, video: Path, plan: Plan, audit: Audit) -> None:
    doubts = sorted([*plan.doubts, *audit.doubts])
    listed = sorted([*doubts, *(_spared(job, plan) if job.name == "blur" else ())])
    times, text = job.info.times, video.with_suffix(".txt")
    lines = [
        f"frames {d.first}-{d.last} ({times[d.first]:.2f}-{times[d.last]:.2f} s), {d.why}"
        for d in listed
    ]
    if listed:
        _sheet(job, video, listed).save(video.with_suffix(".check.jpg"), quality=88)
        lines.insert(0, f"Frames to check before you publish, shown in {video.stem}.check.jpg:")
    else:
        lines = ["These checks found nothing to look at."]
    text.write_text("\n".join([*_checked(job, audit), *plan.notes, "", *lines, ""]), "utf-8")
    if runs := stretches(frame for d in doubts for frame in range(d.first, d.last + 1)):
        shown = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in runs[:12])
        more = " and more" if len(runs) > 12 else ""
        log.warning("%s: unsure of frames %s%s; see exports/%s", job.name, shown, more, text.name)


def _checked(job: ExportJob, audit: Audit) -> list[str]:
    looked = [
        f"{kind}s on {len(frames)} of {job.length} frames" for kind, frames in audit.looked.items()
    ]
    unseen = [f"{kind}s" for kind in (FACE, PLATE) if kind not in audit.looked]
    unseen.append("voices, writing, and what the detectors cannot see")
    return [
        f"Checked: the tracks{', and this video for ' if looked else ''}{' and '.join(looked)}.",
        f"Not checked: {', '.join(unseen)}.",
    ]


def _spared(job: ExportJob, plan: Plan) -> list[Doubt]:
    return [
        Doubt(first, last, SPARED, rle.box(instance.masks[first], job.size))
        for instance in plan.spared
        for first, last in instance.appearances()
    ]


def _sheet(job: ExportJob, video: Path, doubts: Sequence[Doubt]) -> PIL.Image.Image:
    """The pictures are taken from the blurred video, so they give away no more than it does."""
    doubts = doubts[:: len(doubts) // MOST_PICTURES + 1]
    (height, width), written = fit(job.size, SIDE), open_video(video)
    across, down = min(len(doubts), COLUMNS), -(-len(doubts) // COLUMNS)
    sheet = PIL.Image.new("RGB", (across * width, down * (height + CAPTION)), PAPER)
    for place, doubt in enumerate(doubts):
        tile = PIL.Image.new("RGB", (width, height + CAPTION), PAPER)
        for image in written.frames(doubt.first, doubt.first + 1, (height, width)):
            tile.paste(PIL.Image.fromarray(image))
        pen = ImageDraw.Draw(tile)
        if doubt.box:
            box = boxes.scaled(doubt.box, width / job.size[1])
            pen.rectangle(boxes.grown(box, 1.3), outline=COLOURS[2], width=2)
        caption = f"frame {doubt.first}, {job.info.times[doubt.first]:.2f} s: {doubt.why}"
        pen.text((4, height + 3), caption, INK, ImageFont.load_default(12))
        sheet.paste(tile, (place % COLUMNS * width, place // COLUMNS * (height + CAPTION)))
    return sheet
