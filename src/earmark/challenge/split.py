"""Reads a split in the layout of MeViS, Ref-YouTube-VOS or Ref-DAVIS."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from earmark.core.rle import Size
from earmark.errors import InputError

META = "meta_expressions.json"
SAMPLED_FPS, DAVIS_FPS = 6.0, 24.0
MAX_LIST_BYTES = 256 << 20  # MeViS's training split has under 10 MB of metadata
MAX_NAME_BYTES = 240  # file systems allow 255, and a suffix is added


@dataclass(frozen=True)
class Expression:
    """One query. With neither kind of id it is unlabelled, which is not "no target"."""

    id: str
    text: str | None = None
    kind: str | None = None
    anno_ids: tuple[str, ...] | None = None  # keys of the mask dictionary; empty: no target
    object_id: int | None = None  # an index in the video's annotation PNGs


@dataclass(frozen=True)
class SplitVideo:
    name: str
    folder: Path
    frames: tuple[str, ...]
    expressions: tuple[Expression, ...]

    def frame_path(self, frame: int) -> Path:
        return self.folder / f"{self.frames[frame]}.jpg"

    def frame_paths(self) -> list[Path]:
        return [self.frame_path(frame) for frame in range(len(self.frames))]

    def size(self) -> Size:
        from earmark.media.video import open_frames

        return open_frames([self.frame_path(0)], None).size


@dataclass(frozen=True)
class Split:
    folder: Path
    meta: Path
    videos: tuple[SplitVideo, ...]
    left_out: frozenset[str] = frozenset()  # videos of the split that were not picked

    @property
    def is_youtube_vos(self) -> bool:
        """It shares a layout with Ref-DAVIS, but keeps every fifth frame under its own number."""
        names = next((video.frames[:2] for video in self.videos if video.frames[1:]), ())
        numbers = [int(name) for name in names if name.isdecimal()]
        return self._has_shared_metadata and len(numbers) == 2 and numbers[1] - numbers[0] > 1

    @property
    def fps(self) -> float:
        """Frames have no rate of their own, so this is that of the layout's benchmark."""
        return DAVIS_FPS if self._has_shared_metadata and not self.is_youtube_vos else SAMPLED_FPS

    @property
    def _has_shared_metadata(self) -> bool:
        return self.meta.parent.parent.name == "meta_expressions"

    def queries(self) -> Iterator[tuple[SplitVideo, Expression]]:
        return ((video, expression) for video in self.videos for expression in video.expressions)

    def only(self, names: Iterable[str]) -> Self:
        """The same split with just those of its videos that are named."""
        wanted = set(names)
        left_out = self.left_out | {video.name for video in self.videos} - wanted
        videos = tuple(video for video in self.videos if video.name in wanted)
        return replace(self, videos=videos, left_out=left_out)


class _Expression(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    exp: str | None = None
    kind: str | None = None
    anno_id: list[int | str] | int | None = None
    obj_id: int | list[int | str] | None = None


class _Video(BaseModel):
    frames: list[str] = Field(min_length=1)
    expressions: dict[str, _Expression]


class _Meta(BaseModel):
    videos: dict[str, _Video]


def read_split(folder: Path, meta: Path | None = None) -> Split:
    """Reads the metadata alone. `meta` may be a path, or the name of a file in the split."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise InputError(f"the split {folder} is not a folder")
    meta = _find_meta(folder, meta)
    listed = _read_meta(meta)

    # Ref-YouTube-VOS lists its test videos among the validation ones, and ships no frames for them.
    test_meta = meta.parent.parent / "test" / META
    if meta.parts[-3:] == ("meta_expressions", "valid", META) and test_meta.is_file():
        for name in _read_meta(test_meta):
            listed.pop(name, None)

    videos = [_video(name, entry, folder, meta) for name, entry in listed.items()]
    if not any(video.expressions for video in videos):
        raise InputError(f"{meta} lists no expressions")
    return Split(folder, meta, tuple(video for video in videos if video.expressions))


def pick_videos(splits: list[Split], listing: Path | None) -> list[Split]:
    """The splits cut down to the videos in a text file, which has one name a line."""
    if listing is None:
        return splits
    try:
        lines = _read(listing).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{listing} is not UTF-8 text; save it as UTF-8") from None
    names = [line.strip() for line in lines if line.strip()]
    if not names:
        raise InputError(f"{listing} names no video; give one name a line")
    known = {video.name for split in splits for video in split.videos}
    for name in names:
        if name not in known:
            raise InputError(f"{listing} names {name[:80]!r}, which is not a video of the split")
    return [split.only(names) for split in splits]


def check_name(name: str, where: object) -> str:
    """Names become parts of paths, so each must be one plain part."""
    plain = name.isprintable() and Path(name).name == name and "\\" not in name
    if not plain or not name or name.startswith(".") or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"{where}: {name[:80]!r} cannot be the name of a file or folder")
    return name


def _find_meta(folder: Path, given: Path | None) -> Path:
    if given is not None:
        return (folder / given if (folder / given).is_file() else given).absolute()
    for usual in (folder / META, folder.parent / "meta_expressions" / folder.name / META):
        if usual.is_file():
            return usual
    others = sorted(folder.glob("meta_expressions*.json"))
    if len(others) > 1:
        names = " or ".join(path.name for path in others)
        raise InputError(f"{folder} has several metadata files; choose with --meta {names}")
    if not others:
        raise InputError(f"{folder} has no {META}; name the metadata with --meta")
    return others[0]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_LIST_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_LIST_BYTES >> 20} MiB")
    return data


def _read_meta(path: Path) -> dict[str, _Video]:
    try:
        return _Meta.model_validate(json.loads(_read(path))).videos
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:5])) or "the top level"
        problem = "should be an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{path}, at {where!r}: {problem}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def _video(name: str, entry: _Video, folder: Path, meta: Path) -> SplitVideo:
    for part in (name, *entry.frames, *entry.expressions):
        check_name(part, meta)
    if len(set(entry.frames)) < len(entry.frames):
        raise InputError(f"{meta} lists a frame of {name!r} twice")
    expressions = tuple(_expression(*item) for item in entry.expressions.items())
    return SplitVideo(name, folder / "JPEGImages" / name, tuple(entry.frames), expressions)


def _expression(id: str, entry: _Expression) -> Expression:
    # A bare -1 is how MeViS's loader says "labels not loaded", whereas [-1] says "no target".
    if entry.anno_id is None or entry.anno_id == -1:
        object_id = entry.obj_id if isinstance(entry.obj_id, int) and entry.obj_id > 0 else None
        return Expression(id, entry.exp, entry.kind, object_id=object_id)
    ids = entry.anno_id if isinstance(entry.anno_id, list) else [entry.anno_id]
    return Expression(id, entry.exp, entry.kind, tuple(str(i) for i in ids if str(i) != "-1"))
