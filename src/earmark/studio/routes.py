"""What the page fetches by itself. Each route gives a visitor only what is their own."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import TypeAdapter, ValidationError

from earmark.core import rle
from earmark.core.prompt import Click
from earmark.core.track import Track
from earmark.errors import EarmarkError
from earmark.labelling import Project, review_page
from earmark.studio import playback
from earmark.studio.thumbnails import thumbnail
from earmark.studio.workspace import Workspace

_PRIVATE = {"Cache-Control": "private, no-cache"}
_CLICKS = TypeAdapter(list[tuple[float, float, bool]])

mine = APIRouter(prefix="/mine")


def _workspace(request: Request) -> Workspace:
    return request.state.visitor.workspace


Own = Annotated[Workspace, Depends(_workspace)]


@mine.get("/visit")
def visit() -> Response:
    """An open page asks now and then, to learn of a restart and to keep its files."""
    return Response(headers={"Cache-Control": "no-store"})


@mine.get("/review")
def review(request: Request) -> HTMLResponse:
    if not isinstance(project := request.app.state.opened, Project):
        raise HTTPException(404)
    return HTMLResponse(review_page(project, studio="/"))


@mine.get("/video/{name}")
def video(workspace: Own, name: str) -> FileResponse:
    return FileResponse(_playable(workspace, name).path, headers=_PRIVATE)


@mine.get("/starts/{name}")
def starts(workspace: Own, name: str) -> list[float]:
    return _playable(workspace, name).starts


@mine.get("/outlines/{revision}/{track}/{chunk}")
def outlines(workspace: Own, revision: str, track: int, chunk: int) -> list[list[str]]:
    return playback.outlines(_track(workspace, revision, track), max(chunk, 0))


@mine.get("/thumbnail/{revision}/{track}/{instance}")
def picture(workspace: Own, revision: str, track: int, instance: int) -> Response:
    found = _track(workspace, revision, track)
    if not (workspace.playable and 0 <= instance < len(found.instances)):
        raise HTTPException(404)
    masks = found.instances[instance].masks
    sample = list(masks)[:: len(masks) // 16 + 1]
    if (frame := max(sample, key=lambda f: rle.area(masks[f], found.size), default=None)) is None:
        raise HTTPException(404)
    image = workspace.playable.frame(frame)
    size = image.shape[0], image.shape[1]
    mask = rle.decode(rle.resize(masks[frame], found.size, size), size)
    return Response(thumbnail(image, mask), media_type="image/jpeg", headers=_PRIVATE)


@mine.get("/preview/{frame}")
def preview(
    workspace: Own,
    frame: int,
    clicks: Annotated[str, Query(max_length=4000)],
    query: int | None = None,
    instance: int | None = None,
) -> str:
    """The outline that these clicks give on their frame."""
    try:
        marks = [Click(*each) for each in _CLICKS.validate_json(clicks)]
        runs = workspace.preview(frame, marks, query=query, instance=instance) if marks else None
    except (EarmarkError, ValidationError):
        raise HTTPException(404) from None
    return playback.path_of(runs, workspace.result.video.size) if workspace.result else ""


@mine.get("/download/{token}/{name}")
def download(workspace: Own, token: str, name: str) -> FileResponse:
    offered = workspace.download
    if not (offered and offered.token == token and name in offered.files):
        raise HTTPException(404, "This export is out of date. Export it again.")
    return FileResponse(offered.files[name], filename=name, headers={"Cache-Control": "no-store"})


def _playable(workspace: Workspace, name: str) -> playback.Playable:
    if workspace.playable is None or workspace.playable.path.parent.name != name:
        raise HTTPException(404)
    return workspace.playable


def _track(workspace: Workspace, revision: str, number: int) -> Track:
    """Track 0 is the answer's, 1 its table of objects, and the candidates' follow."""
    answer = workspace.answer if revision == workspace.revision else None
    if answer and 0 <= number < 2 + len(answer.reasons.candidates):
        others = (candidate.track for candidate in answer.reasons.candidates)
        if track := [answer.match, answer.reasons.objects, *others][number]:
            return track
    raise HTTPException(404)
