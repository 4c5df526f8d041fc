"""The detectors that check a blurred video. They look otherwise than the search did."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np

from earmark.config import Settings, load_settings
from earmark.core.rle import Box, Image
from earmark.language.privacy import FACE
from earmark.models.model_pool import ModelPool
from earmark.models.yunet import YuNet
from earmark.objects.faces import SURE_FACE
from earmark.objects.plates import SURE_PLATE, VEHICLES, plates_in
from earmark.pipeline import presets

_SCALE = 0.7


class Detectors:
    def __init__(self, settings: Settings | None = None) -> None:
        self._settings, self._faces = settings, YuNet()

    def find(self, kind: str, image: Image) -> list[Box]:
        return self._find_faces(image) if kind == FACE else self._find_plates(image)

    def _find_faces(self, image: Image) -> list[Box]:
        """Mirrored and at another scale, or it would only repeat the search's misses."""
        height, width = image.shape[:2]
        size = int(np.ceil(_SCALE * width)), int(np.ceil(_SCALE * height))
        mirrored = np.asarray(cv2.flip(cv2.resize(image, size), 1), np.uint8)
        sure = [face.box for face in self._faces.find_all(mirrored) if face.score >= SURE_FACE]
        corners = np.divide(sure, _SCALE).tolist()
        return [(width - x1, y0, width - x0, y1) for x0, y0, x1, y1 in corners]

    def _find_plates(self, image: Image) -> list[Box]:
        """On the vehicles that are detected in this very picture, and not on tracked ones."""
        objects, finder = self._models
        drawn = [d.box for d in objects.find_all(image) if d.label in VEHICLES and d.score > 0.7]
        return [plate.box for plate in plates_in(image, drawn, finder) if plate.score >= SURE_PLATE]

    @cached_property
    def _models(self) -> list[Any]:
        own = self._settings
        settings = own if own and "finder" in own.models else load_settings()
        return [presets.build(role, settings, ModelPool()) for role in ("objects", "finder")]
