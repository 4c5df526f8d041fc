"""Values kept in a temporary file, so that memory stays flat however long the video is."""

import tempfile
import threading
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import IO, Any

from earmark.core.rle import Rle
from earmark.core.track import Instance


class SpillFile:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # exports read from two threads

    def append(self, data: bytes) -> int:
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(len(data).to_bytes(8) + data)
        return offset

    def read(self, offset: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(int.from_bytes(self._file.read(8)))

    def instance(
        self, masks: Iterable[tuple[int, Rle]], confidence: Mapping[int, float]
    ) -> Instance:
        """An instance whose masks lie in this file."""
        spilled = SpilledMasks(self)
        for frame, runs in masks:
            spilled.add(frame, runs)
        return Instance(spilled, dict(sorted(confidence.items())))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as its masks do)
        weakref.finalize(self, file.close)
        return file


class SpilledMasks(Mapping[int, Rle]):
    def __init__(self, file: SpillFile) -> None:
        self._file, self._frames, self._offsets = file, array("q"), array("q")

    def add(self, frame: int, runs: Rle) -> None:
        """It replaces any mask that the frame had."""
        at, offset = bisect_left(self._frames, frame), self._file.append(runs.encode())
        if frame in self:
            self._offsets[at] = offset
        else:
            self._frames.insert(at, frame)
            self._offsets.insert(at, offset)

    def __getitem__(self, frame: int) -> Rle:
        if frame not in self:
            raise KeyError(frame)
        return self._file.read(self._offsets[bisect_left(self._frames, frame)]).decode()

    def __contains__(self, frame: Any) -> bool:
        at = bisect_left(self._frames, frame)
        return at < len(self._frames) and self._frames[at] == frame

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
