"""Every export, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.core.answer import Findings
from earmark.errors import InputError
from earmark.exports import blur, clips, crop, cutouts, gif, labels, sheet, table, viewing, yolo
from earmark.exports.job import ExportJob
from earmark.exports.options import Options
from earmark.exports.replace import background_of, write_replace


@dataclass(frozen=True)
class Export:
    writer: Callable[[ExportJob, Path], None]
    suffix: str  # "" for a folder
    needs_video: bool = True
    per_query: bool = False
    hides: bool = False
    options: tuple[str, ...] = ()  # the fields of `Options` that it heeds, besides the label

    def write(self, job: ExportJob, folder: Path) -> Path:
        """Several queries' cut-outs go into a folder, each under its query's id."""
        answers = job.findings.answers
        if not self.per_query or len(answers) == 1:
            self.writer(job, folder / f"{job.name}{self.suffix}")
            return folder / f"{job.name}{self.suffix}"
        (folder / job.name).mkdir()
        for answer in answers:
            alone = replace(job, findings=Findings(job.info, (answer,)))
            self.writer(alone, folder / job.name / f"{job.name}-{answer.id}{self.suffix}")
        return folder / job.name


_EDGE = ("choke", "feather")
_EXPORTS = {
    "overlay": Export(viewing.write_overlay, ".mp4"),
    "gif": Export(gif.write_gif, ".gif"),
    "sheet": Export(sheet.write_sheet, ".jpg"),
    "matte": Export(cutouts.write_matte, ".mp4", per_query=True, options=_EDGE),
    "rgba": Export(cutouts.write_rgba, "", per_query=True, options=_EDGE),
    "prores": Export(cutouts.write_prores, ".mov", per_query=True, options=_EDGE),
    "webm": Export(cutouts.write_webm, ".webm", per_query=True, options=_EDGE),
    "crop": Export(crop.write_crop, ".mp4", per_query=True, options=("aspect",)),
    "replace": Export(write_replace, ".mp4", options=(*_EDGE, "background")),
    "clips": Export(clips.write_clips, ""),
    "otio": Export(clips.write_otio, ".otio"),
    "blur": Export(blur.write_blur, ".mp4", hides=True, options=("style",)),
    "blur-others": Export(blur.write_blur_others, ".mp4", hides=True, options=("style",)),
    "coco": Export(labels.write_coco, "", needs_video=False),
    "ytvis": Export(labels.write_ytvis, "", needs_video=False),
    "davis": Export(labels.write_davis, "", needs_video=False),
    "mots": Export(labels.write_mots, ".txt", needs_video=False),
    "cvat": Export(labels.write_cvat, ".xml", needs_video=False),
    "yolo": Export(yolo.write_yolo, "", needs_video=False),
    "csv": Export(table.write_csv, ".csv", needs_video=False),
}
EXPORTS = tuple(_EXPORTS)


def check(names: Sequence[str], options: Options) -> None:
    """Before any work, refuse what these exports would, and options that none of them takes."""
    taken = {option for name in names for option in find(name).options} | {"label"}
    for option, value in vars(options).items():
        if option not in taken and value != getattr(Options(), option):
            takers = ", ".join(name for name in EXPORTS if option in _EXPORTS[name].options)
            raise InputError(f"--{option} is for the export {takers}, which was not asked for")
    if "replace" in names:
        background_of(options)


def find(name: str) -> Export:
    if name not in _EXPORTS:
        raise InputError(f"there is no export called {name!r}; choose from {', '.join(EXPORTS)}")
    return _EXPORTS[name]
