"""Boxes in the keyframes that may show a thing, and which of them are worth tracking."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from earmark.core import boxes
from earmark.core.prompt import Prompt
from earmark.core.query import Thing
from earmark.core.rle import Box
from earmark.models.owl import Owl
from earmark.pipeline.small.sight import Sight
from earmark.pipeline.small.vocabulary import PHOTOS, counts_as, photo_of, relatives
from earmark.protocols import Detection

_SURE_DETECTION = 0.6
_MAP_RANGE = 1.5  # in logits below a map's best peak
_FAINTEST_PEAK = -4.5
_PEAKS = 8
_SMALLEST = 1e-4  # of the frame


class Source(IntEnum):
    """Why a box is a lead, in order of trust."""

    NAMED = 0  # DETR drew it, and either its label or the finder's map agrees with the words
    PEAK = 1  # only the finder's map shows it
    PLAIN = 2  # it is plainly an object; DETR calls what it has no name for by the nearest name


@dataclass(frozen=True)
class Lead:
    frame: int
    box: Box
    source: Source
    quality: float  # how good a start for tracking it is, whatever the words

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.frame, self.box)


def leads(sight: Sight, thing: Thing) -> list[Lead]:
    """Best start first. The order ignores the words, so that queries share their tracks."""
    scene, finder = sight.scene, sight.eyes.finder
    same, _ = relatives(thing.noun)
    texts = np.vstack(
        [
            finder.embed_bank(PHOTOS)[same],
            finder.embed_texts([photo_of(thing.noun), photo_of(thing.phrase)]),
        ]
    )
    maps = {frame: Owl.logits(sight.survey(frame), texts).max(1) for frame in scene.keyframes}
    floor = max(max(heat.max() for heat in maps.values()) - _MAP_RANGE, _FAINTEST_PEAK)
    found = []
    for frame, heat in maps.items():
        cells = Owl.boxes(sight.survey(frame))
        detections = [d for d in sight.detections(frame) if d.score >= _SURE_DETECTION]
        peaks = list(_peaks(cells, heat, floor))
        for detection in detections:
            named = counts_as(detection.label, thing.noun)
            pointed_at = any(boxes.iou(detection.box, box) > 0.5 for box, _ in peaks)
            if not named and _holds_named(detection, detections, thing):
                continue
            if named or pointed_at or _is_prominent(detection, sight):
                source = Source.NAMED if named or pointed_at else Source.PLAIN
                found.append(
                    Lead(frame, detection.box, source, _quality(detection, detections, sight))
                )
        for box, logit in peaks:
            if not any(boxes.iou(box, d.box) > 0.5 for d in detections):
                peak = Detection(box, float(1 / (1 + np.exp(-logit))), "")
                found.append(Lead(frame, box, Source.PEAK, _quality(peak, detections, sight)))
    large_enough = [
        lead for lead in found if boxes.area(lead.box) >= _SMALLEST * np.prod(scene.size)
    ]
    return sorted(large_enough, key=lambda lead: (lead.source, -lead.quality))


def prominent(sight: Sight) -> list[Lead]:
    """The plainest objects of a scene's middle keyframes, whatever they are."""
    keyframes = sight.scene.keyframes
    return [
        lead
        for lead in leads(sight, Thing("", ""))
        if lead.frame in keyframes[len(keyframes) // 3 :: 2]
    ]


def _peaks(cells: np.ndarray, heat: np.ndarray, floor: float) -> Iterator[tuple[Box, float]]:
    heat = heat.copy()
    for _ in range(_PEAKS):
        best = int(heat.argmax())
        if heat[best] < floor:
            return
        x0, y0, x1, y1 = cells[best].tolist()
        yield (x0, y0, x1, y1), float(heat[best])
        heat[boxes.iou(cells[best], cells) > 0.4] = heat[best] = -np.inf


def _holds_named(detection: Detection, others: list[Detection], thing: Thing) -> bool:
    """Whether a box holds much of the thing's own, as a scooter's holds its rider's."""
    return any(
        other.score > 0.9
        and counts_as(other.label, thing.noun)
        and boxes.shared_area(detection.box, other.box) > 0.4 * boxes.area(other.box)
        for other in others
    )


def _is_prominent(detection: Detection, sight: Sight) -> bool:
    return bool(
        detection.score > 0.95 and boxes.area(detection.box) > 0.01 * np.prod(sight.scene.size)
    )


def _quality(detection: Detection, others: list[Detection], sight: Sight) -> float:
    """Sure, large, whole and clear of its neighbours."""
    box, (height, width) = detection.box, sight.scene.size
    area = max(float(boxes.area(box)), 1)
    crowding = sum(
        float(boxes.shared_area(box, d.box)) / area for d in others if d is not detection
    )
    cut_off = min(box[0], box[1], width - box[2], height - box[3]) < 0.005 * width
    return detection.score**4 * area**0.25 * (1 - 0.5 * min(crowding, 1)) * (0.7 if cut_off else 1)
