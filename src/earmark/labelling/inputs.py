"""The classes and files that were asked for, and which side of the split each file is on."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from earmark import language
from earmark.api import MAX_QUERIES
from earmark.errors import InputError
from earmark.exports.job import printable
from earmark.media.stills import PICTURE_SUFFIXES, natural_order
from earmark.media.video import open_video

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".mxf", ".gif", ".vob", ".y4m", ".dv"),
}
LONGEST_NAME = 60
_ALIKE = 0.7  # the correlation of two pictures that may be frames of one video


def read_classes(classes: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    """Each name's sentence, from "dog" or "rider=the people on bicycles"."""
    if isinstance(classes, Mapping):
        pairs = list(classes.items())
    else:
        pairs = [
            each.partition("=")[::2]
            for each in ([classes] if isinstance(classes, str) else classes)
        ]
    found: dict[str, str] = {}
    for name, sentence in pairs:
        if not (name := printable(name)):
            raise InputError("a class needs a name, as in dog, or rider=the people on bicycles")
        if name in found:
            raise InputError(f"the class {name!r} is given twice")
        found[name] = (sentence or "").strip() or f"every {name.replace('_', ' ')}"
        language.parse(found[name])
    if not 0 < len(found) <= MAX_QUERIES:
        raise InputError(f"give at least one class and at most {MAX_QUERIES}")
    return found


def find_files(inputs: Sequence[Path], out: Path) -> dict[str, Path]:
    """Each file by the name of its clip, which stays the same whatever else is given."""
    files = dict.fromkeys(
        file.resolve() for path in inputs for file in _within(path, out.resolve())
    )
    if not files:
        raise InputError("there is no video or picture among the inputs")
    return {_name(file): file for file in files}


def validation_clips(files: Mapping[str, Path], share: float) -> set[str]:
    """Whole videos, picked by a hash. Copies of one, and a run of its frames, stay together."""
    groups: dict[bytes, list[str]] = {}
    key, before = b"", None
    for name, path in files.items():
        look = _thumbnail(path)
        if look is None or before is None or look @ before < _ALIKE:
            key = _sampled_hash(path)
        groups.setdefault(key, []).append(name)
        before = look
    count = min(math.ceil(share * len(groups)), len(groups) - 1)
    return {name for key in sorted(groups)[:count] for name in groups[key]}


def _within(path: Path, out: Path) -> Iterator[Path]:
    if not os.path.exists(path):  # noqa: PTH110  (a name may be too long for Path.exists)
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        yield path
        return
    for folder, inner, names in os.walk(path):
        is_out = Path(folder).resolve() == out
        inner[:] = sorted(
            n for n in inner if n[0] != "." and not (is_out and n in ("clips", "exports"))
        )
        files = (Path(folder, name) for name in names if name[0] != ".")
        known = (f for f in files if f.suffix.lower() in VIDEO_SUFFIXES | PICTURE_SUFFIXES)
        yield from sorted(known, key=natural_order)


def _name(file: Path) -> str:
    stem = re.sub(r"[^\w-]+", "_", file.stem, flags=re.ASCII).strip("_-")[:LONGEST_NAME]
    return f"{stem or 'clip'}-{hashlib.sha256(os.fsencode(file)).hexdigest()[:8]}"


def _sampled_hash(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.sha256(b"%d %b" % (path.stat().st_size, file.read(1 << 20))).digest()
    return b""


def _thumbnail(path: Path) -> np.ndarray | None:
    if path.suffix.lower() in PICTURE_SUFFIXES:
        with suppress(InputError):
            pixels = next(open_video(path).frames(size=(12, 12))).astype(float)
            pixels = (pixels - pixels.mean((0, 1))).ravel()
            return pixels / (np.linalg.norm(pixels) + 1e-9)
    return None
