"""A workspace as HTML. Templates escape everything, so names and sentences stay text."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from earmark.core.rle import Image, Mask
from earmark.core.track import Instance, stretches
from earmark.exports.coverage import LOW_CONFIDENCE
from earmark.exports.draw import COLOURS, overlay
from earmark.studio import playback
from earmark.studio.jobs import BackgroundJob
from earmark.studio.workspace import Workspace


def unsure(instance: Instance) -> list[tuple[int, int]]:
    return stretches(f for f, value in instance.confidence.items() if value < LOW_CONFIDENCE)


_COLOURS = [f"rgb{colour}" for colour in COLOURS]
_pages = Environment(
    loader=PackageLoader("earmark.studio"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals.update(unsure=unsure, colours=_COLOURS)


def _render(template: str, /, **values: object) -> str:
    return _pages.get_template(f"{template}.html").render(values)


def verdict(workspace: Workspace) -> str:
    answers = workspace.result.answers if workspace.result else ()
    return _render("verdict", answers=answers, answer=workspace.answer)


def player(workspace: Workspace) -> str:
    if not (workspace.result and workspace.playable):
        return _render("player", view=None)
    answer, (height, width) = workspace.answer, workspace.result.video.size
    instances = answer.match.instances if answer else ()
    view = {
        "video": workspace.playable.path.parent.name,
        "query": answer.id if answer else None,
        "width": width,
        "height": height,
        "frames": len(workspace.result.video.names),
        "chunk": playback.CHUNK,
        "colours": _COLOURS,
        "revision": workspace.revision,
        "visible": sorted(a for i in instances for a in i.appearances()),
        "present": bool(answer and answer.present),
        "instances": len(answer.track.instances) if answer else 0,
    }
    return _render("player", view=view, name=Path(workspace.result.video.source or "").name)


def details(workspace: Workspace) -> str:
    return _render("details", answer=workspace.answer) if workspace.answer else ""


def download(workspace: Workspace) -> str:
    if workspace.download is None:
        return ""
    return _render("download", name=workspace.download.name, size=workspace.download.stat().st_size)


def working(job: BackgroundJob) -> str:
    return _render("working", event=job.event)


def first_mask(image: Image, mask: Mask) -> str:
    height, width = playback.shown_size((image.shape[0], image.shape[1]))
    picture = cv2.resize(overlay(image, [mask]), (width, height), interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return _render("first_mask", jpeg=base64.b64encode(jpeg.data).decode())


def messages(errors: Sequence[str] = (), notes: Iterable[str] = ()) -> str:
    return _render("messages", errors=errors, notes=notes)
