"""Small things that are detected afresh on every frame, and linked without a tracker."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from earmark.core import boxes
from earmark.core.rle import Box, Image, Rle
from earmark.media.frames import FrameCache, Frames
from earmark.objects.scene import Scene
from earmark.objects.table import TableObject
from earmark.protocols import Detection, Event

_GAP_SECONDS = 0.5
_STRIDE = 1.5  # how far one may move between two sightings, in its own size


def on_every_frame(
    scene: Scene, stage: str, key: object, detect: Callable[[int, Image], list[Detection]]
) -> Iterator[tuple[int, list[Detection]]]:
    """`detect` sees each picture at the video's own size. The boxes come in the scene's."""
    frames = Frames(FrameCache(scene.video, scene.video.size, 1), scene.length)
    scale = scene.size[1] / scene.video.size[1]

    def look(frame: int) -> list[Detection]:
        return [replace(d, box=boxes.scaled(d.box, scale)) for d in detect(frame, frames[frame])]

    for frame in scene.scan.pictures:
        scene.progress(Event(stage, frame, scene.length))
        yield frame, scene.memo.keep(list[Detection], (stage, key, frame), partial(look, frame))


@dataclass(eq=False)
class Spot:
    """One thing's sightings, by frame."""

    owner: str | None = None
    seen: dict[int, Detection] = field(default_factory=dict)

    def as_object(self, scene: Scene, outline: Callable[[Box], Rle]) -> TableObject:
        shown = {f: d for picture, d in self.seen.items() for f in scene.scan.showing(picture)}
        masks = ((frame, outline(detection.box)) for frame, detection in shown.items())
        instance = scene.memo.spill.instance(masks, {f: d.score for f, d in shown.items()})
        return TableObject(instance, max(d.score for d in self.seen.values()), self.owner)


def linked(scene: Scene, found: Mapping[int, list[Detection]]) -> list[Spot]:
    """Each detection joins the spot that was nearest a moment before, or begins one."""
    spots: list[Spot] = []
    recent: list[tuple[int, Spot]] = []
    for frame, detections in found.items():
        recent = [
            (last, spot)
            for last, spot in recent
            if frame - scene.scan.showing(last)[-1] <= max(_GAP_SECONDS * scene.fps, 1)
            and scene.scan.shot(last) == scene.scan.shot(frame)
        ]
        steps = [[_step(spot.seen[last].box, d.box) for last, spot in recent] for d in detections]
        costs = np.reshape(steps, (len(detections), len(recent))).clip(max=_STRIDE)
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        joins = {row: column for row, column in pairs if costs[row, column] < _STRIDE}
        for row, detection in enumerate(detections):
            if row not in joins:
                spots.append(Spot())
                joins[row] = len(recent)
                recent.append((frame, spots[-1]))
            spot = recent[joins[row]][1]
            spot.seen[frame] = detection
            recent[joins[row]] = frame, spot
    return spots


def _step(before: Box, after: Box) -> float:
    sizes = boxes.extent(before).max() + 1, boxes.extent(after).max() + 1
    moved = np.linalg.norm(boxes.centre(after) - boxes.centre(before)) / max(sizes)
    return float(moved + abs(np.log(sizes[0] / sizes[1])))
