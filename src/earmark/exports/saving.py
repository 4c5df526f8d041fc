"""Writing a result and its exports into a folder."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event as Flag
from typing import Any

from earmark.core.answer import Answer
from earmark.core.track import Track
from earmark.errors import Cancelled, EarmarkError, InputError
from earmark.exports import catalogue, viewing
from earmark.exports.coverage import NothingToBlur
from earmark.exports.folder import HIDDEN, RESULT, OutputFolder
from earmark.exports.job import ExportJob
from earmark.exports.options import Options
from earmark.exports.record import (
    TRACKS,
    checksum_in,
    load,
    reopen_source,
    result_folder,
    write_record,
)
from earmark.media.masks import write_mask
from earmark.pace import Pace

Folder = str | os.PathLike[str]


def check_output(
    folder: Folder,
    exports: Sequence[str] = (),
    source: Folder | None = None,
    options: Options | None = None,
) -> None:
    """Refuse now, before any model loads, what `save` would refuse at the end."""
    catalogue.check(exports, options := options or Options())
    names = [RESULT, TRACKS, "masks/0/00000.png"]
    names += [f"exports/{name}{catalogue.find(name).suffix}" for name in exports]
    files = [name for name in names if "." in name]  # a folder may be shared with the user
    OutputFolder(folder, _inputs([source], options)).check(files, _everything)


def save(
    job: ExportJob, folder: Folder, exports: Sequence[str] = (), preview: bool = False
) -> list[Path]:
    """Replace the result in `folder`, then add the exports. Returns what was written."""
    catalogue.check(exports, job.options)
    hides = [catalogue.find(name).hides for name in exports]
    findings, video, written = job.findings, job.video, ["masks", RESULT]
    with (output := _output(folder, job)).locked():
        # If the masks stay the same, an export that is asked for again stays until it is replaced.
        is_same = exports and _compared(job, folder) == "same"
        again = [_files_of(name) for name in exports if is_same]
        with output.writing(lambda path: not any(is_its(path) for is_its in again)) as scratch:
            if preview and video and not any(hides):
                _write_masks_beside(replace(job, name="preview"), scratch)
                written += [f"preview/{viewing.PREVIEW_VIDEO}", f"preview/{viewing.PREVIEW_SHEET}"]
            else:
                _write_masks(replace(job, name="masks"), scratch)
            sha256 = video.content_digest if video and findings.video.source else None
            write_record(findings, sha256, scratch)
        return [Path(folder, name) for name in written] + _export_all(job, exports, folder)


def export_saved(
    folder: Folder,
    names: Sequence[str],
    queries: Sequence[int] | None = None,
    moved: Folder | None = None,
    **fields: Any,
) -> list[Path]:
    """Export the result in `folder`, or some of its queries. `moved` is its video's new place.

    `fields` are those of an `ExportJob`.
    """
    if not names:
        raise InputError(f"name what to export: {', '.join(catalogue.EXPORTS)}")
    catalogue.check(names, fields.get("options") or Options())
    kinds = [catalogue.find(name) for name in names]
    folder = result_folder(folder)
    if not (folder / HIDDEN).exists():
        load(folder)  # to say what is wrong, before anything is made there
    with OutputFolder(folder).locked():
        findings = load(folder).only(queries)
        try:
            video = reopen_source(folder, findings.video, moved)
        except InputError:
            if moved or any(kind.needs_video for kind in kinds):
                raise
            video = None
        return _export_all(ExportJob(findings, video, **fields), names, folder)


def export(job: ExportJob, name: str, folder: Folder, queries: Sequence[int] | None = None) -> Path:
    """Write one export under `folder`/exports. A result there is first brought up to date."""
    catalogue.check([name], job.options)
    with _output(folder, job).locked():
        standing = _compared(job, folder)
        if standing == "another":
            raise InputError(
                f"{folder} holds another result; save this one there first, or export elsewhere"
            )
        if standing == "corrected":
            save(replace(job, options=Options()), folder)
        return _export(replace(job, findings=job.findings.only(queries)), name, folder)


def _export_all(job: ExportJob, names: Sequence[str], folder: Folder) -> list[Path]:
    """One that fails does not stop the others."""
    paths: list[Path] = []
    failures: dict[str, Exception] = {}
    for name in dict.fromkeys(names):
        try:
            paths.append(_export(job, name, folder))
        except Cancelled:
            raise
        except (EarmarkError, OSError) as failure:
            failures[name] = failure
    if len(failures) > 1 or (failures and paths):
        causes = [f"{name} failed: {failure}" for name, failure in failures.items()]
        done = [f"written: {', '.join(path.name for path in paths)}"] * bool(paths)
        are_input = all(isinstance(failure, InputError) for failure in failures.values())
        raise (InputError if are_input else EarmarkError)("; ".join(causes + done))
    if failures:
        raise next(iter(failures.values()))
    return paths


def _export(job: ExportJob, name: str, folder: Folder) -> Path:
    kind, output, is_its = catalogue.find(name), _output(folder, job), _files_of(name)
    pace = Pace(job.progress, [(f"writing {name}", 1), *[(f"checking {name}", 2)] * kind.hides])
    try:
        # A preview shows everything sharp, so none may lie beside a blur.
        with output.writing(
            lambda p: is_its(p) or (kind.hides and p.startswith("preview/"))
        ) as new:
            (new / "exports").mkdir()
            path = kind.write(replace(job, name=name, progress=pace), new / "exports")
    except NothingToBlur:
        with output.writing(is_its):
            pass  # an earlier blurred video must not be taken for this one
        raise
    return Path(folder, path.relative_to(new))


def _compared(job: ExportJob, folder: Folder) -> str:
    """How these findings stand to those in the folder: none, same, corrected or another."""
    if not Path(folder, RESULT).exists():
        return "none"
    try:
        saved = load(folder)
    except InputError:
        return "another"
    ours, content = {answer.id: answer for answer in job.findings.answers}, checksum_in(folder)
    if (saved.video.size, saved.video.times) != (job.size, job.info.times):
        return "another"
    if content and job.video and job.video.info().source and content != job.video.content_digest:
        return "another"

    def masks(track: Track) -> list[str]:
        return [instance.digest for instance in track.instances]

    def states(answer: Answer) -> list[tuple[str, list[str], bool]]:
        before = [(edit.match_before, edit.present_before) for edit in answer.edits]
        return [(answer.text, masks(t), p) for t, p in (*before, (answer.match, answer.present))]

    pairs = [(states(old)[-1], states(ours[old.id])) for old in saved.answers if old.id in ours]
    if len(pairs) < len(saved.answers) or not all(old in history for old, history in pairs):
        return "another"
    is_same = len(pairs) == len(ours) and all(old == history[-1] for old, history in pairs)
    is_same &= all(old.name == ours[old.id].name for old in saved.answers)
    return "same" if is_same else "corrected"


def _write_masks(job: ExportJob, folder: Path) -> None:
    (folder / "masks").mkdir()
    for answer in job.findings.answers:
        track, masks = answer.track, folder / "masks" / str(answer.id)
        masks.mkdir()
        for frame, name in enumerate(job.counted(job.info.names)):
            write_mask(masks / f"{name}.png", track.rle(frame), job.size)


def _write_masks_beside(preview: ExportJob, folder: Path) -> None:
    """Write the preview here and the masks on a second thread, which stops if this one does."""
    stopped = Flag()

    def heed_stop(_: object) -> None:
        if stopped.is_set():
            raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        masks = pool.submit(
            _write_masks, replace(preview, name="masks", progress=heed_stop), folder
        )
        try:
            viewing.write_preview(preview, folder / "preview")
            masks.result()
        finally:
            stopped.set()


def _output(folder: Folder, job: ExportJob) -> OutputFolder:
    findings, video = job.findings, job.video
    sources = [findings.video.source]
    if video:
        info = video.info()
        if (info.size, len(info.names)) != (findings.video.size, len(findings.video.names)):
            raise InputError("the video differs from the result in size or in length")
        sources.append(info.source)
    return OutputFolder(folder, _inputs(sources, job.options))


def _inputs(sources: Sequence[Folder | None], options: Options) -> list[Path]:
    return [Path(each) for each in (*sources, options.background) if each]


def _everything(path: str) -> bool:
    return True


def _files_of(export_name: str) -> Callable[[str], bool]:
    return lambda path: path.startswith((f"exports/{export_name}.", f"exports/{export_name}/"))
