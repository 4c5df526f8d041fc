"""A video's frames by number, with only a few of them in memory."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from earmark.core.rle import Image, Size
from earmark.errors import InputError
from earmark.media.source import Video
from earmark.media.videofile import VideoFile

_SEEK_FRAMES = 60  # a seek decodes about this many, so a nearer frame is reached by reading on
_BACKWARD_FRAMES = 48


class FrameCache:
    """Reading forwards costs one decode a frame, and reading backwards one seek a block."""

    def __init__(self, video: Video, size: Size, most: int | None) -> None:
        self._video, self._size, self._most = video, size, most
        self._held: OrderedDict[int, Image] = OrderedDict()
        self._reader: Iterator[Image] = iter(())
        self._next = -1  # the frame that the reader gives next
        self._is_file = isinstance(video, VideoFile)

    def read(self, number: int, backwards: bool = False) -> Image | None:
        """None past the end."""
        if number in self._held:
            self._held.move_to_end(number)
            return self._held[number]
        if self._next < 0 or not 0 <= number - self._next <= _SEEK_FRAMES * self._is_file:
            block = min(_BACKWARD_FRAMES, self._most or _BACKWARD_FRAMES)
            self._next = max(number - block + 1, 0) if backwards and self._is_file else number
            self._reader = self._video.frames(self._next, size=self._size)
        for image in self._reader:
            self._held[self._next] = image
            self._next += 1
            if self._most and len(self._held) > self._most:
                self._held.popitem(last=False)
            if self._next > number:
                return image
        return None

    def __iter__(self) -> Iterator[Image]:
        for number in count():
            if (image := self.read(number)) is None:
                return
            yield image

    def clear(self) -> None:
        self._held.clear()
        self._reader, self._next = iter(()), -1


class Frames(Sequence[Image]):
    def __init__(self, cache: FrameCache, length: int) -> None:
        self._cache, self._length = cache, length

    def read(self, number: int, backwards: bool = False) -> Image:
        if (image := self._cache.read(number, backwards)) is None:
            raise InputError(f"frame {number} can no longer be read; has the video changed?")
        return image

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        numbers = range(self._length)[index]
        if isinstance(numbers, range):
            return [self.read(number, numbers.step < 0) for number in numbers]
        return self.read(numbers)
