"""Turns a split into one job for each video, and finds what is missing before any model loads."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from earmark.challenge.split import Split, SplitVideo
from earmark.errors import InputError

_FIELD = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class VideoJob:
    video: SplitVideo
    queries: Mapping[str, str | Path]  # by expression id: a sentence, or a recording
    failures: Mapping[str, str]  # the video's other queries, and what is wrong with each
    inputs: str  # changes whenever a frame or a query does
    fps: float | None

    @property
    def name(self) -> str:
        return self.video.name

    @property
    def cost(self) -> int:
        return len(self.video.frames) * len(self.queries)

    def failed(self, cause: str) -> Self:
        return self.without(dict.fromkeys(self.queries, cause))

    def without(self, causes: Mapping[str, str]) -> Self:
        queries = {id: query for id, query in self.queries.items() if id not in causes}
        return replace(self, queries=queries, failures={**self.failures, **causes})


def plan(split: Split, audio: str | None, fps: float | None) -> list[VideoJob]:
    """`audio` is the template of the recordings' paths, or None to read the sentences."""
    if audio is not None:
        fields = set(_FIELD.findall(audio))
        if "expression" not in fields or not fields <= {"video", "expression"}:
            raise InputError(
                f"the audio template {audio!r} needs {{expression}}, "
                "and may have no other field but {video}"
            )
        if "video" not in fields:
            ids = [expression.id for _, expression in split.queries()]
            if len(set(ids)) < len(ids):
                raise InputError("videos share expression ids, so the audio template needs {video}")
    jobs = [_job(split, video, audio, fps) for video in split.videos]
    if not any(job.queries for job in jobs):
        raise InputError(f"no query can be answered: {next(iter(jobs[0].failures.values()))}")
    return jobs


def _job(split: Split, video: SplitVideo, audio: str | None, fps: float | None) -> VideoJob:
    frames = video.frame_paths()
    if missing := [path for path in frames if not path.is_file()]:
        problem = f"{missing[0]} is missing ({len(missing)} of {len(frames)} frames are)"
        return VideoJob(video, {}, {e.id: problem for e in video.expressions}, "", fps)

    queries: dict[str, str | Path] = {}
    failures = {}
    for expression in video.expressions:
        if audio is None and expression.text:
            queries[expression.id] = expression.text
        elif audio is None:
            failures[expression.id] = "it has no `exp`, which --text reads"
        elif (clip := split.folder / _fill(audio, video.name, expression.id)).is_file():
            queries[expression.id] = clip
        else:
            failures[expression.id] = f"{clip} is missing; see --audio and --text"

    asked = [(id, q if isinstance(q, str) else _stamp(q)) for id, q in queries.items()]
    inputs = hashlib.sha256(repr((asked, [_stamp(path) for path in frames])).encode())
    return VideoJob(video, queries, failures, inputs.hexdigest(), fps)


def _fill(template: str, video: str, expression: str) -> str:
    return _FIELD.sub(lambda field: video if field[1] == "video" else expression, template)


def _stamp(path: Path) -> tuple[str, int, int, int]:
    """Cheaper than reading the file. A false alarm costs little: stages are keyed by content."""
    status = path.stat()
    return path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns
