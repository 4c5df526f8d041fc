"""YOLO segmentation labels: one ring of points per object."""

import json
import logging
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from earmark.exports.dataset import Dataset
from earmark.exports.job import ExportJob
from earmark.exports.stencil import Stencil

log = logging.getLogger(__name__)


def write_yolo(job: ExportJob, folder: Path) -> None:
    data = Dataset.of(job)
    joined = write_polygons(data, folder / "labels")
    write_settings(folder, data.classes, "images", "images")
    data.write_images(folder / "images")
    note_joined(joined)


def write_polygons(data: Dataset, folder: Path) -> int:
    """Returns how many masks had several outlines."""
    folder.mkdir(parents=True, exist_ok=True)
    job, joined = data.job, 0
    for frame in job.counted(data.frames):
        rows = []
        for target in data.visible(frame).values():
            if stencil := Stencil.of_runs(target.masks[frame], job.size):
                rings = _outlines(stencil)
                joined += len(rings) > 1
                points = _one_ring(rings) / job.size[::-1]
                numbers = " ".join(f"{value:.6f}" for value in points.ravel())
                rows.append(f"{data.classes[target.label] - 1} {numbers}\n")
        (folder / f"{data.prefix}{job.info.names[frame]}.txt").write_text("".join(rows), "ascii")
    return joined


def write_settings(folder: Path, classes: Collection[str], train: str, val: str) -> None:
    # JSON's strings are valid YAML, whatever a class is called.
    names = json.dumps(list(classes), ensure_ascii=False)
    settings = f"train: {train}\nval: {val}\nnc: {len(classes)}\nnames: {names}\n"
    (folder / "data.yaml").write_text(settings, encoding="utf-8")


def note_joined(joined: int) -> None:
    if joined:
        log.warning(
            "yolo: %d masks have holes or separate parts, which its polygons can only join"
            " with thin lines; coco keeps them exactly",
            joined,
        )


def _outlines(stencil: Stencil) -> list[np.ndarray]:
    corner = stencil.where[1].start, stencil.where[0].start
    rings, _ = cv2.findContours(
        stencil.pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    return sorted((ring[:, 0] for ring in rings), key=len, reverse=True)


def _one_ring(rings: list[np.ndarray]) -> np.ndarray:
    """Splice each ring into the longest by a line walked out and back, which encloses nothing."""
    path = rings[0]
    for ring in rings[1:]:
        step = max(1, len(ring) // 32)  # a near pair of points will do
        distances = np.abs(path[:, None] - ring[None, ::step]).sum(axis=2)
        here, there = divmod(int(distances.argmin()), distances.shape[1])
        detour = np.roll(ring, -there * step, axis=0)
        path = np.concatenate([path[: here + 1], detour, detour[:1], path[here:]])
    return np.pad(path, ((0, max(0, 3 - len(path))), (0, 0)), "edge")  # readers want three points
