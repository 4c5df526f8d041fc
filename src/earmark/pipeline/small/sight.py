"""What the small models see in a scene. None of it depends on the words, so all of it is kept."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from earmark.core import boxes, colour, rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Image, Mask, Rle
from earmark.core.track import Instance
from earmark.models.detr import Detr
from earmark.models.owl import Owl
from earmark.models.siglip import Siglip
from earmark.pipeline.scene import Scene
from earmark.protocols import Detection

_PORTRAITS = 3
_PORTRAIT_SIDE = 224
_BACKDROP = 200


@dataclass(frozen=True)
class Eyes:
    objects: Detr
    finder: Owl
    embedder: Siglip


@dataclass(frozen=True)
class Sight:
    eyes: Eyes
    scene: Scene

    def detections(self, frame: int) -> list[Detection]:
        model = self.eyes.objects
        key = ("detections", model.identity, frame)
        return self.scene.memo.keep(
            list[Detection], key, lambda: model.find_all(self.scene.frames[frame])
        )

    def survey(self, frame: int) -> np.ndarray:
        model = self.eyes.finder
        key = ("survey", model.identity, frame)
        return self.scene.memo.keep(np.ndarray, key, lambda: model.survey(self.scene.frames[frame]))

    def still(self, prompt: Prompt) -> Instance:
        """A prompt's mask on its own frame, at a small fraction of the cost of tracking it."""
        scene = self.scene

        def outline() -> Instance:
            found = scene.tracker.track(
                [scene.frames[prompt.frame]], Prompt(0, prompt.box), lambda: None
            )
            return Instance(dict.fromkeys([prompt.frame], found.masks[0]) if found.masks else {})

        return scene.memo.keep(Instance, ("still", scene.tracker.identity, prompt), outline)

    def looks(self, instance: Instance) -> "Looks":
        return self.scene.memo.hold(("looks", instance.digest), lambda: Looks(self, instance))


@dataclass(frozen=True)
class Looks:
    """How one object looks, over the frames that show it best."""

    sight: Sight
    instance: Instance

    @cached_property
    def areas(self) -> dict[int, int]:
        size = self.sight.scene.size
        return {frame: rle.area(runs, size) for frame, runs in self.instance.masks.items()}

    @cached_property
    def share_of_frame(self) -> float:
        return float(np.quantile(list(self.areas.values()), 0.7) / np.prod(self.sight.scene.size))

    @cached_property
    def portrait(self) -> np.ndarray:
        """The object alone on a plain backdrop, embedded. Its surroundings would speak for it."""
        return np.mean([self._embedded(frame, alone=True) for frame in self._best_frames], 0)

    @cached_property
    def setting(self) -> np.ndarray:
        """The object with what is round it, embedded."""
        return self._embedded(self._best_frames[len(self._best_frames) // 2], alone=False)

    @cached_property
    def colours(self) -> dict[str, float]:
        scene = self.sight.scene

        def measure() -> dict[str, float]:
            found = [
                colour.shares(scene.frames[f], rle.decode(self.instance.masks[f], scene.size))
                for f in self._best_frames
            ]
            return {name: float(np.mean([shares[name] for shares in found])) for name in found[0]}

        return scene.memo.keep(dict[str, float], ("colours", self.instance.digest), measure)

    def box(self, frame: int) -> Box:
        return rle.box(self.instance.masks[frame], self.sight.scene.size)

    @cached_property
    def keyframes(self) -> list[int]:
        return [frame for frame in self.sight.scene.keyframes if frame in self.instance.masks]

    def heat(self, texts: np.ndarray) -> np.ndarray:
        """For each embedded text, the finder's logit on this object in its better keyframes."""
        logits = [Owl.logits(cells, texts).max(0) for cells in self._cells]
        return (
            np.sort(logits, 0)[len(logits) // 2 :].mean(0) if logits else np.full(len(texts), -8.0)
        )

    @cached_property
    def _cells(self) -> list[np.ndarray]:
        found = []
        for frame in self.keyframes:
            survey = self.sight.survey(frame)
            overlaps = boxes.iou(self.box(frame), Owl.boxes(survey))
            found.append(survey[overlaps >= min(0.5, 0.9 * overlaps.max())])
        return found

    @cached_property
    def _best_frames(self) -> list[int]:
        """Where most of it shows, in each part of its time on screen."""
        typical = np.median(list(self.areas.values()))
        frames = [frame for frame in sorted(self.areas) if self.areas[frame] >= 0.7 * typical]
        parts = np.array_split(frames, min(_PORTRAITS, len(frames)))
        return [max(part.tolist(), key=self.areas.__getitem__) for part in parts]

    def _embedded(self, frame: int, alone: bool) -> np.ndarray:
        scene, model = self.sight.scene, self.sight.eyes.embedder
        runs: Rle = self.instance.masks[frame]

        def embed() -> np.ndarray:
            mask = rle.decode(runs, scene.size) if alone else None
            return model.embed_picture(_square(scene.frames[frame], self.box(frame), mask))

        return scene.memo.keep(np.ndarray, ("portrait", model.identity, frame, runs, alone), embed)


def _square(image: Image, box: Box, mask: Mask | None) -> Image:
    """A square round a box, unstretched; with a mask, all else is backdrop."""
    side = boxes.extent(box).max() * (1.6 if mask is None else 1.15) + 4
    scale = _PORTRAIT_SIDE / side
    view = np.column_stack([scale * np.eye(2), _PORTRAIT_SIDE / 2 - scale * boxes.centre(box)])
    shape = _PORTRAIT_SIDE, _PORTRAIT_SIDE
    if scale < 0.6:
        image = cv2.blur(image, (round(1 / scale),) * 2)  # type: ignore[assignment]
    square = cv2.warpAffine(image, view, shape, borderValue=(_BACKDROP,) * 3)
    if mask is None:
        return square.astype(np.uint8)
    inside = cv2.GaussianBlur(cv2.warpAffine(mask.astype(np.float32), view, shape), (5, 5), 0)[
        ..., None
    ]
    return (square * inside + _BACKDROP * (1 - inside)).astype(np.uint8)
