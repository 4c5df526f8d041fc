"""Any system's masks, as `<video>/<expression>/<frame>.png` in a folder or a zip."""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from earmark.challenge import archive, png
from earmark.challenge.split import check_name
from earmark.core import rle
from earmark.core.rle import Size
from earmark.errors import InputError
from earmark.media.masks import mask_png
from earmark.media.opening import open_file

QueryName: TypeAlias = tuple[str, str]  # video, expression id


class BadMasks(InputError):
    """The message names the first problem, and `problems` has them all."""

    def __init__(self, source: Path, problems: Sequence[str]) -> None:
        more = f" ({len(problems)} problems in all)" if len(problems) > 1 else ""
        super().__init__(f"{source}: {problems[0]}{more}")
        self.problems = problems


class Predictions(ABC):
    path: Path
    prefix = ""  # the folders that wrap the videos in a zip

    @abstractmethod
    def queries(self) -> list[QueryName]: ...

    @abstractmethod
    def frames(self, query: QueryName) -> list[str]:
        """Sorted names without ".png"; none if the query is missing."""

    @abstractmethod
    def _bytes(self, query: QueryName, frame: str) -> bytes: ...

    def read(self, query: QueryName, frame: str, size: Size | None = None) -> png.Png:
        """The error does not name the source, which the caller does."""
        try:
            mask = png.decode(self._bytes(query, frame))
        except (InputError, ValueError) as error:
            raise InputError(f"{mask_name(query, frame)}: {error}") from None
        if size is not None and mask.size != size:
            raise InputError(
                f"{mask_name(query, frame)} has the wrong size: "
                f"{mask.size[1]}x{mask.size[0]}, not {size[1]}x{size[0]}"
            )
        return mask

    def missing(self, query: QueryName, frames: Sequence[str]) -> list[str]:
        """One problem for each absent mask, or a single one for a whole query."""
        present = set(self.frames(query))
        if not present:
            return [f"{'/'.join(query)} is missing (all {len(frames)} masks)"]
        return [f"{mask_name(query, frame)} is missing" for frame in frames if frame not in present]


def mask_name(query: QueryName, frame: str) -> str:
    return f"{query[0]}/{query[1]}/{frame}.png"


def standard_bytes(mask: png.Png) -> bytes:
    return mask.data if mask.is_standard else mask_png(rle.encode(mask.pixels), mask.size)


@contextmanager
def open_predictions(path: Path) -> Iterator[Predictions]:
    """A folder of masks, a run folder that holds one, or a zip."""
    if path.is_dir():
        yield _not_empty(_Folder(path / "masks" if (path / "run.json").is_file() else path))
    else:
        # With no name, SQLite keeps the index in a temporary file, so memory stays flat.
        with open_file(path) as file, closing(sqlite3.connect("")) as index:
            yield _not_empty(_Zip(path, file, index))


def _not_empty(predictions: Predictions) -> Predictions:
    if not predictions.queries():
        raise InputError(f"{predictions.path} holds no <video>/<expression>/<frame>.png")
    return predictions


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


class _Folder(Predictions):
    def __init__(self, path: Path) -> None:
        self.path = path

    def queries(self) -> list[QueryName]:
        found = ((v, e) for v in _listing(self.path) for e in _listing(self.path / v))
        return [query for query in found if self.frames(query)]

    def frames(self, query: QueryName) -> list[str]:
        names = _listing(self.path.joinpath(*query))
        return sorted(name.removesuffix(".png") for name in names if name.endswith(".png"))

    def _bytes(self, query: QueryName, frame: str) -> bytes:
        with open_file(self.path / mask_name(query, frame)) as file:
            if os.fstat(file.fileno()).st_size > archive.MAX_ENTRY_BYTES:
                raise ValueError(f"it is over the limit of {archive.MAX_ENTRY_BYTES >> 20} MiB")
            return file.readall()


def _listing(folder: Path) -> list[str]:
    if not folder.is_dir():
        return []
    return sorted(name for name in os.listdir(folder) if not _is_litter(name))  # noqa: PTH208


class _Zip(Predictions):
    def __init__(self, path: Path, file: BinaryIO, index: sqlite3.Connection) -> None:
        self.path, self._file, self._index = path, file, index
        index.execute(
            f"CREATE TABLE masks (video, expression, frame, {', '.join(archive.Entry._fields)},"
            " PRIMARY KEY (video, expression, frame)) WITHOUT ROWID"
        )
        prefixes = set()
        try:
            for name, entry in archive.list_zip(file):
                parts = name.replace("\\", "/").removeprefix("./").split("/")
                if ".." in parts or (not parts[0] and len(name) > 1):
                    raise ValueError(f"{name[:80]!r} points outside it")
                if not name.endswith(".png") or len(parts) < 3 or any(map(_is_litter, parts)):
                    continue
                *wrapping, video, expression, frame = (check_name(part, path) for part in parts)
                prefixes.add("".join(f"{folder}/" for folder in wrapping))
                if len(prefixes) > 1:
                    raise ValueError(f"it has masks under several folders: {sorted(prefixes)}")
                row = (video, expression, frame.removesuffix(".png"), *entry)
                index.execute("INSERT INTO masks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise InputError(f"{path} holds {name} twice") from None
        except (ValueError, OverflowError) as error:
            raise InputError(f"cannot read {path}: {error}") from None
        self.prefix = min(prefixes, default="")

    def queries(self) -> list[QueryName]:
        return list(
            self._index.execute("SELECT DISTINCT video, expression FROM masks ORDER BY 1, 2")
        )

    def frames(self, query: QueryName) -> list[str]:
        select = "SELECT frame FROM masks WHERE video = ? AND expression = ? ORDER BY frame"
        return [frame for (frame,) in self._index.execute(select, query)]

    def _bytes(self, query: QueryName, frame: str) -> bytes:
        select = "SELECT * FROM masks WHERE video = ? AND expression = ? AND frame = ?"
        row = self._index.execute(select, (*query, frame)).fetchone()
        return archive.read_entry(self._file, archive.Entry(*row[3:]))
