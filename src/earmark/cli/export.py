"""`earmark export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from earmark.cli.options import (
    Aspect,
    Background,
    Choke,
    Config,
    Device,
    Exports,
    Feather,
    Label,
    Style,
)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output of segment, track or label.")],
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="What to write.")] = None,
    exports: Exports = None,
    label: Label = None,
    style: Style = "blur",
    choke: Choke = 0,
    feather: Feather = 0,
    background: Background = None,
    aspect: Aspect = None,
    query: Annotated[
        list[int] | None, Option(metavar="ID", help="Only this query; repeat for more.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="PATH", help="Where the video is now, if it has moved.")
    ] = None,
    config: Config = None,
    device: Device = None,
) -> None:
    """Turn a saved result into other files. Only a blur runs a model, to check its video.

    Viewing: overlay (MP4), gif, sheet.

    Editing: matte, rgba (PNG sequence), prores (4444), webm (VP9), replace, crop, clips, otio.

    Privacy: blur (the target), blur-others (all but the target).

    Labelling: coco, ytvis, davis, mots, cvat, yolo.

    Analysis: csv.
    """
    from earmark import labelling
    from earmark.cli.progress import progress_bar
    from earmark.config import load_settings
    from earmark.errors import InputError
    from earmark.exports import Options, export_saved
    from earmark.pipeline.audit import Detectors

    wanted = [*(names or []), *(exports or [])]
    chosen = Options(label, style, choke, feather, background, aspect)
    auditor = Detectors(load_settings(config=config, device=device))
    with progress_bar() as progress:
        if labelling.is_project(folder):
            if query or video or chosen != Options():
                raise InputError("a dataset of `earmark label` takes only the formats' names")
            paths = labelling.export(folder, wanted, progress)
        else:
            how = {"options": chosen, "progress": progress, "auditor": auditor}
            paths = export_saved(folder, wanted, query, video, **how)
    for path in paths:
        echo(path)
