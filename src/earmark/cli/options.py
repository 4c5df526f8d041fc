"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from earmark.errors import InputError

Preset = Annotated[str | None, Option(metavar="NAME", help="cpu (the default), gpu or paper.")]
Config = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Settings, and other models for any role.")
]
Quality = Annotated[
    str | None, Option(metavar="NAME", help="fast, balanced (the default), best or stock.")
]
Device = Annotated[
    str | None, Option(metavar="NAME", help="auto, openvino (the CPU), cuda, cuda:N or mps.")
]
TrustRemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="Let models that need it run their pinned code.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Ignore what is stored about the video.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Fps = Annotated[float | None, Option(help="Frame rate of a folder of frames; 24 unless given.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Exports = Annotated[
    list[str] | None,
    Option("--export", metavar="NAME", help="Also write this; see `earmark export --help`."),
]
Label = Annotated[
    str | None, Option(help="Class name in label exports, in place of each query's subject.")
]
Style = Annotated[str, Option(metavar="NAME", help="How a blur hides: blur, mosaic or solid.")]
Choke = Annotated[
    float, Option(metavar="PIXELS", help="Move a cut-out's edge in, or out if negative.")
]
Feather = Annotated[float, Option(metavar="PIXELS", help="Soften a cut-out's edge.")]
Background = Annotated[
    str | None, Option(metavar="WHAT", help="For replace: a colour, a picture, a video or blur.")
]
Aspect = Annotated[str | None, Option(metavar="W:H", help="For crop: its shape, such as 9:16.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, max=4096, help="Use N Ray workers.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Join this Ray cluster.")]
GpusPerWorker = Annotated[
    float | None,
    Option(min=0, help="By default 1 for cuda, and for auto a share of any there are."),
]
Video = Annotated[Path, Argument(metavar="VIDEO", help="A video, a folder of frames or an image.")]
Start = Annotated[float | None, Option(metavar="SECONDS", help="Leave out what comes before.")]
End = Annotated[float | None, Option(metavar="SECONDS", help="Leave out what comes after.")]


def numbers(text: str, form: str) -> Any:
    try:
        return tuple(float(n) for n, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError:
        raise InputError(f"{text!r} should be numbers in the form {form}") from None
