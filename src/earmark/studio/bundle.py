"""A saved result, or an export that is a folder, as one zip file."""

import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath

from earmark.errors import InputError
from earmark.exports.folder import RESULT
from earmark.exports.record import TRACKS
from earmark.protocols import Progress
from earmark.result import Result

_VIDEO = "video"
_MOST_GROWTH = 20  # in unpacking; footage does not shrink, and the JSON of masks about fourfold
_ANY_SIZE = 100 * 2**20


def as_one_file(path: Path) -> Path:
    if path.is_file():
        return path
    target = path.with_name(f"{path.name}.zip")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(path.rglob("[!.]*")):
            if file.is_file():
                archive.write(file, file.relative_to(path))
    shutil.rmtree(path)
    return target


def write(result: Result, folder: Path, progress: Progress) -> Path:
    """The folder that `Result.save` writes, with the video beside it."""
    result.save(folder / "earmark-result", progress=progress)
    target = as_one_file(folder / "earmark-result")
    with zipfile.ZipFile(target, "a", strict_timestamps=False) as archive:
        for file in _footage_files(result):
            archive.write(file, f"{_VIDEO}/{file.name}")
    return target


def read(path: Path, folder: Path, present: Result | None) -> Result:
    """Open a zipped result. Without a video inside, it must belong to the `present` one's.

    The path that a result names for its video is never opened: it could be anyone's file.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            _unpack(archive, folder, max(_ANY_SIZE, _MOST_GROWTH * path.stat().st_size))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path.name} cannot be read as a zip file: {error}") from None
    if not (folder / RESULT).exists():
        raise InputError(f"{path.name} holds no {RESULT}, so it is not a saved result")
    if not any((folder / _VIDEO).iterdir()):
        if present is None:
            raise InputError(f"{path.name} holds no video: open the video first, then the result")
        for file in _footage_files(present):
            shutil.copy(file, folder / _VIDEO)
    files = list((folder / _VIDEO).iterdir())
    result = Result.load(folder, video=files[0] if len(files) == 1 else folder / _VIDEO)
    return Result(replace(result.findings, video=result.footage.info()), result.footage)


def _unpack(archive: zipfile.ZipFile, folder: Path, room: int) -> None:
    """Only what a result needs, under names of our own choosing."""
    (folder / _VIDEO).mkdir()
    for member in archive.infolist():
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if member.is_dir() or name.name.startswith(".") or ":" in name.name:
            continue
        if name.name in (RESULT, TRACKS):
            target = folder / name.name
        elif name.parent.name == _VIDEO:
            target = folder / _VIDEO / name.name
        else:
            continue
        if (room := room - member.file_size) < 0:
            raise InputError("this zip file unpacks to far more than a saved result would")
        with archive.open(member) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)


def _footage_files(result: Result) -> list[Path]:
    source = Path(str(result.video.source))
    if source.is_file():
        return [source]
    names = set(result.video.names)
    return sorted(file for file in source.iterdir() if file.stem in names)
