"""How one object looks, over the frames that show it best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes, colour, rle
from earmark.core.rle import Box
from earmark.core.track import Instance
from earmark.models.owl import Owl
from earmark.objects.footage import spread
from earmark.objects.scene_features import SceneFeatures

_PORTRAITS = 3
_SURVEYS = 3


@dataclass(frozen=True)
class ObjectFeatures:
    features: SceneFeatures
    instance: Instance

    @classmethod
    def of(cls, features: SceneFeatures, instance: Instance) -> "ObjectFeatures":
        key = "object", instance.digest
        return features.scene.memo.hold(key, lambda: cls(features, instance))

    @cached_property
    def share_of_frame(self) -> float:
        return float(np.quantile(self._areas, 0.7) / np.prod(self.features.scene.size))

    @cached_property
    def prominence(self) -> float:
        """People mostly mean what is large and long in view. Past a tenth of the frame, size
        says no more."""
        seconds = len(self.instance.masks) / self.features.scene.fps
        return float(np.log(min(self.share_of_frame, 0.1) * seconds))

    @cached_property
    def portraits(self) -> list[np.ndarray]:
        """The object alone on a plain backdrop, embedded, at different times."""
        return [self.features.portrait(f, self.instance.masks[f]) for f in self._best_frames]

    @cached_property
    def portrait(self) -> np.ndarray:
        return np.mean(self.portraits, 0)

    @cached_property
    def setting(self) -> np.ndarray:
        """The object with what is round it, embedded."""
        frame = self._best_frames[len(self._best_frames) // 2]
        return self.features.portrait(frame, self.instance.masks[frame], alone=False)

    @cached_property
    def colours(self) -> dict[str, float]:
        scene = self.features.scene

        def measure() -> dict[str, float]:
            found = [
                colour.shares(scene.frames[f], rle.decode(self.instance.masks[f], scene.size))
                for f in self._best_frames
            ]
            return {name: float(np.mean([shares[name] for shares in found])) for name in found[0]}

        key = "colours", code_of(colour.__name__), self.instance.digest, self._best_frames
        return scene.memo.keep(dict[str, float], key, measure)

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
    def _pictures(self) -> list[int]:
        """One frame for each picture, so that repeated frames change nothing."""
        picture = self.features.scene.scan.picture
        return sorted({picture(f): f for f in sorted(self.instance.masks, reverse=True)}.values())

    @cached_property
    def _areas(self) -> np.ndarray:
        size = self.features.scene.size
        return np.array([rle.area(self.instance.masks[frame], size) for frame in self._pictures])

    @cached_property
    def _best_frames(self) -> list[int]:
        """Where most of it shows, in each part of its time on screen."""
        clear = np.flatnonzero(self._areas >= 0.7 * np.median(self._areas))
        parts = np.array_split(clear, min(_PORTRAITS, len(clear)))
        return [self._pictures[part[self._areas[part].argmax()]] for part in parts]
