"""Answers as NumPy arrays, and as supervision's `Detections`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.core import rle
from earmark.core.answer import Findings
from earmark.core.track import Track
from earmark.errors import SetupError
from earmark.exports.dataset import Dataset
from earmark.exports.job import ExportJob
from earmark.exports.options import Options


def masks(track: Track) -> NDArray[np.bool_]:
    """All instances together, as (frames, height, width)."""
    stack = np.zeros((track.length, *track.size), np.bool_)
    for frame in {frame for instance in track.instances for frame in instance.masks}:
        stack[frame] = track.mask(frame)
    return stack


def instance_masks(track: Track) -> NDArray[np.bool_]:
    """Each instance apart, as (instances, frames, height, width)."""
    stack = np.zeros((len(track.instances), track.length, *track.size), np.bool_)
    for number, instance in enumerate(track.instances):
        for frame, runs in instance.masks.items():
            stack[number, frame] = rle.decode(runs, track.size)
    return stack


def detections(findings: Findings, label: str | None = None) -> Iterator[Any]:
    """A `supervision.Detections` for each frame in turn. `tracker_id` holds across frames."""
    try:
        from supervision import Detections
    except ImportError:
        raise SetupError("this needs supervision: pip install supervision") from None
    data = Dataset.of(ExportJob(findings, None, Options(label)))
    return (Detections(**_fields(data, frame)) for frame in range(data.job.length))


def _fields(data: Dataset, frame: int) -> dict[str, Any]:
    size, visible = data.job.size, data.visible(frame)
    targets = visible.values()
    runs = [target.masks[frame] for target in targets]
    return {
        "xyxy": np.array([rle.box(each, size) for each in runs], np.float32).reshape(-1, 4),
        "mask": np.array([rle.decode(each, size) for each in runs], np.bool_).reshape(-1, *size),
        "confidence": np.array([target.confidence(frame) for target in targets], np.float32),
        "class_id": np.array([data.classes[target.label] - 1 for target in targets], int),
        "tracker_id": np.array(list(visible), int),
        "data": {
            "class_name": np.array([target.label for target in targets], str),
            "query": np.array([target.answer.id for target in targets], int),
        },
    }
