"""Writing a result and its exports into a folder."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event as Flag

from earmark.core.answer import Findings
from earmark.errors import Cancelled, InputError
from earmark.exports import catalogue, viewing
from earmark.exports.coverage import NothingToBlur
from earmark.exports.folder import RESULT, OutputFolder
from earmark.exports.job import ExportJob
from earmark.exports.record import TRACKS, load, reopen_source, result_folder, write_record
from earmark.media.masks import write_mask
from earmark.media.video import Video
from earmark.protocols import Progress

Folder = str | os.PathLike[str]


def check_output(folder: Folder, exports: Sequence[str] = (), source: Folder | None = None) -> None:
    """Refuse now, before any model loads, what `save` would refuse at the end."""
    names = [RESULT, TRACKS, "masks/0/00000.png"]
    names += [f"exports/{name}{catalogue.find(name).suffix}" for name in exports]
    files = [name for name in names if "." in name]  # a folder may be shared with the user
    OutputFolder(folder, [Path(source)] if source else []).check(files, _everything)


def save(
    findings: Findings,
    folder: Folder,
    video: Video | None,
    exports: Sequence[str] = (),
    preview: bool = False,
    label: str | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Replace the result in `folder`, then add the exports. Returns what was written."""
    for name in exports:
        catalogue.find(name)
    job = ExportJob("masks", findings, video, label, progress)
    written = ["masks", RESULT]
    with _output(folder, findings, video).writing(_everything) as scratch:
        if preview and video:
            _write_masks_beside(ExportJob("preview", findings, video, label, progress), scratch)
            written += [f"preview/{viewing.PREVIEW_VIDEO}", f"preview/{viewing.PREVIEW_SHEET}"]
        else:
            _write_masks(job, scratch)
        sha256 = video.content_digest if video and findings.video.source else None
        write_record(findings, sha256, scratch)
    paths = [Path(folder, name) for name in written]
    return paths + _export_all(findings, video, exports, folder, label, progress)


def export_saved(
    folder: Folder,
    names: Sequence[str],
    queries: Sequence[int] | None = None,
    moved: Folder | None = None,
    label: str | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Export the result in `folder`, or some of its queries. `moved` is its video's new place."""
    if not names:
        raise InputError(f"name what to export: {', '.join(catalogue.EXPORTS)}")
    kinds = [catalogue.find(name) for name in names]
    folder = result_folder(folder)
    findings = load(folder)
    if queries:
        answers = {answer.id: answer for answer in findings.answers}
        if unknown := sorted(set(queries) - set(answers)):
            raise InputError(f"there is no query {unknown[0]}; the result has {sorted(answers)}")
        findings = Findings(findings.video, tuple(answers[id] for id in sorted(set(queries))))
    try:
        video = reopen_source(folder, findings.video, moved)
    except InputError:
        if moved or any(kind.needs_video for kind in kinds):
            raise
        video = None
    return _export_all(findings, video, names, folder, label, progress)


def _export_all(
    findings: Findings,
    video: Video | None,
    names: Sequence[str],
    folder: Folder,
    label: str | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write each export. A blur that is refused does not cost the others."""
    paths, refusals = [], []
    for name in dict.fromkeys(names):
        try:
            paths.append(export(findings, video, name, folder, label, progress))
        except NothingToBlur as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return paths


def export(
    findings: Findings,
    video: Video | None,
    name: str,
    folder: Folder,
    label: str | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write one export under `folder`/exports, in place of an earlier one of that name."""
    kind = catalogue.find(name)
    output = _output(folder, findings, video)
    try:
        with output.writing(_files_of(name)) as scratch:
            (scratch / "exports").mkdir()
            path = kind.write(
                ExportJob(name, findings, video, label, progress), scratch / "exports"
            )
    except NothingToBlur:
        with output.writing(_files_of(name)):
            pass  # an earlier blurred video must not be taken for this one
        raise
    return Path(folder, path.relative_to(scratch))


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
            _write_masks, ExportJob("masks", preview.findings, None, None, heed_stop), folder
        )
        try:
            viewing.write_preview(preview, folder / "preview")
            masks.result()
        finally:
            stopped.set()


def _output(folder: Folder, findings: Findings, video: Video | None) -> OutputFolder:
    sources = [findings.video.source]
    if video:
        info = video.info()
        if (info.size, len(info.names)) != (findings.video.size, len(findings.video.names)):
            raise InputError("the video differs from the result in size or in length")
        sources.append(info.source)
    return OutputFolder(folder, [Path(source) for source in sources if source])


def _everything(path: str) -> bool:
    return True


def _files_of(export_name: str) -> Callable[[str], bool]:
    return lambda path: path.startswith((f"exports/{export_name}.", f"exports/{export_name}/"))
