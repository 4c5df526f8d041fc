"""A split's true masks, one query at a time."""

import codecs
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import ijson
import numpy as np
from PIL import Image
from pycocotools import mask as coco

from earmark.challenge.split import Expression, Split, SplitVideo
from earmark.core import rle
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance, Track
from earmark.errors import InputError


@contextmanager
def open_labels(split: Split) -> Iterator["Labels"]:
    # With no name, SQLite keeps the table in a temporary file, so memory stays flat.
    with closing(sqlite3.connect("")) as table:
        yield Labels(split, table)


class Labels:
    def __init__(self, split: Split, table: sqlite3.Connection) -> None:
        self._annotations = split.folder / "Annotations"
        self._table = table
        versioned = split.folder / split.meta.name.replace("meta_expressions", "mask_dict")
        is_versioned = versioned.name.startswith("mask_dict") and versioned.is_file()
        self._mask_dict = versioned if is_versioned else split.folder / "mask_dict.json"
        self._masks = lru_cache(maxsize=64)(self._read_masks)  # queries share their objects

        for video, expression in split.queries():
            if expression.anno_ids is None and (
                expression.object_id is None or not self._annotations.is_dir()
            ):
                raise InputError(
                    f"{split.folder} has no labels for {video.name}/{expression.id}, "
                    "so it cannot be scored here"
                )
        self._load({id for _, expression in split.queries() for id in expression.anno_ids or ()})

    def size(self, video: SplitVideo) -> Size:
        """The labels' own size will do, so that scoring needs no frames."""
        for expression in video.expressions:
            for id in expression.anno_ids or ():
                if (size := self._masks(id, len(video.frames))[0]) is not None:
                    return size
        return video.size()

    def truth(self, video: SplitVideo, expression: Expression, size: Size) -> Track:
        """A query with no target has no instances."""
        length = len(video.frames)
        if expression.anno_ids is None:
            return Track(size, length, (self._read_object(video, expression, size),))
        instances = []
        for id in expression.anno_ids:
            own_size, instance = self._masks(id, length)
            if own_size not in (size, None):
                raise InputError(f"{self._mask_dict}: the masks of {video.name} differ in size")
            instances.append(instance)
        return Track(size, length, tuple(instances))

    def _load(self, wanted: set[str]) -> None:
        self._table.execute("CREATE TABLE masks (id TEXT PRIMARY KEY, frames TEXT)")
        if not wanted:
            return
        try:
            with self._mask_dict.open("rb") as file:
                file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
                entries = ijson.kvitems(file, "", use_float=True)
                rows = ((id, json.dumps(frames)) for id, frames in entries if id in wanted)
                self._table.executemany("REPLACE INTO masks VALUES (?, ?)", rows)
        except OSError as error:
            raise InputError(f"cannot read {self._mask_dict}: {error.strerror}") from None
        except (ijson.JSONError, ValueError, RecursionError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self._mask_dict} is not valid UTF-8 JSON: {cause}") from None
        if missing := wanted - {id for (id,) in self._table.execute("SELECT id FROM masks")}:
            raise InputError(f"{self._mask_dict} has no entry for anno_id {min(missing)!r}")

    def _read_masks(self, id: str, length: int) -> tuple[Size | None, Instance]:
        (text,) = self._table.execute("SELECT frames FROM masks WHERE id = ?", (id,)).fetchone()
        frames = json.loads(text)
        where = f"{self._mask_dict}, anno_id {id!r}"
        if not isinstance(frames, list) or len(frames) != length:
            raise InputError(f"{where}: expected a list with a mask or null for {length} frames")
        size, masks = None, {}
        for frame, entry in enumerate(frames):
            if entry is not None:
                try:
                    size, masks[frame] = _parse_rle(entry, size)
                except (KeyError, TypeError, ValueError, OverflowError):
                    raise InputError(
                        f"{where}, frame {frame}: not a COCO RLE of the video's size"
                    ) from None
        return size, Instance(masks)

    def _read_object(self, video: SplitVideo, expression: Expression, size: Size) -> Instance:
        masks = {}
        for frame, name in enumerate(video.frames):
            ids = _read_ids(self._annotations / video.name / f"{name}.png", size)
            masks[frame] = rle.encode(ids == expression.object_id)
        return Instance(masks)


def _parse_rle(entry: Any, expected: Size | None) -> tuple[Size, Rle]:
    height, width = map(int, entry["size"])
    size, counts = (height, width), entry["counts"]
    if isinstance(counts, list):  # COCO's uncompressed form
        counts = coco.frPyObjects(entry, height, width)["counts"].decode()
    fits = isinstance(counts, str) and min(size) > 0 and expected in (size, None)
    if not fits or not rle.is_valid(counts, size):
        raise ValueError
    return size, counts


def _read_ids(path: Path, size: Size) -> np.ndarray:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.mode not in ("P", "L") or (image.height, image.width) != size:
                raise InputError(f"{path} is not a palette PNG of its frame's size")
            return np.asarray(image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the label {path}: {error}") from None
