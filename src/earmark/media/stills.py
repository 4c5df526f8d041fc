"""Videos made of separate pictures: image files, or arrays from Python."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from earmark.core.rle import Image, Size
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.media import pages
from earmark.media.limits import check_frame_size
from earmark.media.source import TimeRange, Video, hash_file, numbered, with_range

DEFAULT_FPS = 24.0
FPS_LIMITS = (0.001, 10_000)
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".ppm"}


class Stills(Video):
    """Pictures of one size, shown at a steady rate."""

    source: str | None = None
    names: tuple[str, ...]

    def __init__(self, count: int, fps: float | None, time_range: TimeRange) -> None:
        if not count:
            raise InputError("the video has no frames")
        self.fps = DEFAULT_FPS if fps is None else float(fps)
        if not FPS_LIMITS[0] <= self.fps <= FPS_LIMITS[1]:
            raise InputError("the frame rate must be between {} and {}".format(*FPS_LIMITS))
        self.range = time_range
        self.kept = [index for index in range(count) if index / self.fps in time_range]
        if not self.kept:
            raise time_range.holds_nothing("the video", count / self.fps)
        self.length_hint, self.skipped = len(self.kept), self.kept[0]

    @abstractmethod
    def _read(self, index: int, size: Size) -> Image:
        """One picture, at `size` or larger."""

    def with_alpha(
        self, first: int = 0, stop: int | None = None, size: Size | None = None
    ) -> Iterator[Image]:
        for index in self.kept[first:stop]:
            yield resized(self._read(index, size or self.size), size or self.size)

    def part(self, first: int, stop: int) -> Self:
        kept = self.kept[first:stop]
        part = with_range(self, kept[0] / self.fps, (kept[-1] + 1) / self.fps)
        part.kept, part.names = kept, self.names[first:stop]
        part.length_hint, part.skipped = len(kept), kept[0]
        return part

    def info(self) -> VideoInfo:
        times = tuple(index / self.fps for index in self.kept)
        start, end = self.range.start, self.range.end
        return VideoInfo(self.source, self.size, self.fps, self.names, times, start, end)


class FrameFiles(Stills):
    """A file for each frame, or one file with a page for each."""

    def __init__(
        self, paths: Sequence[Path], source: Path, fps: float | None, time_range: TimeRange
    ) -> None:
        self.paths, self.source = paths, str(source.absolute())
        self._book = pages.pages_of(source) if list(paths) == [source] else []
        super().__init__(len(self._book or paths), fps, time_range)
        self.pages = {index: self._page(index) for index in self.kept}
        first, *others = self.pages.values()
        self.size = first.size
        is_paged = len(self._book) > 1
        self.names = numbered(len(self.kept)) if is_paged else _stems([paths[n] for n in self.kept])
        if odd := next((page for page in others if page.size != first.size), None):
            which = f"page {odd.number + 1} of {odd.path}" if is_paged else odd.path
            raise InputError(
                f"{which} is {odd.size[1]}x{odd.size[0]} but"
                f" {'the first' if is_paged else first.path.name} is"
                f" {self.size[1]}x{self.size[0]}; frames must all have one size"
            )

    def _page(self, index: int) -> pages.Page:
        if self._book:
            return self._book[index]
        page, *more = pages.pages_of(self.paths[index])
        if more:
            raise InputError(f"{page.path} has several pages, not one frame; give it as the video")
        return page

    def _read(self, index: int, size: Size) -> Image:
        page = self.pages[index]
        return pages.read_deep(page, self._levels) if page.is_deep else pages.read(page, size)

    @cached_property
    def _levels(self) -> tuple[float, float]:
        return pages.levels_of([page for page in self.pages.values() if page.is_deep])

    def _content(self) -> Iterator[bytes]:
        return map(hash_file, dict.fromkeys(page.path for page in self.pages.values()))


class FrameArrays(Stills):
    def __init__(
        self, arrays: np.ndarray | Sequence[np.ndarray], fps: float | None, time_range: TimeRange
    ) -> None:
        super().__init__(len(arrays), fps, time_range)
        self.arrays = [np.asarray(array) for array in arrays]
        self.names = numbered(len(self.kept))
        shape = self.arrays[0].shape
        for number, array in enumerate(self.arrays):
            if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
                raise InputError(
                    f"frame {number} is {array.dtype} with shape {array.shape};"
                    " frames must be uint8 RGB with shape (height, width, 3)"
                )
            if array.shape != shape:
                raise InputError(f"frame {number} has shape {array.shape} but frame 0 has {shape}")
        self.size = shape[0], shape[1]
        check_frame_size(self.size, "each frame")

    def _read(self, index: int, size: Size) -> Image:
        return self.arrays[index].copy()  # whoever draws on a frame must not change the caller's

    def _content(self) -> Iterator[bytes]:
        yield repr(self.size).encode()
        yield from (self.arrays[index].tobytes() for index in self.kept)


def list_frames(folder: Path) -> list[Path]:
    """The pictures in a folder, in the order people number them: frame_2 before frame_10."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in PICTURE_SUFFIXES and path.name[0] != "." and not path.is_dir()
        ]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    if not paths:
        raise InputError(f"{folder} holds no frames (JPEG, PNG, BMP, TIFF, WebP, AVIF or PPM)")
    return sorted(paths, key=natural_order)


def resized(image: Image, size: Size) -> Image:
    if image.shape[:2] == tuple(size):
        return image
    # Bilinear scaling skips no pixel down to half size, and is much faster than averaging.
    method = cv2.INTER_AREA if image.shape[0] > 2 * size[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size[::-1], interpolation=method), np.uint8)


def natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def _stems(paths: Sequence[Path]) -> tuple[str, ...]:
    seen: dict[str, Path] = {}
    for path in paths:
        if twin := seen.get(path.stem.casefold()):
            raise InputError(f"{twin} and {path.name} would share a mask's name; keep only one")
        seen[path.stem.casefold()] = path
    return tuple(path.stem for path in paths)
