"""A workspace as HTML. Templates escape everything, so names and sentences stay text."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from earmark import editing
from earmark.core.answer import Answer
from earmark.core.track import Instance, stretches
from earmark.exports.coverage import LOW_CONFIDENCE
from earmark.exports.draw import COLOURS
from earmark.studio import playback
from earmark.studio.jobs import BackgroundJob
from earmark.studio.workspace import Workspace


def unsure(instance: Instance) -> list[tuple[int, int]]:
    return stretches(f for f, value in instance.confidence.items() if value < LOW_CONFIDENCE)


def title(answer: Answer) -> str:
    return answer.name or (answer.text if answer.reasons.understood else f"object {answer.id}")


_COLOURS = [f"rgb{colour}" for colour in COLOURS]
_pages = Environment(
    loader=PackageLoader("earmark.studio"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals.update(unsure=unsure, title=title, colours=_COLOURS)


def _render(template: str, /, **values: object) -> str:
    return _pages.get_template(f"{template}.html").render(values)


def verdict(workspace: Workspace) -> str:
    return _render("verdict", answers=workspace.answers, answer=workspace.answer)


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
    if not (answer := workspace.answer):
        return ""
    others = editing.other_objects(answer)
    return _render("details", answer=answer, others=others, revision=workspace.revision)


def question(workspace: Workspace) -> str:
    return _render("question", name=workspace.waiting.name) if workspace.waiting else ""


def download(workspace: Workspace) -> str:
    if not (workspace.download and workspace.result and workspace.playable):
        return ""
    # The report has the source's times, and an export's clock begins near 0.
    offset = workspace.result.video.times[0] - workspace.playable.starts[0]
    return _render("download", download=workspace.download, offset=offset)


def working(job: BackgroundJob) -> str:
    found = [base64.b64encode(jpeg).decode() for jpeg in job.found]
    return _render("working", event=job.event, share=job.share, found=found)


def messages(errors: Sequence[str] = (), notes: Iterable[str] = ()) -> str:
    return _render("messages", errors=errors, notes=notes)
