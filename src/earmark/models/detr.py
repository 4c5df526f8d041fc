"""DETR: tight boxes round people, animals, vehicles and COCO's other everyday things."""

import json
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from earmark.core.boxes import from_centres
from earmark.core.rle import Image
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime
from earmark.protocols import Detection

_RECIPE = "detr.detector"
_PIXELS = 480 * 864
_CELL = 32
_LEAST_SCORE = 0.3
_LEAST_SHARE = 0.03  # of a box's class probabilities, for a second label


class Detr:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._checkpoint, self._networks = checkpoint, Networks(checkpoint, runtime)

    @cached_property
    def identity(self) -> str:
        return self._networks.identity(__name__, "detr")

    def prepare(self) -> None:
        self._networks.prepare([_RECIPE])

    def find_all(self, image: Image) -> list[Detection]:
        """Best first. A score is the chance of any object, whatever its class."""
        size = image.shape[:2]
        cells = np.array(size) * np.sqrt(_PIXELS / np.prod(size)) / _CELL
        rows, columns = np.clip(cells.round(), 2, 64).astype(int).tolist()
        # Enlarging by area makes blocks, in which DETR misses one object in nine of a small video.
        method = cv2.INTER_AREA if np.prod(size) > _PIXELS else cv2.INTER_CUBIC
        pixels = cv2.resize(image, (columns * _CELL, rows * _CELL), interpolation=method)
        places = positions(rows, columns, self._config["d_model"])
        logits, box_logits = self._networks[_RECIPE](pixels, places)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        scores = 1 - odds[:, -1] / odds.sum(1)  # the last class is "nothing"
        boxes = from_centres(box_logits, size).round(1)
        found = []
        for n in np.argsort(-scores, kind="stable")[: (scores >= _LEAST_SCORE).sum()]:
            shares = odds[n, :-1] / odds[n, :-1].sum()
            likely = np.argsort(-shares)[: max((shares >= _LEAST_SHARE).sum(), 1)]
            label, *also = (self._config["id2label"].get(str(each), "") for each in likely)
            found.append(Detection(tuple(boxes[n].tolist()), float(scores[n]), label, tuple(also)))
        return found

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(self._config["id2label"].values())

    @cached_property
    def _config(self) -> dict[str, Any]:
        return json.loads((self._checkpoint.folder / "config.json").read_bytes())


def positions(rows: int, columns: int, width: int) -> np.ndarray:
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns) * 2 * np.pi
    angles = places[..., None] / 10000 ** (np.arange(0, width, 4) / width)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, width).astype(np.float32)
