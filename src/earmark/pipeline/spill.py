"""Masks kept in a temporary file, so that memory stays flat however long the video is."""

import tempfile
import threading
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO, Any

from earmark.core.rle import Rle


class SpillFile:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # exports read from two threads

    def append(self, runs: Rle) -> int:
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(runs.encode() + b"\n")
        return offset

    def read(self, offset: int) -> Rle:
        with self._lock:
            self._file.seek(offset)
            return self._file.readline()[:-1].decode()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as its masks do)
        weakref.finalize(self, file.close)
        return file


class SpilledMasks(Mapping[int, Rle]):
    def __init__(self, file: SpillFile) -> None:
        self._file, self._frames, self._offsets = file, array("q"), array("q")

    def add(self, frame: int, runs: Rle) -> None:
        at = bisect_left(self._frames, frame)
        self._frames.insert(at, frame)
        self._offsets.insert(at, self._file.append(runs))

    def __getitem__(self, frame: int) -> Rle:
        if frame not in self:
            raise KeyError(frame)
        return self._file.read(self._offsets[bisect_left(self._frames, frame)])

    def __contains__(self, frame: Any) -> bool:
        at = bisect_left(self._frames, frame)
        return at < len(self._frames) and self._frames[at] == frame

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
