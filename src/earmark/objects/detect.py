"""Finds one kind of thing with the small models: by DETR's labels and OWL-ViT's map."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes, rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Rle
from earmark.language.nouns import is_person, kinds
from earmark.models.owl import Owl
from earmark.objects.census import fill
from earmark.objects.footage import spread
from earmark.objects.regions import RegionSearch
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.table import CERTAIN, SURE, ObjectTable, TableObject
from earmark.objects.vocabulary import (
    PHOTOS,
    counts_as,
    is_region,
    photo_of,
    pictured_margins,
    relatives,
)
from earmark.protocols import Detection

_LIKELY = 0.7
_POSSIBLE = 0.5
_UNNAMED = SURE  # the most that a box scores without the right label
_PEAK_RANGE = 2.0  # in logits below the video's best peak
_FAINTEST_PEAK, _CLEAR_PEAK = -4.5, -2.0
# SigLIP's margin over the likeliest other noun that a box needs, and that a faint one needs.
_MARGIN, _FAINT_MARGIN = -3.5, -1.0
_TRUST = 10  # the margin that a whole unit of DETR's score stands in for
_SMALL = 1 / 16  # of the frame's side; the finder has 24 cells, so it looks closer at these
_TILE = 0.56  # of the frame's side
_SMALLEST_PIXELS = 30
_SAMPLED_KEYFRAMES = 12
_PROMINENT = 4
_LOOSE_CLASSES = {"food", "furniture", "toy"}  # one person's bread is another's sandwich
# People and DETR both draw the line between these in different places.
_FAMILIES = {"bicycle": "bike", "motorcycle": "bike", "car": "van", "truck": "van"}


def objects_of(features: SceneFeatures, noun: str, or_nearest: bool = True) -> ObjectTable:
    """Everything that may be what the noun names; if nothing is, the nearest match."""
    search = KindSearch(features, _kind_of(noun, features.models.objects.labels))
    scene = features.scene

    def nearest() -> ObjectTable:
        prompts = filter(None, [search.nearest()])
        return ObjectTable(tuple(map(TableObject, scene.follow_all(prompts))))

    key = "table", search.kind, features.models.identity, scene.tracked_by(), code_of(__name__)
    found = RegionSearch(features, noun) if is_region(noun) else search
    table = scene.memo.keep(ObjectTable, key, lambda: fill(scene, found))
    if table.objects or not or_nearest:
        return table
    return scene.memo.keep(ObjectTable, ("nearest", *key), nearest)


def may_be_in_view(features: SceneFeatures, noun: str) -> bool:
    """False if DETR has a label for it and never uses it, which saves filling a table."""
    search = KindSearch(features, _kind_of(noun, features.models.objects.labels))
    drawn = (d for frame in features.scene.keyframes for d in features.detections(frame))
    return not search.is_labelled or any(search.is_named(d) for d in drawn if d.score >= _POSSIBLE)


def prominent(features: SceneFeatures) -> list[Prompt]:
    """The plainest objects of a few keyframes, whatever they are."""
    scene = features.scene
    found = [
        (_plainness(detection, scene.size), Prompt(frame, detection.box))
        for frame in spread(scene.keyframes, 3)
        for detection in features.detections(frame)
        if detection.score >= _LIKELY
    ]
    return [prompt for _, prompt in sorted(found, key=lambda pair: -pair[0])]


def _kind_of(noun: str, labels: frozenset[str]) -> str:
    """Nouns of one kind share a table: man, lady and hiker are all people."""
    if is_person(noun):
        return "person"
    known = [name for name in (noun, *kinds(noun)) if name in labels]
    return _FAMILIES.get(known[0], known[0]) if known else noun


@dataclass(frozen=True)
class KindSearch:
    features: SceneFeatures
    kind: str  # empty for anything that is not scenery

    def detect(self, frame: int, novel: Sequence[Box] | None) -> list[Detection]:
        drawn = [d for d in self.features.detections(frame) if d.score >= _POSSIBLE]
        named = [d for d in drawn if self.is_named(d)]
        others = [d for d in drawn if d not in named]
        doubtful = [d for d in others if self._may_be_mislabelled(d)]
        if novel:
            new_labels = self._newly_labelled(frame) if doubtful else ()
            doubtful = [d for d in doubtful if d.label in new_labels]
        if self._needs_finder(novel, drawn):
            for peak in self._peaks(frame):
                same = [d for d in drawn if boxes.iou(d.box, peak.box) > 0.5]
                doubtful += [d for d in same[:1] if d in others] if same else [peak]
            doubtful += [d for d in others if d.score >= SURE and self._is_warm(frame, d)]
        doubtful = [replace(d, score=min(d.score, _UNNAMED)) for d in dict.fromkeys(doubtful)]
        found = [d for d in (*named, *doubtful) if boxes.area(d.box) >= _SMALLEST_PIXELS]
        return [d for d in found if not _is_group(d, found)]

    def outline(self, frame: int, detection: Detection) -> Rle | None:
        scene = self.features.scene
        runs = scene.outline(Prompt(frame, detection.box))
        riders = [scene.outline(Prompt(frame, box)) for box in self._riders(frame, detection)]
        if runs and (rest := rle.without(runs, [*filter(None, riders)], scene.size)):
            return rest if rle.area(rest, scene.size) > 0.3 * rle.area(runs, scene.size) else runs
        return None

    def accepts(self, frame: int, detection: Detection, runs: Rle) -> bool:
        if detection.score >= CERTAIN:
            return True
        if detection.label and self.is_named(detection):
            return self._margin(frame, runs) >= _MARGIN - _TRUST * (detection.score - _POSSIBLE)
        if self._shared_class(detection) & _LOOSE_CLASSES:
            return self._margin(frame, runs) >= 2 * _MARGIN
        faint = not detection.label and 0 < detection.score < self._clear_score
        return self._margin(frame, runs) >= (_FAINT_MARGIN if faint else _MARGIN)

    def nearest(self) -> Prompt | None:
        """What is most like the kind, of the plainest objects and the finder's best peak."""
        scene = self.features.scene
        prompts = prominent(self.features)[:_PROMINENT]
        peaks = [(d, f) for f in spread(scene.keyframes, 3) for d in self._peaks(f)[:1]]
        prompts += [Prompt(f, d.box) for d, f in sorted(peaks, key=lambda p: -p[0].score)[:1]]
        margins = {p: self._margin(p.frame, runs) for p in prompts if (runs := scene.outline(p))}
        # The first that is nearly as good, so that different nouns share a track.
        return next((p for p in margins if margins[p] >= max(margins.values()) - 2), None)

    def is_named(self, detection: Detection) -> bool:
        if not self.kind:
            return detection.score >= SURE
        return self.kind in (
            _FAMILIES.get(detection.label, detection.label),
            *kinds(detection.label),
        )

    def _may_be_mislabelled(self, detection: Detection) -> bool:
        """DETR is sure of the nearest name that it has: a rhino is an elephant."""
        if any(counts_as(label, self.kind) for label in (detection.label, *detection.also)):
            return bool(self.kind)
        return bool(self._shared_class(detection))

    def _shared_class(self, detection: Detection) -> set[str]:
        return {"animal", *_LOOSE_CLASSES} & {*kinds(self.kind)} & {*kinds(detection.label)}

    def _newly_labelled(self, frame: int) -> Counter[str]:
        """The labels of which this frame has more than the keyframes beside it."""

        def count(frame: int) -> Counter[str]:
            found = self.features.detections(frame)
            return Counter(d.label for d in found if d.score >= SURE)

        before, after = map(count, self.features.scene.keyframes_beside(frame))
        return count(frame) - (before | after)

    def _needs_finder(self, novel: Sequence[Box] | None, drawn: Sequence[Detection]) -> bool:
        if self.kind in ("", "person"):
            return False
        if novel is None:
            return True
        unexplained = (
            all(boxes.shared_area(box, d.box) < 0.5 * boxes.area(box) for d in drawn)
            for box in novel
        )
        return not self.is_labelled and any(unexplained)

    def _riders(self, frame: int, detection: Detection) -> list[Box]:
        """People who overlap a thing and stick out of it are no part of it."""
        if not {"animal", "vehicle"} & {self.kind, *kinds(self.kind)}:
            return []
        return [
            d.box
            for d in self.features.detections(frame)
            if d.label == "person"
            and d.score >= SURE
            and 0.2 < boxes.shared_area(d.box, detection.box) / boxes.area(d.box) < 0.95
        ]

    def _margin(self, frame: int, runs: Rle) -> float:
        portrait = self.features.portrait(frame, runs)
        return float(pictured_margins(self.features.models.embedder, portrait, self.kind)[-1])

    def _peaks(self, frame: int) -> list[Detection]:
        survey = self._survey(frame, self._is_small)
        floor = max(self._best_peak - _PEAK_RANGE, _FAINTEST_PEAK)
        return list(_peaks(Owl.boxes(survey), self._heat(survey), floor))

    def _is_warm(self, frame: int, detection: Detection) -> bool:
        """Whether the finder sees something of the kind in a box that DETR calls otherwise."""
        survey = self.features.survey(frame)
        heat = self._heat(survey[boxes.iou(detection.box, Owl.boxes(survey)) > 0.5])
        floor = max(self._best_peak - 1.5 * _PEAK_RANGE, _FAINTEST_PEAK)
        return detection.label != "person" and bool((heat >= floor).any())

    def _survey(self, frame: int, closely: bool) -> np.ndarray:
        surveys = [self.features.survey(frame)]
        height, width = self.features.scene.size
        for x, y in product((0, 1 - _TILE), repeat=2) if closely else ():
            corners = np.array([x, y, x + _TILE, y + _TILE]) * (width, height, width, height)
            tile = boxes.inside(corners, (height, width))
            survey = self.features.survey(frame, tile)
            # What a tile cuts off is whole in another, or large enough for the whole frame.
            inner = np.not_equal(tile, (0, 0, width, height))
            cut_off = ((np.abs(Owl.boxes(survey) - tile) < 2) & inner).any(1)
            surveys.append(survey[~cut_off])
        return np.vstack(surveys)

    def _heat(self, survey: np.ndarray) -> np.ndarray:
        return Owl.logits(survey, self._texts).max(1)

    @cached_property
    def is_labelled(self) -> bool:
        """Whether DETR has a label for the kind."""
        return self.kind in (*self.features.models.objects.labels, *_FAMILIES.values())

    @cached_property
    def _texts(self) -> np.ndarray:
        finder = self.features.models.finder
        same, _ = relatives(self.kind)
        return np.vstack([finder.embed_bank(PHOTOS)[same], finder.embed_text(photo_of(self.kind))])

    @cached_property
    def _sampled(self) -> list[int]:
        return spread(self.features.scene.keyframes, _SAMPLED_KEYFRAMES)

    @cached_property
    def _best_peak(self) -> float:
        surveys = (self._survey(frame, self._is_small) for frame in self._sampled)
        return max(float(self._heat(survey).max()) for survey in surveys)

    @property
    def _clear_score(self) -> float:
        return _chance(min(self._best_peak - _PEAK_RANGE / 2, _CLEAR_PEAK))

    @cached_property
    def _is_small(self) -> bool:
        """Whether the best that the finder sees of the kind is small, where DETR cannot help."""
        if self.is_labelled:
            return False
        best = (
            peak
            for survey in map(self.features.survey, self._sampled)
            for peak in islice(_peaks(Owl.boxes(survey), self._heat(survey), _FAINTEST_PEAK), 1)
        )
        peak = max(best, key=lambda each: each.score, default=None)
        side = np.sqrt(np.prod(self.features.scene.size))
        return bool(peak and np.sqrt(boxes.area(peak.box)) < _SMALL * side)


def _peaks(cells: np.ndarray, heat: np.ndarray, floor: float) -> Iterator[Detection]:
    heat = heat.copy()
    while heat[best := int(heat.argmax())] >= floor:
        x0, y0, x1, y1 = cells[best].tolist()
        yield Detection((x0, y0, x1, y1), _chance(heat[best]), "")
        heat[boxes.iou(cells[best], cells) > 0.4] = heat[best] = -np.inf


def _chance(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))


def _is_group(detection: Detection, others: Sequence[Detection]) -> bool:
    """Whether a box is only drawn round several others, which are about as sure."""
    held = np.array(
        [
            d.box
            for d in others
            if d.score >= 0.9 * detection.score
            and boxes.holds(detection.box, d.box)
            and boxes.area(d.box) < 0.7 * boxes.area(detection.box)
        ]
    )
    if len(held) < 2 or detection.score >= CERTAIN:
        return False
    return bool(boxes.iou(detection.box, [*held[:, :2].min(0), *held[:, 2:].max(0)]) > 0.8)


def _plainness(detection: Detection, size: rle.Size) -> float:
    """Sure, large and whole."""
    (x0, y0, x1, y1), (height, width) = detection.box, size
    cut_off = min(x0, y0, width - x1, height - y1) < 0.005 * width
    return detection.score**4 * float(boxes.area(detection.box)) ** 0.25 * (0.7 if cut_off else 1)
