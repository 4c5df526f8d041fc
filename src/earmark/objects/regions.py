"""Finds sky, grass, road and the like, round which no detector draws a box."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Box, Image, Mask, Rle
from earmark.objects.scene import Scene
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.table import CERTAIN
from earmark.objects.vocabulary import pictured_margins
from earmark.protocols import Detection

_MARGIN = -1.0  # SigLIP's, over the likeliest other noun
_SETTINGS = "a photo taken outdoors", "a photo taken indoors"
_MOST_CLICKS = 32
_LEAST_SHARE = 0.005  # of the frame
_LEAST_ROOM = 0.025  # round a click, in the frame's longer side


@dataclass(frozen=True)
class RegionSearch:
    """All of a frame's parts that look like the noun are one object."""

    features: SceneFeatures
    noun: str

    def detect(self, frame: int, novel: Sequence[Box] | None) -> list[Detection]:
        runs = None if novel else self.outline(frame)
        return [Detection(rle.box(runs, self.features.scene.size), CERTAIN, "")] if runs else []

    def outline(self, frame: int, detection: Detection | None = None) -> Rle | None:
        scene = self.features.scene
        parts = [runs for runs in parts_of(scene, frame) if self._fits(frame, runs)]
        return rle.union(parts, scene.size) if parts else None

    def accepts(self, frame: int, detection: Detection, runs: Rle) -> bool:
        return True

    def _fits(self, frame: int, runs: Rle) -> bool:
        scene, embedder = self.features.scene, self.features.models.embedder
        if pictured_margins(embedder, self.features.portrait(frame, runs), self.noun)[-1] > _MARGIN:
            return True
        # A clear or overcast sky, cut out, is a blank shape that SigLIP cannot name.
        if self.noun.endswith("sky") and _is_sky(scene.frames[frame], rle.decode(runs, scene.size)):
            whole = embedder.embed_picture(scene.frames[frame])
            outdoors, indoors = embedder.embed_texts(_SETTINGS) @ whole
            return bool(outdoors > indoors)
        return False


def _is_sky(image: Image, mask: Mask) -> bool:
    """At the top, smooth, and bright or blue."""
    red, _, blue = image[mask].mean(0)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    is_smooth = np.median(np.abs(cv2.Laplacian(grey, cv2.CV_16S))[mask]) <= 3
    is_bright = np.median(grey[mask]) >= max(np.quantile(grey, 0.7), 150)
    return bool(mask[:3].any() and is_smooth and blue > red - 8 and (is_bright or blue > red + 40))


def parts_of(scene: Scene, frame: int) -> list[Rle]:
    """A frame's large parts, found by clicking wherever there is none yet."""
    height, width = size = scene.size
    parts, free = [], np.ones(size, np.uint8)
    for _ in range(_MOST_CLICKS):
        room = cv2.distanceTransform(np.pad(free, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        _, most, _, (x, y) = cv2.minMaxLoc(room)
        if most < _LEAST_ROOM * max(size):
            break
        cv2.circle(free, (x, y), int(most / 2), 0, cv2.FILLED)
        if runs := scene.outline(Prompt(frame, clicks=(Click(x, y),))):
            free[rle.decode(runs, size)] = 0
            if rle.area(runs, size) >= _LEAST_SHARE * height * width:
                parts.append(runs)
    return parts
