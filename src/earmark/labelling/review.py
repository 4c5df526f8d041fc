"""A page that ranks the clips, and the frames of each, by how much they need a look."""

import base64
from collections.abc import Iterator
from contextlib import suppress

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from earmark import exports
from earmark.errors import InputError
from earmark.exports.draw import Painter, stamp
from earmark.exports.stencil import fit
from earmark.labelling.classes import assign
from earmark.labelling.doubt import Doubt, doubt_of
from earmark.labelling.project import Entry, Project
from earmark.result import Result

REVIEW = "review.html"
STUDIO = "http://127.0.0.1:7860/"
MOST_PICTURED, SIDE = 100, 320

_pages = Environment(
    loader=PackageLoader("earmark.labelling"), autoescape=True, undefined=StrictUndefined
)


def review_page(project: Project, studio: str = STUDIO) -> str:
    rows = []
    for entry in project.finished():
        findings = exports.load(project.folder_of(entry.name))
        is_corrected = any(answer.is_by_hand for answer in findings.answers)
        rows.append((entry, doubt_of(findings), is_corrected))
    rows.sort(key=lambda row: (row[2], -row[1].score))
    pictures = {e.name: list(_pictures(project, e, doubt)) for e, doubt, _ in rows[:MOST_PICTURED]}
    failed = [entry for entry in project.manifest().clips if entry.failure]
    facts = {"rows": rows, "pictures": pictures, "failed": failed, "studio": studio}
    return _pages.get_template(REVIEW).render(facts, is_served=studio != STUDIO)


def _pictures(project: Project, entry: Entry, doubt: Doubt) -> Iterator[tuple[int, float, str]]:
    with suppress(InputError):  # the video may have moved
        result = Result.load(project.folder_of(entry.name))
        painter = Painter(exports.ExportJob(assign(result.findings)[0], None))
        size = fit(result.video.size, SIDE)
        for frame, score in doubt.frames:
            image = painter.paint(next(result.footage.frames(frame, frame + 1, size)), frame)
            jpeg = cv2.imencode(".jpg", stamp(image, painter.key(size))[..., ::-1])[1]
            yield frame, score, base64.b64encode(jpeg.data).decode()
