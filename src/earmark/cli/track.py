"""`earmark track`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from earmark.cli import options
from earmark.cli.order import as_given
from earmark.cli.progress import progress_bar
from earmark.cli.summary import print_answers, print_paths
from earmark.errors import InputError


def track(
    context: Context,
    video: options.Video,
    out: options.Out,
    mask: Annotated[
        list[Path] | None, Option(metavar="PNG", help="An object's mask, or one id per object.")
    ] = None,
    box: Annotated[
        list[str] | None, Option(metavar="X0,Y0,X1,Y1", help="A box round an object, in pixels.")
    ] = None,
    point: Annotated[list[str] | None, Option(metavar="X,Y", help="A point on an object.")] = None,
    frame: Annotated[int, Option(metavar="N", help="The frame that the prompts are on.")] = 0,
    exports: options.Exports = None,
    label: options.Label = None,
    style: options.Style = "blur",
    choke: options.Choke = 0,
    feather: options.Feather = 0,
    background: options.Background = None,
    aspect: options.Aspect = None,
    start: options.Start = None,
    end: options.End = None,
    fps: options.Fps = None,
    quality: options.Quality = None,
    device: options.Device = None,
    preset: options.Preset = None,
    config: options.Config = None,
    no_cache: options.NoCache = False,
) -> None:
    """Follow objects that you mark on one frame, forwards and backwards.

    Each prompt is a query, and so is each id in a palette mask. Frames count from 0, or from
    --start.
    """
    from earmark.api import Earmark
    from earmark.core import rle
    from earmark.core.prompt import Click, Prompt
    from earmark.exports import Options, check_output
    from earmark.media.masks import read_mask_prompts
    from earmark.media.video import open_video

    footage, prompts = open_video(video, fps, start, end), []
    for name, value in as_given(context, mask=mask, box=box, point=point):
        if name == "box":
            prompts.append(Prompt(frame, box=options.numbers(value, "X0,Y0,X1,Y1")))
        elif name == "point":
            prompts.append(Prompt(frame, clicks=(Click(*options.numbers(value, "X,Y")),)))
        else:
            for marked in read_mask_prompts(value):
                if marked.shape != footage.size:
                    sizes = (f"{width}x{height}" for height, width in (marked.shape, footage.size))
                    raise InputError("{} is {}, but the video is {}".format(value, *sizes))
                prompts.append(Prompt(frame, mask=rle.encode(marked)))
    if not prompts:
        raise InputError("mark an object with --mask, --box or --point")
    chosen = Options(label, style, choke, feather, background, aspect)
    check_output(out, exports or (), video, chosen)
    engine = Earmark(preset, config, cache=not no_cache, quality=quality, device=device)
    with progress_bar() as progress:
        result = engine.track(footage, prompts, progress=progress)
    print_answers(result)
    with progress_bar() as progress:
        paths = result.save(out, exports or (), progress=progress, **vars(chosen))
    print_paths(paths)
