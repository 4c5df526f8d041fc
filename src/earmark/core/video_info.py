"""What is known of a video without its pictures."""

from dataclasses import dataclass

from earmark.core.rle import Size


@dataclass(frozen=True)
class VideoInfo:
    """The frames that a result covers. Masks are numbered by position in `names`."""

    source: str | None  # absolute path of the file or folder; None for arrays
    size: Size
    fps: float
    names: tuple[str, ...]  # the stem of each frame's mask file
    times: tuple[float, ...]  # seconds, as the source stamps them
    start: float | None = None  # the range that was asked for, in seconds
    end: float | None = None
