"""YuNet, a small face detector (Wu, Peng and Yu, 2023). It always runs on the CPU."""

from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes
from earmark.core.rle import Image
from earmark.models.hub import hub_file
from earmark.protocols import Detection

NAME, _FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_LEAST_SCORE = 0.2
_LARGEST_FACE = 300  # pixels; it was trained on none larger, so the picture is also shrunk
_STEP = 3
# A real face that is this large scores high, so a middling score there is a dog or a wheel.
_DOUBT_BY_WIDTH = (20, 60), (0, 0.25)
# Its makers' library returns only so many faces, and slows on what outgrows the CPU's cache.
_TILE, _OVERLAP = 1024, 64


class YuNet:
    """From its makers' package where they have a wheel, and else from the hub."""

    def __init__(self) -> None:
        self.is_packaged = find_spec("yuface") is not None

    @property
    def identity(self) -> str:
        return f"{'yuface' if self.is_packaged else NAME} {code_of(__name__)}"

    def prepare(self) -> None:
        _ = self._detect

    def find_all(self, image: Image) -> list[Detection]:
        """Faces from about 8 pixels across to the whole picture, best first."""
        picture, found = cv2.cvtColor(image, cv2.COLOR_RGB2BGR), []
        while True:
            found += self._in_tiles(picture, image.shape[1] / picture.shape[1])
            if min(picture.shape[:2]) < _LARGEST_FACE:
                return boxes.distinct(found, lambda face: (face.box, face.score))
            picture = cv2.resize(picture, None, None, 1 / _STEP, 1 / _STEP, cv2.INTER_AREA)

    def _in_tiles(self, picture: np.ndarray, scale: float) -> list[Detection]:
        found = []
        for rows in _tiles(picture.shape[0]):
            for columns in _tiles(picture.shape[1]):
                tile = picture[rows, columns]
                # Its strides need sides that divide by 32.
                tile = np.pad(tile, [*((0, -side % 32) for side in tile.shape[:2]), (0, 0)])
                for x, y, width, height, score in self._detect(tile).tolist():
                    x, y = x + columns.start, y + rows.start
                    box = x * scale, y * scale, (x + width) * scale, (y + height) * scale
                    doubt = float(np.interp(width * scale, *_DOUBT_BY_WIDTH))
                    found.append(Detection(box, score * (1 - doubt), "face"))
        return found

    @cached_property
    def _detect(self) -> Callable[[np.ndarray], np.ndarray]:
        """From BGR pixels to rows of x, y, width, height and score."""
        return _from_package() if self.is_packaged else from_file(hub_file(NAME, _FILE))


def from_file(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    weights, nothing = np.fromfile(path, np.uint8), np.zeros(0, np.uint8)
    logging, level = cv2.utils.logging, cv2.utils.logging.getLogLevel()
    logging.setLogLevel(logging.LOG_LEVEL_ERROR)  # it warns of an option that it sets itself
    network = cv2.FaceDetectorYN.create("onnx", weights, nothing, (32, 32), _LEAST_SCORE)
    logging.setLogLevel(level)

    def detect(picture: np.ndarray) -> np.ndarray:
        network.setInputSize(picture.shape[1::-1])
        rows = network.detect(picture)[1]
        return np.zeros((0, 5)) if rows is None else rows[:, [0, 1, 2, 3, -1]]

    return detect


def _from_package() -> Callable[[np.ndarray], np.ndarray]:
    from yuface import c_detect

    def detect(picture: np.ndarray) -> np.ndarray:
        rows = c_detect(picture)
        return np.column_stack([rows[:, 1:5], rows[:, 0] / 100])

    return detect


def _tiles(side: int) -> list[slice]:
    edges = np.linspace(0, side, -(-side // _TILE) + 1).astype(int).tolist()
    return [slice(start, stop + _OVERLAP) for start, stop in pairwise(edges)]
