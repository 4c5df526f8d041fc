"""Answers every class in every file, and picks up where an earlier run stopped."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from earmark.api import Earmark
from earmark.cache.keys import key_of
from earmark.cache.store import FolderStore
from earmark.cluster import Cluster, MakeEngine, Setup, cause_of, start_workers, work_all
from earmark.config import load_settings
from earmark.errors import InputError, SetupError
from earmark.exports.folder import HIDDEN, RESULT, OutputFolder
from earmark.exports.record import checksum_in, load
from earmark.files import write_whole
from earmark.labelling import dataset
from earmark.labelling.inputs import find_files, read_classes, validation_clips
from earmark.labelling.project import MANIFEST, Entry, Manifest, Project, is_project
from earmark.labelling.review import REVIEW
from earmark.media.video import Video, open_video
from earmark.protocols import Progress
from earmark.result import Folder, Result

STAGES_BYTES = 5e9


@dataclass(frozen=True)
class Labelled:
    paths: list[Path]  # the datasets, and the review page
    clips: int
    reused: int  # how many of those an earlier run had finished
    failures: dict[str, str]  # by file


def label(
    inputs: Folder | Iterable[Folder],
    classes: Iterable[str] | Mapping[str, str],
    out: Folder,
    exports: Sequence[str] = ("coco",),
    *,
    every: int = 1,
    val: float = 0.2,
    workers: int | None = None,
    ray: str | None = None,
    gpus_per_worker: float | None = None,
    progress: Progress | None = None,
    make_engine: MakeEngine | None = None,
    **settings: Any,
) -> Labelled:
    """One dataset from videos, pictures and folders of them. `settings` are those of `Earmark`."""
    sentences, chosen = read_classes(classes), load_settings(**settings)
    dataset.check_formats(exports)
    if not (isinstance(every, int) and every >= 1 and 0 <= val < 1):
        raise InputError("--every must be 1 or more, and --val a share from 0 to under 1")
    project = Project(Path(out).absolute())
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    files = find_files([Path(each) for each in given], project.folder)
    make_worker = partial(_Worker, project, make_engine or partial(Earmark, settings=chosen))
    cluster = Cluster.asked(ray, workers, gpus_per_worker, chosen.device)

    def write_manifest(failures: Mapping[str, str | None]) -> None:
        held_out = validation_clips({n: p for n, p in files.items() if not failures.get(n)}, val)
        clips = [
            Entry(
                name=n,
                source=str(p),
                split="val" if n in held_out else "train",
                failure=failures.get(n),
            )
            for n, p in files.items()
        ]
        manifest = Manifest(classes=sentences, every=every, clips=clips)
        project.write(MANIFEST, json.dumps(manifest.model_dump(), indent=2))

    with _claimed(project):
        write_manifest({})
        with start_workers(make_worker, cluster) as started:
            identity = started.setup().identity
            jobs = [_Job(name, path, sentences, identity) for name, path in files.items()]
            pending = [job for job in jobs if not job.is_done(project)]
            ended = work_all(started, pending, progress or (lambda event: None))
            failures = {job.name: job.failure for job in ended if job.failure}
        write_manifest(failures)
        if len(failures) == len(files):
            raise InputError(f"no file could be labelled: {next(iter(failures.values()))}")
        paths = dataset.export(out, exports, progress)
    by_file = {str(files[name]): cause for name, cause in failures.items()}
    return Labelled(paths, len(files) - len(failures), len(jobs) - len(pending), by_file)


def _claimed(project: Project) -> Any:
    """Holds the folder for one run."""
    folder = project.folder
    if (folder / RESULT).exists():
        raise InputError(f"{folder} holds one video's result; choose another output folder")
    if is_project(folder):
        project.manifest()
    OutputFolder(folder).check([MANIFEST, REVIEW], lambda name: name in (MANIFEST, REVIEW))
    (folder / HIDDEN).mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / HIDDEN / "label.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}") from None


@dataclass(frozen=True)
class _Job:
    name: str
    path: Path
    sentences: Mapping[str, str]  # by class
    engine: str
    failure: str | None = None

    @property
    def cost(self) -> int:
        return 0 if self.failure else 1 + self._stamp[0]

    def failed(self, cause: str) -> Self:
        return replace(self, failure=cause)

    def is_done(self, project: Project) -> bool:
        receipt = self._receipt(project)
        is_there = receipt.exists() and (project.folder_of(self.name) / RESULT).exists()
        return is_there and receipt.read_text() == self._key

    def note_done(self, project: Project) -> None:
        write_whole(self._receipt(project), self._key.encode())

    def _receipt(self, project: Project) -> Path:
        return project.folder_of(self.name) / HIDDEN / "labelled"

    @property
    def _key(self) -> str:
        return key_of(self._stamp, dict(self.sentences), self.engine)

    @property
    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat() if self.path.exists() else None
        return (status.st_size, status.st_mtime_ns) if status else (0, 0)


class _Worker:
    def __init__(self, project: Project, make_engine: MakeEngine) -> None:
        if not is_project(project.folder):
            raise SetupError(
                f"a worker cannot see {project.folder}; every node must share that path"
            )
        self._project = project
        self._engine = make_engine(
            store=FolderStore(project.folder / HIDDEN / "stages", STAGES_BYTES)
        )

    def setup(self) -> Setup:
        return Setup.of(self._engine)

    def work(self, job: _Job, stage: str | None) -> _Job:
        try:
            video = open_video(job.path)
            if stage is not None:
                self._engine.prepare(video, job.sentences.values(), stage)
                return job
            found = self._engine.segment(video, job.sentences.values())
            with OutputFolder(folder := self._project.folder_of(job.name)).locked():
                _with_corrections(found, list(job.sentences), folder, video).save(folder)
                job.note_done(self._project)
        except Exception as error:
            return job.failed(cause_of(error))
        return job


def _with_corrections(found: Result, names: Sequence[str], folder: Path, video: Video) -> Result:
    """What a person did to the clip is kept, in place of a new answer for the same class."""
    before = load(folder).answers if (folder / RESULT).exists() else ()
    kept = [answer for answer in before if answer.is_by_hand]
    if kept and checksum_in(folder) != video.content_digest:
        raise InputError(f"it has changed since it was corrected; to start afresh, delete {folder}")
    fresh = (replace(answer, name=name) for answer, name in zip(found.answers, names, strict=True))
    corrected = {answer.name for answer in kept if answer.reasons.understood}
    answers = [*(answer for answer in fresh if answer.name not in corrected), *kept]
    numbered = tuple(replace(answer, id=id) for id, answer in enumerate(answers))
    return replace(found, findings=replace(found.findings, answers=numbered))
