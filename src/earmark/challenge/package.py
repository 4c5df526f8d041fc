"""Writes a submission, with every name, count and size checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from earmark.challenge import archive
from earmark.challenge.output import check_replaceable
from earmark.challenge.predictions import (
    BadMasks,
    Predictions,
    QueryName,
    mask_name,
    open_predictions,
    standard_bytes,
)
from earmark.challenge.split import Split
from earmark.core.rle import Size
from earmark.errors import EarmarkError, InputError
from earmark.files import whole_file
from earmark.protocols import Event, Progress


@dataclass(frozen=True)
class Expected:
    """What a submission must hold for one query."""

    query: QueryName
    frames: Callable[[], Sequence[str]]  # on demand, because a sample lists them for every query
    size: Callable[[], Size]


@dataclass(frozen=True)
class Packaged:
    queries: int
    masks: int
    converted: int  # masks that had to be rewritten as 8-bit grey of 0 and 255


def package(
    masks: Path, against: Split | Path, out: Path, progress: Progress = lambda event: None
) -> Packaged:
    """`against` is the split, or a sample submission."""
    check_replaceable(out, archive.COMMENT)
    with open_predictions(masks) as predictions:
        if isinstance(against, Split):
            prefix = "Annotations/" if against.is_youtube_vos else ""
            return _write(predictions, _expected_by_split(against), prefix, out, progress)
        with open_predictions(against) as sample:
            return _write(predictions, _expected_by_sample(sample), sample.prefix, out, progress)


def _expected_by_split(split: Split) -> list[Expected]:
    sizes = {video.name: cache(video.size) for video in split.videos}
    return [
        Expected((video.name, expression.id), partial(tuple, video.frames), sizes[video.name])
        for video, expression in split.queries()
    ]


def _expected_by_sample(sample: Predictions) -> list[Expected]:
    def size(query: QueryName) -> Size:
        try:
            return sample.read(query, sample.frames(query)[0]).size
        except InputError as error:
            raise BadMasks(sample.path, [str(error)]) from None

    return [Expected(q, partial(sample.frames, q), partial(size, q)) for q in sample.queries()]


def _write(
    predictions: Predictions, expected: list[Expected], prefix: str, out: Path, progress: Progress
) -> Packaged:
    if problems := _name_problems(predictions, expected):
        raise BadMasks(predictions.path, problems)
    written = converted = 0

    def entries() -> Iterator[tuple[str, bytes]]:
        nonlocal written, converted
        for done, wanted in enumerate(expected):
            progress(Event("packaging", done, len(expected)))
            size = wanted.size()
            for frame in wanted.frames():
                try:
                    mask = predictions.read(wanted.query, frame, size)
                except InputError as error:
                    problems.append(str(error))
                    continue
                written += 1
                converted += not mask.is_standard
                yield prefix + mask_name(wanted.query, frame), standard_bytes(mask)
        if problems:
            raise BadMasks(predictions.path, problems)

    with whole_file(out) as scratch:
        archive.write_zip(scratch, entries())
        with open_predictions(scratch) as read_back:
            if problems := _name_problems(read_back, expected):
                raise EarmarkError(f"the archive did not read back whole: {problems[0]}")
    return Packaged(len(expected), written, converted)


def _name_problems(predictions: Predictions, expected: list[Expected]) -> list[str]:
    problems = []
    for wanted in expected:
        frames = wanted.frames()
        problems += predictions.missing(wanted.query, frames)
        extra = sorted(set(predictions.frames(wanted.query)).difference(frames))
        problems += [f"{mask_name(wanted.query, frame)} is not expected" for frame in extra]
    unknown = sorted(set(predictions.queries()).difference(wanted.query for wanted in expected))
    return problems + [f"{'/'.join(query)} is not expected" for query in unknown]
