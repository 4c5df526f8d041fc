"""A row for each instance on each frame that shows it."""

import csv
from pathlib import Path

from earmark.core import rle
from earmark.exports.job import ExportJob, printable

COLUMNS = "frame time query instance x0 y0 x1 y1 area confidence name label text"


def write_csv(job: ExportJob, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS.split())
        for frame, name in enumerate(job.counted(job.info.names)):
            for target in job.targets:
                if runs := target.masks.get(frame):
                    when = [frame, f"{job.info.times[frame]:.6f}"]
                    who = [target.answer.id, target.number]
                    box = map(int, rle.box(runs, job.size))
                    measures = [rle.area(runs, job.size), f"{target.confidence(frame):.4f}"]
                    words = map(_as_text, (name, target.label, target.answer.text))
                    table.writerow([*when, *who, *box, *measures, *words])


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
