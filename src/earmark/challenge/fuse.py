"""Stage 3 alone, over the predictions of any systems."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from earmark.challenge.predictions import (
    BadMasks,
    Predictions,
    QueryName,
    mask_name,
    open_predictions,
)
from earmark.core import rle
from earmark.core.agreement import agreement, choose
from earmark.core.rle import Size
from earmark.core.track import Instance, Track
from earmark.errors import InputError
from earmark.media.masks import mask_png
from earmark.protocols import Event, Progress

FORMAT = 1
RECORD = ".fused.jsonl"  # a line of sources, then a line for each query


@dataclass
class Tally:
    source: str
    voted: int = 0  # a source has no vote on a query that it lacks altogether
    chosen: int = 0


@dataclass(frozen=True)
class _Vote:
    track: Track
    files: list[bytes | None]  # each frame's PNG, where it can be copied as it is


def fuse(
    sources: Sequence[Path], out: Path, progress: Progress = lambda event: None
) -> list[Tally]:
    """Give each query the whole track that the others agree with most; ties go to the first."""
    if len(sources) < 2:
        raise InputError("fusing needs two or more folders or zips of masks")
    out = out.resolve()
    _check_output(out, sources)
    tallies = [Tally(str(source)) for source in sources]
    with ExitStack() as stack:
        systems = [stack.enter_context(open_predictions(source)) for source in sources]
        queries = sorted({query for system in systems for query in system.queries()})
        _check_frames(systems, queries)
        scratch = stack.enter_context(_whole_folder(out))
        record = stack.enter_context((scratch / RECORD).open("w", encoding="utf-8"))
        print(json.dumps({"format": FORMAT, "sources": [t.source for t in tallies]}), file=record)

        for done, query in enumerate(queries):
            progress(Event("fusing", done, len(queries)))
            voters = [place for place, system in enumerate(systems) if system.frames(query)]
            frames = systems[voters[0]].frames(query)
            votes: list[_Vote] = []
            for place in voters:
                votes.append(_read(systems[place], query, votes[0].track.size if votes else None))
                tallies[place].voted += 1
            scores = agreement([vote.track for vote in votes])
            best = choose(scores)
            tallies[voters[best]].chosen += 1
            _write(scratch, query, frames, votes[best])
            line = {"query": query, "chosen": voters[best], "voters": voters, "agreement": scores}
            print(json.dumps(line | {"frames": frames}), file=record)
    return tallies


def _check_frames(systems: Sequence[Predictions], queries: Sequence[QueryName]) -> None:
    """A source may lack a whole query, but a track with a hole in it is a broken file."""
    problems: list[list[str]] = [[] for _ in systems]
    for query in queries:
        listed = [system.frames(query) for system in systems]
        frames = sorted(set().union(*listed))
        for system, own, found in zip(systems, listed, problems, strict=True):
            if own and own != frames:
                found += system.missing(query, frames)
    for system, found in zip(systems, problems, strict=True):
        if found:
            raise BadMasks(system.path, found)


def _read(system: Predictions, query: QueryName, size: Size | None) -> _Vote:
    masks, files = {}, []
    for frame, name in enumerate(system.frames(query)):
        try:
            mask = system.read(query, name, size)
        except InputError as error:
            raise BadMasks(system.path, [str(error)]) from None
        size = mask.size
        masks[frame] = rle.encode(mask.pixels)
        files.append(mask.data if mask.is_standard else None)
    assert size is not None
    return _Vote(Track(size, len(files), (Instance(masks),), merged=True), files)


def _write(folder: Path, query: QueryName, frames: Sequence[str], vote: _Vote) -> None:
    folder.joinpath(*query).mkdir(parents=True)
    for frame, (name, data) in enumerate(zip(frames, vote.files, strict=True)):
        png = data or mask_png(vote.track.rle(frame), vote.track.size)
        (folder / mask_name(query, name)).write_bytes(png)


def _check_output(out: Path, sources: Sequence[Path]) -> None:
    if out.is_file() or out.suffix == ".zip":
        raise InputError(f"{out} should be a folder; `earmark package` makes a zip of it")
    for source in map(Path.resolve, sources):
        if out.is_relative_to(source) or source.is_relative_to(out):
            raise InputError(f"{out} overlaps the source {source}; write somewhere else")
    _check_all_ours(out)


def _check_all_ours(out: Path) -> None:
    """The folder is replaced whole, so it may hold only what an earlier fusion wrote."""
    ours = {out: hash(frozenset([RECORD]))} if (out / RECORD).is_file() else {}
    if ours:
        try:
            with (out / RECORD).open(encoding="utf-8") as record:
                if (version := json.loads(record.readline())["format"]) > FORMAT:
                    raise InputError(f"{out} has format {version}; upgrade earmark")
                for line in map(json.loads, record):
                    names = frozenset(f"{frame}.png" for frame in line["frames"])
                    ours[out.joinpath(*line["query"])] = hash(names)
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{out / RECORD} is damaged; write to a new folder") from None
    for folder, _, files in os.walk(out):
        if files and ours.get(Path(folder)) != hash(frozenset(files)):
            raise InputError(
                f"{folder} holds files that `earmark fuse` did not leave there; "
                "write to a new folder"
            )


@contextmanager
def _whole_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of `path` if the block ends without an error."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    (scratch / "new").mkdir(parents=True)
    try:
        yield scratch / "new"
        if path.exists():
            _check_all_ours(path)  # again: fusing takes minutes
            path.rename(scratch / "old")
        (scratch / "new").rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
