"""What every kind of video offers."""

import copy
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from earmark.core.rle import Image, Size
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.media.alpha import flattened
from earmark.media.opening import open_file


@dataclass(frozen=True)
class TimeRange:
    """Seconds from the first frame, as a player counts them. `end` itself is left out."""

    start: float | None = None
    end: float | None = None

    def __post_init__(self) -> None:
        if not all(math.isfinite(time) for time in (self.start or 0, self.end or 0)):
            raise InputError("the start and the end must be numbers of seconds")
        if (self.start or 0) < 0:
            raise InputError(f"the start ({self.start:g} s) cannot be negative")
        if self.end is not None and self.end <= (self.start or 0):
            raise InputError(f"the end ({self.end:g} s) must come after the start")

    def has_begun(self, seconds: float) -> bool:
        return self.start is None or seconds >= self.start - 1e-6

    def is_over(self, seconds: float) -> bool:
        return self.end is not None and seconds >= self.end - 1e-6

    def __contains__(self, seconds: float) -> bool:
        return self.has_begun(seconds) and not self.is_over(seconds)

    def holds_nothing(self, name: object, seconds: float) -> InputError:
        return InputError(f"{name} lasts {seconds:.2f} s and has no frame in the range asked for")


class Video(ABC):
    """Upright RGB frames, read on demand. Nothing is held open between reads."""

    size: Size
    fps: float
    length_hint: int  # for progress bars; only decoding gives the true count
    range: TimeRange
    pixel_shape = Fraction(1)  # width over height
    skipped: int  # how many frames come before the range

    def frames(
        self, first: int = 0, stop: int | None = None, size: Size | None = None
    ) -> Iterator[Image]:
        """Frames `first` up to `stop`, counted from the range's start, scaled to `size`."""
        yield from map(flattened, self.with_alpha(first, stop, size))

    @abstractmethod
    def with_alpha(
        self, first: int = 0, stop: int | None = None, size: Size | None = None
    ) -> Iterator[Image]:
        """The same, but a frame with transparent parts has a fourth channel."""

    @abstractmethod
    def info(self) -> VideoInfo:
        """Each frame's name and time. A file is decoded as far as it has not been already."""

    @abstractmethod
    def part(self, first: int, stop: int) -> Self:
        """These frames as a video of their own, without opening anything again."""

    @abstractmethod
    def _content(self) -> Iterator[bytes]:
        """Bytes that differ whenever the frames do."""

    @cached_property
    def content_digest(self) -> str:
        """A hash that stays the same when the source is moved or renamed."""
        digest = hashlib.sha256()
        for chunk in self._content():
            digest.update(chunk)
        return digest.hexdigest()

    @cached_property
    def digest(self) -> str:
        """A hash of the content, the range and the frame rate, to key what is stored about it."""
        bounds = [float(self.range.start or 0), float(self.range.end or 0)]
        return hashlib.sha256(repr((self.content_digest, bounds, self.fps)).encode()).hexdigest()


V = TypeVar("V", bound=Video)


def with_range(video: V, start: float, end: float) -> V:
    """A copy that has forgotten what it worked out about its old range."""
    other = copy.copy(video)
    for name in ("content_digest", "digest", "skipped"):
        vars(other).pop(name, None)
    other.range = TimeRange(start, end)
    return other


def hash_file(path: Path) -> bytes:
    with open_file(path) as file:
        return hashlib.file_digest(file, "sha256").digest()


def numbered(count: int) -> tuple[str, ...]:
    """Frame names from 00000 upward, wider when they would not sort otherwise."""
    digits = max(5, len(str(count - 1)))
    return tuple(f"{number:0{digits}}" for number in range(count))
