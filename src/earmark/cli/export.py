"""`earmark export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from earmark.cli.options import Config, Exports, Label, Style


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output of segment or track.")],
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="What to write.")] = None,
    exports: Exports = None,
    label: Label = None,
    style: Style = "blur",
    query: Annotated[
        list[int] | None, Option(metavar="ID", help="Only this query; repeat for more.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="PATH", help="Where the video is now, if it has moved.")
    ] = None,
    config: Config = None,
) -> None:
    """Turn a saved result into other files. Only a blur runs a model, to check its video.

    Viewing: overlay (MP4), gif, sheet.

    Editing: matte, rgba (PNG sequence), prores (4444), webm (VP9), crop.

    Privacy: blur (the target), blur-others (all but the target).

    Labelling: coco, ytvis, davis, mots, cvat, yolo.

    Analysis: csv.
    """
    from earmark.cli.progress import progress_bar
    from earmark.config import load_settings
    from earmark.exports import Options, export_saved
    from earmark.pipeline.audit import Detectors

    wanted = [*(names or []), *(exports or [])]
    chosen, auditor = Options(label, style), Detectors(load_settings(config=config))
    with progress_bar() as progress:
        paths = export_saved(
            folder, wanted, query, video, options=chosen, progress=progress, auditor=auditor
        )
    for path in paths:
        echo(path)
