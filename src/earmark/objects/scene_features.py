"""What the small models see on a frame. None of it depends on the words, so all of it is kept."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes, rle
from earmark.core.rle import Box, Image, Mask, Rle
from earmark.models.detr import Detr
from earmark.models.owl import Owl
from earmark.models.siglip import Siglip
from earmark.models.yunet import YuNet
from earmark.objects.scene import Scene
from earmark.protocols import Detection

_PORTRAIT_SIDE = 224
_BACKDROP = 200
_DIMMED, _BLUR = 0.75, 2.5


@dataclass(frozen=True)
class Models:
    objects: Detr
    finder: Owl
    embedder: Siglip
    faces: YuNet = field(default_factory=YuNet)

    @property
    def identity(self) -> tuple[str, ...]:
        return self.objects.identity, self.finder.identity, self.embedder.identity


@dataclass(frozen=True)
class SceneFeatures:
    models: Models
    scene: Scene

    def detections(self, frame: int) -> list[Detection]:
        model = self.models.objects
        key = "detections", model.identity, frame
        return self.scene.memo.keep(
            list[Detection], key, lambda: model.find_all(self.scene.frames[frame])
        )

    def survey(self, frame: int, part: tuple[int, int, int, int] | None = None) -> np.ndarray:
        """The finder's cells over the frame, or over a part of it."""
        model = self.models.finder
        key = "survey", model.identity, frame, part
        return self.scene.memo.keep(
            np.ndarray, key, lambda: model.survey(self.scene.frames[frame], part)
        )

    def portrait(self, frame: int, runs: Rle, alone: bool = True) -> np.ndarray:
        """An object, embedded: alone on a backdrop, or with its surroundings blurred and dimmed.

        With them left as they are, SigLIP scores the scene more than the object.
        """
        scene, model = self.scene, self.models.embedder

        def embed() -> np.ndarray:
            mask, box = rle.decode(runs, scene.size), rle.box(runs, scene.size)
            return model.embed_picture(_square(scene.frames[frame], box, mask, alone))

        key = "portrait", model.identity, code_of(__name__), frame, runs, alone
        return scene.memo.keep(np.ndarray, key, embed)


def _square(image: Image, box: Box, mask: Mask, alone: bool) -> Image:
    """A square round a box, unstretched."""
    side = boxes.extent(box).max() * (1.15 if alone else 1.35) + 4
    scale = _PORTRAIT_SIDE / side
    view = np.column_stack([scale * np.eye(2), _PORTRAIT_SIDE / 2 - scale * boxes.centre(box)])
    shape = _PORTRAIT_SIDE, _PORTRAIT_SIDE
    if scale < 0.6:
        image = cv2.blur(image, (round(1 / scale),) * 2)  # type: ignore[assignment]
    square = cv2.warpAffine(image, view, shape, borderValue=(_BACKDROP,) * 3)
    inside = cv2.warpAffine(mask.astype(np.float32), view, shape)
    if not alone:  # what it holds or touches stays sharp at the edge
        inside = cv2.dilate(inside, np.ones((7, 7)))
    inside = cv2.GaussianBlur(inside, (5, 5) if alone else (19, 19), 0)[..., None]
    outside = _BACKDROP if alone else _DIMMED * cv2.GaussianBlur(square, (0, 0), _BLUR)
    return (square * inside + outside * (1 - inside)).astype(np.uint8)
