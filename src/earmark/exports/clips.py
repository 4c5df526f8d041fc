"""The moments at which each sentence holds: as videos, or as a timeline for an editor."""

import logging
from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from earmark.core.answer import Answer, Findings
from earmark.core.track import stretches
from earmark.errors import InputError
from earmark.exports.encode import H264, write_video
from earmark.exports.job import ExportJob, printable
from earmark.media.videofile import VideoFile
from earmark.protocols import Event

log = logging.getLogger(__name__)

ROOM_SECONDS = 0.5


def write_clips(job: ExportJob, folder: Path) -> None:
    folder.mkdir()
    cuts = _cuts(job)
    done, total = 0, sum(len(frames) for _, _, frames in cuts)

    def report(event: Event) -> None:
        if job.progress:
            job.progress(replace(event, done=done + event.done, total=total))

    for name, _, frames in cuts:
        video = job.footage.part(frames.start, frames.stop)
        part = replace(job, findings=Findings(video.info(), ()), video=video, progress=report)
        write_video(part, folder / f"{name}.mp4", H264, (image for _, image in part.frames()))
        done += len(frames)


def write_otio(job: ExportJob, path: Path) -> None:
    """The same cuts, one after another, pointing at the source."""
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange, from_timecode

    video, times, fps = (
        job.footage,
        (*job.info.times, job.info.times[-1] + 1 / job.info.fps),
        job.info.fps,
    )
    if job.info.source is None:
        raise InputError("otio points at the source, and this result was made from arrays")
    zero, kinds = RationalTime(0, fps), [otio.schema.TrackKind.Video]
    if isinstance(video, VideoFile):
        kinds += [otio.schema.TrackKind.Audio] * bool(video.sound_tracks)
        with suppress(ValueError):  # editors find a source's frames by its own timecode
            zero = from_timecode(video.timecode or "00:00:00:00", fps)

    def span(first: int, stop: int) -> TimeRange:
        start, end = (round((times[at] - times[0]) * fps) for at in (first, stop))
        return TimeRange(
            zero + RationalTime(video.skipped + start, fps), RationalTime(end - start, fps)
        )

    whole = TimeRange.range_from_start_end_time(zero, span(0, job.length).end_time_exclusive())
    timeline, cuts = otio.schema.Timeline(job.title), _cuts(job)
    for kind in kinds:
        timeline.tracks.append(track := otio.schema.Track(kind, kind=kind))
        for _, answer, frames in cuts:
            source = otio.schema.ExternalReference(Path(job.info.source).as_uri(), whole)
            name = printable(answer.name or answer.text)
            track.append(otio.schema.Clip(name, source, span(frames.start, frames.stop)))
    path.write_text(timeline.to_json_string(), "utf-8")


def _cuts(job: ExportJob) -> list[tuple[str, Answer, range]]:
    """Each clip's name, query and frames, in order of time. Room is left only within a shot."""
    room, found = round(ROOM_SECONDS * job.info.fps), []
    for answer in job.findings.answers:
        shots, wanted = (0, *answer.reasons.cuts, job.length), set[int]()
        for first, last in answer.holds:
            start = max(first - room, shots[bisect_right(shots, first) - 1])
            wanted.update(range(start, min(last + 1 + room, shots[bisect_right(shots, last)])))
        for number, (first, last) in enumerate(stretches(wanted)):
            found.append((f"{answer.id}-{number:03}", answer, range(first, last + 1)))
    if not found:
        log.warning("%s: no sentence holds at any time, so there are no cuts", job.name)
    return sorted(found, key=lambda cut: cut[2].start)
