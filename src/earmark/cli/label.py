"""`earmark label`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from earmark.cli import options
from earmark.cli.progress import progress_bar
from earmark.cli.summary import print_paths, printable
from earmark.errors import EarmarkError


def label(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Videos, pictures and folders of them.")
    ],
    classes: Annotated[
        list[str], Option("--class", metavar="NAME[=SENTENCE]", help="A class; repeat for more.")
    ],
    out: options.Out,
    exports: Annotated[
        list[str] | None, Option("--export", metavar="FORMAT", help="coco (the default) or yolo.")
    ] = None,
    every: Annotated[int, Option(metavar="N", help="Keep every Nth frame.")] = 1,
    val: Annotated[float, Option(metavar="SHARE", help="Of the videos, for validation.")] = 0.2,
    workers: options.Workers = None,
    ray: options.Ray = None,
    gpus_per_worker: options.GpusPerWorker = None,
    quality: options.Quality = None,
    device: options.Device = None,
    preset: options.Preset = None,
    config: options.Config = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Label many videos and pictures as one dataset. Run it again to resume.

    A class is a name, as in --class dog, or a name with a sentence, as in
    --class "rider=the people on bicycles".
    """
    from earmark import labelling

    with progress_bar() as progress:
        done = labelling.label(
            inputs,
            classes,
            out,
            exports or ["coco"],
            every=every,
            val=val,
            workers=workers,
            ray=ray,
            gpus_per_worker=gpus_per_worker,
            progress=progress,
            preset=preset,
            config=config,
            quality=quality,
            device=device,
            trust_remote_code=trust_remote_code or None,
        )
    echo(f"Labelled {done.clips} clips ({done.reused} from an earlier run)")
    print_paths(done.paths)
    for file, cause in done.failures.items():
        echo(printable(f"left out: {file}: {cause}"), err=True)
    if done.failures:
        raise EarmarkError(f"{len(done.failures)} files are not in the dataset")
