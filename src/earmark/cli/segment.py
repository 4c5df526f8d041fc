"""`earmark segment`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from earmark.cli import options
from earmark.cli.order import as_given
from earmark.cli.progress import progress_bar
from earmark.cli.summary import print_answers, print_paths
from earmark.errors import InputError


def segment(
    context: Context,
    video: options.Video,
    out: options.Out,
    audio: Annotated[list[Path] | None, Option(metavar="FILE", help="A spoken query.")] = None,
    audio_track: Annotated[
        int | None,
        Option(metavar="N", help="Which sound track, from 0; by default the one with speech."),
    ] = None,
    text: Annotated[list[str] | None, Option(metavar="TEXT", help="A typed query.")] = None,
    queries: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Typed queries, one a line.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="X,Y", help="A point on someone to leave out of the answers."),
    ] = None,
    frame: Annotated[int, Option(metavar="N", help="The frame that --keep is on.")] = 0,
    exports: options.Exports = None,
    label: options.Label = None,
    style: options.Style = "blur",
    choke: options.Choke = 0,
    feather: options.Feather = 0,
    background: options.Background = None,
    aspect: options.Aspect = None,
    preview: Annotated[bool, Option(help="Write a small overlay video and contact sheet.")] = True,
    start: options.Start = None,
    end: options.End = None,
    fps: options.Fps = None,
    quality: options.Quality = None,
    device: options.Device = None,
    preset: options.Preset = None,
    config: options.Config = None,
    trust_remote_code: options.TrustRemoteCode = False,
    no_cache: options.NoCache = False,
) -> None:
    """Mask what each query means on every frame, or say that it is not there.

    Give as many queries as you like. They are numbered from 0 in the order given.
    """
    from earmark import editing
    from earmark.api import Earmark, Speech
    from earmark.core.prompt import Click, Prompt
    from earmark.exports import Options, check_output
    from earmark.media.text import read_queries

    asked: list[str | Speech] = []
    for name, value in as_given(context, audio=audio, text=text, queries=queries):
        if name == "queries":
            asked += read_queries(value)
        else:
            asked.append(Speech(value, audio_track) if name == "audio" else value)
    if not asked:
        raise InputError("say what you mean with --text, --audio or --queries")
    chosen = Options(label, style, choke, feather, background, aspect)
    check_output(out, exports or (), video, chosen)
    kept = [Prompt(frame, clicks=(Click(*options.numbers(at, "X,Y")),)) for at in keep or ()]
    engine = Earmark(
        preset,
        config,
        cache=not no_cache,
        quality=quality,
        device=device,
        trust_remote_code=trust_remote_code or None,
    )
    with progress_bar() as progress:
        result = engine.segment(video, asked, fps=fps, start=start, end=end, progress=progress)
        for prompt in kept:
            result = editing.spare(engine, result, prompt, progress=progress)
    print_answers(result)
    with progress_bar() as progress:
        paths = result.save(out, exports or (), preview, progress=progress, **vars(chosen))
    print_paths(paths)
