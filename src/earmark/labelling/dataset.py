"""Gathers the clips into one dataset, a clip at a time, so that memory stays flat."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from operator import methodcaller
from pathlib import Path
from typing import TypeAlias

from earmark.errors import InputError
from earmark.exports import ExportJob, yolo
from earmark.exports.dataset import Dataset
from earmark.exports.folder import OutputFolder
from earmark.exports.labels import coco_entries, coco_header
from earmark.labelling.classes import assign
from earmark.labelling.project import Project
from earmark.labelling.review import REVIEW, review_page
from earmark.protocols import Event, Progress
from earmark.result import Folder, Result

SPLITS = ("train", "val")

Clips: TypeAlias = Iterable[tuple[str, Dataset]]  # each with its split
Classes: TypeAlias = dict[str, int]  # it grows as the clips are read


def check_formats(formats: Sequence[str]) -> None:
    if not formats or not _WRITERS.keys() >= set(formats):
        raise InputError(
            f"a dataset can be {' or '.join(_WRITERS)}; export others from a folder in clips/"
        )


def export(folder: Folder, formats: Sequence[str], progress: Progress | None = None) -> list[Path]:
    """Write the dataset and the review page from the clips as they are now, corrections and all."""
    check_formats(formats)
    project, paths = Project.load(Path(folder)), []
    for name in dict.fromkeys(formats):
        own = f"exports/{name}/"
        with OutputFolder(folder).writing(methodcaller("startswith", own)) as scratch:
            manifest = project.manifest()
            classes = {each: id for id, each in enumerate(manifest.classes, 1)}
            clips = _clips(project, classes, manifest.every, name, progress)
            _WRITERS[name](clips, classes, scratch / own)
        paths.append(Path(folder, own))
    project.write(REVIEW, review_page(project))
    return [*paths, Path(folder, REVIEW)]


def _clips(
    project: Project, classes: Classes, every: int, name: str, progress: Progress | None
) -> Iterator[tuple[str, Dataset]]:
    entries, track_ids = list(project.finished()), count(1)
    for done, entry in enumerate(entries):
        if progress:
            progress(Event(f"writing {name}", done, len(entries)))
        result = Result.load(project.folder_of(entry.name))
        job = ExportJob(assign(result.findings)[0], result.footage, name=name)
        for target in job.targets:  # a person may have added a class in the studio
            classes.setdefault(target.label, len(classes) + 1)
        objects = {next(track_ids): t for t in job.targets}
        yield entry.split, Dataset(job, objects, classes, every, f"{entry.name}_")


def _write_coco(clips: Clips, classes: Classes, folder: Path) -> None:
    image_ids, annotation_ids = count(1), count(1)
    (folder / "annotations").mkdir(parents=True)
    with ExitStack() as stack:
        spools = {
            (split, part): stack.enter_context(tempfile.TemporaryFile(dir=folder))
            for split in SPLITS
            for part in ("images", "annotations")
        }
        for split, data in clips:
            entries = coco_entries(data, image_ids, annotation_ids)
            for part, items in zip(("images", "annotations"), entries, strict=True):
                spool = spools[split, part]
                if items:
                    spool.write(b"," * bool(spool.tell()) + json.dumps(items)[1:-1].encode())
            data.write_images(folder / "images" / split)
        for split in SPLITS:
            with (folder / f"annotations/instances_{split}.json").open("wb") as file:
                file.write(json.dumps(coco_header(classes))[:-1].encode())
                for part in ("images", "annotations"):
                    file.write(f', "{part}": ['.encode())
                    spools[split, part].seek(0)
                    shutil.copyfileobj(spools[split, part], file)
                    file.write(b"]")
                file.write(b"}\n")


def _write_yolo(clips: Clips, classes: Classes, folder: Path) -> None:
    folder.mkdir(parents=True)
    joined, splits = 0, set()
    for split, data in clips:
        joined += yolo.write_polygons(data, folder / "labels" / split)
        data.write_images(folder / "images" / split)
        splits.add(split)
    val = "val" if "val" in splits else "train"  # trainers insist on one
    yolo.write_settings(folder, classes, "images/train", f"images/{val}")
    yolo.note_joined(joined)


_WRITERS: dict[str, Callable[[Clips, Classes, Path], None]] = {
    "coco": _write_coco,
    "yolo": _write_yolo,
}
