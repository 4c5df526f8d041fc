"""Answers a whole split, and picks up where an earlier run into the same folder stopped."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earmark.challenge.jobs import VideoJob, plan
from earmark.challenge.run_folder import FORMAT, Manifest, Record, RunFolder
from earmark.challenge.split import Split
from earmark.challenge.worker import Worker
from earmark.cluster import Cluster, MakeEngine, start_workers, work_all
from earmark.core.answer import Reasons
from earmark.errors import InputError
from earmark.media.stills import FPS_LIMITS
from earmark.protocols import Progress
from earmark.version import __version__

AUDIO = "audio/{video}/{expression}.wav"


@dataclass(frozen=True)
class RunReport:
    """Queries are named "video/expression"."""

    answered: int
    reused: int  # how many of those an earlier run had finished
    no_target: int
    failures: dict[str, str]  # these have no masks
    setbacks: dict[str, str]  # these were answered without a candidate or score that failed
    broken: dict[str, str]  # the candidates and scores that never once worked, with a cause


def run_split(
    split: Split,
    out: Path,
    make_engine: MakeEngine,
    *,
    audio: str | None = AUDIO,
    fps: float | None = None,
    cache: bool = True,
    cluster: Cluster | None = None,
    progress: Progress = lambda event: None,
    on_failure: Callable[[str, str], None] = lambda query, cause: None,
) -> RunReport:
    """With `audio=None` the sentences are read as text. `on_failure` hears of each at once."""
    fps = split.fps if fps is None else fps
    if not FPS_LIMITS[0] <= fps <= FPS_LIMITS[1]:
        raise InputError("--fps must be between {} and {}".format(*FPS_LIMITS))
    jobs = plan(split, audio, fps)
    failures: dict[str, str] = {}

    def note_failures(job: VideoJob) -> None:
        for id, cause in job.failures.items():
            if (query := f"{job.video.name}/{id}") not in failures:
                failures[query] = cause
                on_failure(query, cause)

    folder = RunFolder(out.resolve())
    manifest = Manifest(
        format=FORMAT, split=str(split.folder), meta=str(split.meta), audio=audio, fps=fps
    )
    make_worker = partial(Worker, folder, make_engine, None if cache else uuid.uuid4().hex)
    with folder.claim(manifest):
        for job in jobs:
            note_failures(job)
        with start_workers(make_worker, cluster) as workers:
            setup = workers.setup()
            manifest.engine, manifest.scored_by = f"{__version__} {setup.identity}", setup.scored_by
            _clear_stale(folder, manifest, jobs, split.left_out, cache)
            pending = [job for job in jobs if job.queries and not _is_finished(folder, job)]
            reused = sum(len(job.queries) for job in jobs) - sum(len(j.queries) for j in pending)

            for job in work_all(workers, pending, progress):
                note_failures(job)
                if not job.queries:
                    folder.clear(job.name)
        folder.write_failures(failures)
        return _report(folder, split, reused, failures)


def _clear_stale(
    folder: RunFolder,
    manifest: Manifest,
    jobs: list[VideoJob],
    left_out: frozenset[str],
    cache: bool,
) -> None:
    """Done before any work, so that a run cut short never leaves old masks among new ones."""
    same_settings = folder.manifest() == manifest
    inputs = {job.video.name: job.inputs for job in jobs}
    for video in folder.videos():
        if same_settings and video in left_out:
            continue
        record = folder.record(video) if same_settings and cache else None
        if record is None or record.inputs != inputs.get(video):
            folder.clear(video)
    folder.write_manifest(manifest)


def _is_finished(folder: RunFolder, job: VideoJob) -> bool:
    """Anything that failed last time, even one candidate, gets another try."""
    record = folder.record(job.video.name)
    if record is None or record.answers.keys() != job.queries.keys():
        return False
    return not _setbacks(record) and folder.has_masks(job.video.name, record)


def _setbacks(record: Record) -> dict[str, str]:
    """The candidates and scores that failed, for each query that was answered without them."""
    found = {}
    for id, answer in record.answers.items():
        causes = [f"{c.name}: {c.failure}" for c in answer.reasons.candidates if c.failure]
        causes += [note for note in answer.reasons.notes if " score failed: " in note]
        if causes:
            found[id] = "; ".join(causes)
    return found


def _report(folder: RunFolder, split: Split, reused: int, failures: dict[str, str]) -> RunReport:
    present: list[bool] = []
    setbacks: dict[str, str] = {}
    reasons: list[Reasons] = []
    for video in split.videos:
        if (record := folder.record(video.name)) is not None:
            present += [answer.present for answer in record.answers.values()]
            reasons += [answer.reasons for answer in record.answers.values()]
            setbacks |= {f"{video.name}/{id}": why for id, why in _setbacks(record).items()}
    counts = len(present), reused, present.count(False)
    return RunReport(*counts, failures, setbacks, broken_parts(reasons))


def broken_parts(answers: Sequence[Reasons]) -> dict[str, str]:
    """Without one of these the system is another one, and its score says nothing of this one."""
    failed = {c.name: c.failure for each in answers for c in each.candidates if c.failure}
    notes = (re.match(r"the (.+?) score failed: (.*)", n) for each in answers for n in each.notes)
    failed |= {note[1]: note[2] for note in notes if note}
    worked = {c.name for each in answers for c in each.candidates if not c.failure}
    worked |= {name for each in answers for name in each.scores}
    return {name: cause for name, cause in failed.items() if name not in worked}
