"""Answers a whole split, and picks up where an earlier run into the same folder stopped."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earmark import __version__
from earmark.challenge.cluster import Cluster, ray_workers
from earmark.challenge.jobs import VideoJob, plan
from earmark.challenge.run_folder import FORMAT, Manifest, Record, RunFolder
from earmark.challenge.split import Split
from earmark.challenge.worker import MakeEngine, Worker, Workers
from earmark.errors import InputError
from earmark.media.stills import DEFAULT_FPS, FPS_LIMITS
from earmark.protocols import Event, Progress

AUDIO = "audio/{video}/{expression}.wav"


@dataclass(frozen=True)
class RunReport:
    """Queries are named "video/expression"."""

    answered: int
    reused: int  # how many of those an earlier run had finished
    no_target: int
    failures: dict[str, str]  # these have no masks
    setbacks: dict[str, str]  # these were answered without a candidate or score that failed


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
    fps = DEFAULT_FPS if fps is None else fps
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
        with _workers(make_worker, cluster) as workers:
            setup = workers.setup()
            manifest.engine, manifest.scored_by = f"{__version__} {setup.identity}", setup.scored_by
            _clear_stale(folder, manifest, jobs, split.left_out, cache)
            pending = [job for job in jobs if job.queries and not _is_finished(folder, job)]
            reused = sum(len(job.queries) for job in jobs) - sum(len(j.queries) for j in pending)

            for stage in (*setup.stages, None):
                name, total, ended = stage or "answering", len(pending), []
                progress(Event(name, 0, total))
                for job in workers.work_through(pending, stage):
                    note_failures(job)
                    if not job.queries:
                        folder.clear(job.video.name)
                    ended.append(job)
                    progress(Event(f"{name}: {len(ended)} of {total} videos", len(ended), total))
                pending = [job for job in ended if job.queries]
        folder.write_failures(failures)
        return _report(folder, split, reused, failures)


@contextmanager
def _workers(make_worker: Callable[[], Worker], cluster: Cluster | None) -> Iterator[Workers]:
    if cluster is None:
        yield make_worker()
    else:
        with ray_workers(make_worker, cluster) as workers:
            yield workers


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
    for video in split.videos:
        if (record := folder.record(video.name)) is not None:
            present += [answer.present for answer in record.answers.values()]
            setbacks |= {f"{video.name}/{id}": why for id, why in _setbacks(record).items()}
    return RunReport(len(present), reused, present.count(False), failures, setbacks)
