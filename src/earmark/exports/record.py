"""Between `Findings` and the files that hold them."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from earmark.core.answer import Answer, Candidate, Edit, Findings
from earmark.core.track import Instance, Track
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError
from earmark.exports import schema
from earmark.exports.folder import RESULT, OutputFolder
from earmark.media.limits import check_frame_size
from earmark.media.opening import open_file
from earmark.media.video import Video, VideoSource, reopen

TRACKS = "tracks.json"

Saved = TypeVar("Saved", bound=BaseModel)


def write_record(findings: Findings, sha256: str | None, folder: Path) -> None:
    info, numbering = findings.video, _Numbering()
    video = schema.SavedVideo(
        source=info.source,
        sha256=sha256,
        width=info.size[1],
        height=info.size[0],
        frames=len(info.names),
        fps=info.fps,
        start=info.start,
        end=info.end,
    )
    queries = [_saved_query(answer, info, numbering) for answer in findings.answers]
    result = schema.SavedResult(format=schema.FORMAT, video=video, queries=queries)
    tracks = schema.SavedTracks(
        format=schema.FORMAT,
        names=info.names,
        times=info.times,
        tracks=numbering.tracks,
        instances=numbering.instances,
    )
    write_json(folder / TRACKS, tracks.model_dump())
    listed_apart = {"queries": {"__all__": {"reasons": {"candidates", "objects", "spared"}}}}
    write_json(folder / RESULT, result.model_dump(exclude=listed_apart, warnings=False), 2)


def write_json(path: Path, data: object, indent: int | None = None) -> None:
    # A file name that is not valid Unicode comes out as a JSON escape, and so survives.
    text = json.dumps(data, indent=indent, ensure_ascii=False, default=_plain)
    path.write_bytes(text.encode(errors="backslashreplace") + b"\n")


def load(folder: str | os.PathLike[str]) -> Findings:
    """Read a saved result whole: rejected matches, candidates and edits too."""
    folder = result_folder(folder)
    OutputFolder(folder).finish()
    result = _read(folder / RESULT, schema.SavedResult)
    saved = _read(folder / TRACKS, schema.SavedTracks)
    video = result.video
    size = video.height, video.width
    check_frame_size(size, f"the video in {folder / RESULT}")
    instances = tuple(Instance(each.masks, each.confidence) for each in saved.instances)
    try:
        if video.frames != len(saved.names):
            raise ValueError("they differ in the number of frames")
        Track(size, video.frames, instances).check_masks()
        tracks = [
            Track(size, video.frames, tuple(instances[i] for i in track.instances), track.merged)
            for track in saved.tracks
        ]
        answers = tuple(_answer(query, tracks) for query in result.queries)
    except (ValueError, IndexError) as error:
        cause = "a track or an instance is missing" if isinstance(error, IndexError) else error
        raise InputError(f"{folder / TRACKS} does not fit {RESULT}: {cause}") from None
    info = VideoInfo(
        video.source, size, video.fps, saved.names, saved.times, video.start, video.end
    )
    return Findings(info, answers)


def reopen_source(
    folder: str | os.PathLike[str], info: VideoInfo, moved: VideoSource | None = None
) -> Video:
    """The video behind the result in `folder`. Masks on other footage would hide nothing."""
    return reopen(info, moved, checksum_in(folder))


def checksum_in(folder: str | os.PathLike[str]) -> str | None:
    return _read(result_folder(folder) / RESULT, schema.SavedResult).video.sha256


class _Numbering:
    """Numbers tracks and instances, so that one which several answers share is stored once."""

    def __init__(self) -> None:
        self.tracks: list[schema.SavedTrack] = []
        self.instances: list[schema.SavedInstance] = []
        self._numbers: dict[tuple[str, frozenset], int] = {}

    def add(self, track: Track) -> int:
        numbers = tuple(self._number(instance) for instance in track.instances)
        self.tracks.append(schema.SavedTrack(instances=numbers, merged=track.merged))
        return len(self.tracks) - 1

    def add_if_any(self, track: Track | None) -> int | None:
        return None if track is None else self.add(track)

    def _number(self, instance: Instance) -> int:
        key = instance.digest, frozenset(instance.confidence.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.instances)
            masks, confidence = dict(sorted(instance.masks.items())), dict(sorted(key[1]))
            self.instances.append(schema.SavedInstance(masks=masks, confidence=confidence))
        return self._numbers[key]


def _saved_query(answer: Answer, info: VideoInfo, numbering: _Numbering) -> schema.SavedQuery:
    return schema.SavedQuery(
        id=answer.id,
        text=answer.text,
        present=answer.present,
        probability=answer.probability,
        subject=answer.subject,
        name=answer.name,
        instances=[
            schema.InstanceSummary(id=number, on_screen=_timed(instance.appearances(), info))
            for number, instance in enumerate(answer.track.instances)
        ],
        holds=_timed(answer.holds, info),
        track=numbering.add(answer.match),
        reasons=answer.reasons,
        candidates=[
            schema.SavedCandidate(
                name=c.name, agreement=c.agreement, failure=c.failure, track=numbering.add(c.track)
            )
            for c in answer.reasons.candidates
        ],
        edits=[
            schema.SavedEdit(
                description=edit.description,
                present_before=edit.present_before,
                track_before=numbering.add(edit.match_before),
                spared=numbering.add_if_any(edit.spared),
            )
            for edit in answer.edits
        ],
        objects=numbering.add_if_any(answer.reasons.objects),
        spared=numbering.add_if_any(answer.reasons.spared),
    )


def _timed(stretches: list[tuple[int, int]], info: VideoInfo) -> list[schema.Appearance]:
    return [
        schema.Appearance(
            first_frame=first,
            last_frame=last,
            first_time=round(info.times[first], 6),
            last_time=round(info.times[last], 6),
        )
        for first, last in stretches
    ]


def _answer(query: schema.SavedQuery, tracks: list[Track]) -> Answer:
    candidates = tuple(
        Candidate(c.name, tracks[c.track], c.agreement, c.failure) for c in query.candidates
    )

    def track(number: int | None) -> Track | None:
        return None if number is None else tracks[number]

    objects, spared = track(query.objects), track(query.spared)
    return Answer(
        query.id,
        query.text,
        query.subject,
        query.present,
        query.probability,
        tracks[query.track],
        replace(query.reasons, candidates=candidates, objects=objects, spared=spared),
        tuple(
            Edit(e.description, tracks[e.track_before], e.present_before, track(e.spared))
            for e in query.edits
        ),
        query.name,
    )


def result_folder(path: str | os.PathLike[str]) -> Path:
    return Path(path).parent if Path(path).name == RESULT else Path(path)


def _read(path: Path, model: type[Saved]) -> Saved:
    with open_file(path) as file:
        try:
            data = json.load(file)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, int | float) or version < 1:
        raise InputError(f'{path} is not an earmark result: its "format" is not a number')
    if version > schema.FORMAT:
        raise InputError(
            f"{path} has format {version}, which is newer than {schema.FORMAT}; upgrade earmark"
        )
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged at {place!r}: {first['msg']}") from None


def _plain(value: Any) -> object:
    return value.item()  # a NumPy scalar among a model's scores
