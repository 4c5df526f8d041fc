"""Where stages keep their outputs between runs."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from earmark.files import write_whole

_TRIMMED_TO = 0.8  # of the limit, so that the folder is not listed again on the next write
_ABANDONED_SECONDS = 3600


class FolderStore:
    """One file per key. Files appear whole and carry a checksum, so processes need no lock."""

    def __init__(self, folder: str | os.PathLike[str], limit_bytes: float | None = None) -> None:
        self._folder, self._limit = Path(folder), limit_bytes
        self._room = 0.0  # bytes that this process may write before it measures the folder again

    def get(self, key: str) -> bytes | None:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path(key))  # what was used last is dropped last
        return stored[4:] if len(stored) > 4 and stored[:4] == _checksum(stored[4:]) else None

    def put(self, key: str, data: bytes) -> None:
        with suppress(OSError):  # a cache that is read-only or full only saves no time
            write_whole(self._path(key), _checksum(data) + data)
            self._room -= len(data)
            if self._limit is not None and self._room < 0:
                self._trim(self._limit)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.stage"

    def _trim(self, limit: float) -> None:
        files = []
        for path in self._folder.glob("??/*"):
            with suppress(OSError):  # another process may be trimming too
                status = path.stat()
                if path.suffix == ".stage":
                    files.append((status.st_mtime, status.st_size, path))
                elif (
                    path.suffix == ".partial" and time.time() - status.st_mtime > _ABANDONED_SECONDS
                ):
                    path.unlink()
        total = sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            if total <= _TRIMMED_TO * limit:
                break
            path.unlink(missing_ok=True)
            total -= size
        self._room = (1 - _TRIMMED_TO) * limit / 2


class NoStore:
    def get(self, key: str) -> bytes | None:
        return None

    def put(self, key: str, data: bytes) -> None:
        pass


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
