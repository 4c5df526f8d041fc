"""How one object moves, and how it looks on the frames that show it best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes, colour, rle
from earmark.core.identity import SAME_PLACE
from earmark.core.motion import Path, trace
from earmark.core.rle import Box
from earmark.core.track import Instance
from earmark.models.owl import Owl
from earmark.objects.footage import spread
from earmark.objects.scene import Scene
from earmark.objects.scene_features import SceneFeatures

_PORTRAITS = 3
_SURVEYS = 3


def path_of(scene: Scene, instance: Instance) -> Path:
    return scene.memo.hold(
        ("path", instance.digest),
        lambda: trace(instance, scene.size, scene.length, scene, scene.fps),
    )


@dataclass(frozen=True, eq=False)
class ObjectFeatures:
    features: SceneFeatures
    instance: Instance
    detected: float = 0.0  # see `TableObject`
    owner: str | None = None

    @classmethod
    def of(
        cls,
        features: SceneFeatures,
        instance: Instance,
        detected: float = 0.0,
        owner: str | None = None,
    ) -> "ObjectFeatures":
        key = "object", instance.digest, detected
        return features.scene.memo.hold(key, lambda: cls(features, instance, detected, owner))

    @cached_property
    def share_of_frame(self) -> float:
        return float(np.quantile(self._areas, 0.7) / np.prod(self.features.scene.size))

    @cached_property
    def path(self) -> Path:
        return path_of(self.features.scene, self.instance)

    @cached_property
    def portraits(self) -> list[np.ndarray]:
        """The object alone on a plain backdrop, embedded, at different times."""
        return [self.features.portrait(f, self.instance.masks[f]) for f in self._best_frames]

    @cached_property
    def portrait(self) -> np.ndarray:
        return np.mean(self.portraits, 0)

    @cached_property
    def setting(self) -> np.ndarray:
        """The object with what is round it dimmed, embedded."""
        frame = self._best_frames[len(self._best_frames) // 2]
        return self.features.portrait(frame, self.instance.masks[frame], alone=False)

    @cached_property
    def settings(self) -> np.ndarray:
        """The same early, midway and late."""
        masks = self.instance.masks
        return np.stack([self.features.portrait(f, masks[f], False) for f in self._best_frames])

    def colours(self, bands: slice) -> dict[str, float]:
        """The share of the pixels in some of its bands that each colour's name could mean."""
        *counts, total = self._colour_counts[bands].sum(0)
        return dict(zip(colour.NAMES, np.divide(counts, max(total, 1)), strict=True))

    @cached_property
    def labels(self) -> list[str]:
        """What DETR calls it, on those of its keyframes where it draws its box."""
        drawn = (
            [d for d in self.features.detections(f) if boxes.iou(d.box, self.box(f)) > SAME_PLACE]
            for f in self.keyframes
        )
        return [found[0].label for found in drawn if found]

    @cached_property
    def _colour_counts(self) -> np.ndarray:
        scene, masks = self.features.scene, self.instance.masks

        def count() -> np.ndarray:
            shown = ((scene.frames[f], rle.decode(masks[f], scene.size)) for f in self._best_frames)
            return np.sum([colour.counts(*each) for each in shown], 0)

        key = "colours", code_of(colour.__name__), self.instance.digest, self._best_frames
        return scene.memo.keep(np.ndarray, key, count)

    def box(self, frame: int) -> Box:
        return rle.box(self.instance.masks[frame], self.features.scene.size)

    @cached_property
    def keyframes(self) -> list[int]:
        """A few frames to survey. Objects share the scene's keyframes, and so their surveys."""
        keyframes, shown = self.features.scene.keyframes, list[int]()
        for step in (8, 4, 2, 1):
            if len(shown) < _SURVEYS:
                shown = [frame for frame in keyframes[::step] if frame in self.instance.masks]
        return spread(shown, _SURVEYS) or self._best_frames[:1]

    def heat(self, texts: np.ndarray) -> np.ndarray:
        """For each embedded text, the finder's logit on this object in its better keyframes."""
        logits = [Owl.logits(cells, texts).max(0) for cells in self._cells]
        return np.sort(logits, 0)[len(logits) // 2 :].mean(0)

    @cached_property
    def _cells(self) -> list[np.ndarray]:
        found = []
        for frame in self.keyframes:
            survey = self.features.survey(frame)
            overlaps = boxes.iou(self.box(frame), Owl.boxes(survey))
            found.append(survey[overlaps >= min(0.5, 0.9 * overlaps.max())])
        return found

    @cached_property
    def pictures(self) -> list[int]:
        """One frame for each picture, so that repeated frames change nothing."""
        picture = self.features.scene.scan.picture
        return sorted({picture(f): f for f in sorted(self.instance.masks, reverse=True)}.values())

    @cached_property
    def _areas(self) -> np.ndarray:
        size = self.features.scene.size
        return np.array([rle.area(self.instance.masks[frame], size) for frame in self.pictures])

    @cached_property
    def _best_frames(self) -> list[int]:
        """Where most of it shows, in each part of its time on screen."""
        clear = np.flatnonzero(self._areas >= 0.7 * np.median(self._areas))
        parts = np.array_split(clear, min(_PORTRAITS, len(clear)))
        return [self.pictures[part[self._areas[part].argmax()]] for part in parts]
