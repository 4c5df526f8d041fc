"""Fills the object table: follows all that a search finds, and keeps who is who."""

from collections import defaultdict
from collections.abc import Container, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from earmark.cache.keys import code_of
from earmark.core import boxes, rle
from earmark.core.identity import SAME_PLACE
from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Rle
from earmark.objects.follow import Sweep
from earmark.objects.link import link
from earmark.objects.novelty import novel_boxes
from earmark.objects.scene import Scene
from earmark.objects.table import CERTAIN, SURE, ObjectTable, Search, TableObject
from earmark.protocols import Detection, Event, GroupTracker

MOST_IN_VIEW = 200
_GLANCES = 4  # per keyframe, so that a quarter of a second holds one
_PATIENCE_SECONDS = 1.0  # an object unseen for longer is left for the detector to find again
_RELATED, _CLOSE = 0.3, 0.6  # IoU of a detection's box with a track's
_TAKEN = 0.4  # an outline with more of its pixels in tracks is no new object
_HELD = 0.7  # an outline with more of a track's pixels is that object, whole
_FILLED = 0.75  # IoU of a detection's box with its track's, below which a part is missing
_GROWN = 1.3
_MISSES = 2  # keyframes in a row


def fill(scene: Scene, search: Search) -> ObjectTable:
    if isinstance(scene.tracker, GroupTracker):
        return _Census(scene, search, scene.tracker).table()
    # Any other tracker takes one object at a time, from the keyframes alone.
    found = [(d, frame) for frame in scene.keyframes for d in search.detect(frame, None)]
    prompts = (
        Prompt(frame, detection.box)
        for detection, frame in sorted(found, key=lambda pair: -pair[0].score)
        if (runs := search.outline(frame, detection)) and search.accepts(frame, detection, runs)
    )
    return ObjectTable(tuple(map(TableObject, scene.follow_all(prompts))))


class _Census:
    """Sweeps through the video, and stops to compare its tracks with the detections."""

    def __init__(self, scene: Scene, search: Search, tracker: GroupTracker) -> None:
        self._scene, self._search, self._size = scene, search, scene.size
        self._sweep = Sweep(scene, tracker, scene.matcher, _PATIENCE_SECONDS)
        self._scores: dict[int, list[float]] = defaultdict(list)
        self._crowded: list[int] = []

    def table(self) -> ObjectTable:
        scene, sweep = self._scene, self._sweep
        sweep.run(scene.keyframes, self._at_keyframe, self._look_back)
        # Only now is it known which changes between keyframes no track explains.
        sweep.run(scene.spaced(_GLANCES), self._glance, self._review)
        numbers = [n for n in range(len(sweep)) if sweep.instance(n).masks]
        groups = link(scene, [sweep.instance(number) for number in numbers])
        objects = tuple(self._joined([numbers[n] for n in group]) for group in groups)
        notes = [
            f"more than {MOST_IN_VIEW} such objects are in view at {frame / scene.fps:.1f} s, "
            "and the least certain of them are left out"
            for frame in self._crowded[:1]
        ]
        return ObjectTable(objects, tuple(notes))

    def _at_keyframe(self, frame: int) -> None:
        self._scene.progress(Event("finding objects", frame, self._scene.length))
        detections = self._search.detect(frame, None)
        self._reconcile(frame, detections, self._confirm(frame, detections))

    def _glance(self, frame: int) -> None:
        """Between keyframes, the detector is asked only if something new is in view."""
        self._scene.progress(Event("finding brief objects", frame, self._scene.length))
        if self._is_keyframe(frame):
            self._review(frame)
        elif novel := self._novel(frame):
            detections = self._search.detect(frame, novel)
            owners = _assign(detections, self._boxes(frame))
            known = [
                n for n, d in enumerate(detections) if not boxes.shared_area(d.box, novel).any()
            ]
            self._reconcile(frame, detections, owners, known)

    def _look_back(self, frame: int) -> None:
        self._scene.progress(Event("looking back", self._scene.length - frame, self._scene.length))
        self._review(frame)

    def _review(self, frame: int) -> None:
        if self._is_keyframe(frame) and any(map(self._sweep.is_following, self._boxes(frame))):
            self._confirm(frame, self._search.detect(frame, None))

    def _reconcile(
        self,
        frame: int,
        detections: Sequence[Detection],
        owners: dict[int, int],
        ignored: Container[int] = (),
    ) -> None:
        tracked = self._boxes(frame)
        claimed = {number: detections[at] for at, number in owners.items()}
        for at, number in list(owners.items()):
            if boxes.iou(detections[at].box, tracked[number]) >= _CLOSE or at in ignored:
                continue
            if self._is_beside(frame, detections[at], number):
                del owners[at], claimed[number]
            else:
                self._grow(frame, number, detections[at])
        for at, detection in enumerate(detections):
            is_new = at not in owners and at not in ignored
            if is_new and (born := self._admit(frame, detection, claimed)) is not None:
                self._scores[born].append(detection.score)
                claimed[born] = detection

    def _is_keyframe(self, frame: int) -> bool:
        return self._scene.keyframes_beside(frame)[0] == frame

    def _boxes(self, frame: int) -> dict[int, Box]:
        return {n: rle.box(runs, self._size) for n, runs in self._sweep.masks_on(frame).items()}

    def _confirm(self, frame: int, detections: Sequence[Detection]) -> dict[int, int]:
        """Note which tracks the detector sees on a keyframe, and which it misses."""
        tracked = self._boxes(frame)
        owners = _assign(detections, tracked)
        seen = {number: detections[at] for at, number in owners.items()}
        for number in filter(self._sweep.is_following, tracked):
            if number not in seen:
                self._doubt(frame, number)
            elif boxes.iou(seen[number].box, tracked[number]) > SAME_PLACE:
                self._scores[number].append(seen[number].score)
        return owners

    def _novel(self, frame: int) -> list[Box]:
        """What neither keyframe beside this frame shows, and no track holds."""
        scene, tracked = self._scene, self._boxes(frame).values()

        def compute() -> list[Box]:
            beside = [scene.frames[other] for other in scene.keyframes_beside(frame)]
            return novel_boxes(scene.frames[frame], beside)

        key = "novel", code_of(novel_boxes.__module__), frame
        return [
            box
            for box in scene.memo.keep(list[Box], key, compute)
            if sum(boxes.shared_area(box, held) for held in tracked) < _CLOSE * boxes.area(box)
        ]

    def _doubt(self, frame: int, number: int) -> None:
        """Stop following what the detector keeps missing, unless a closer look speaks for it."""
        scores = self._scores[number]
        scores.append(0.0)
        if any(scores[-_MISSES:]):
            return
        runs = self._sweep.masks_on(frame)[number]
        if not self._search.accepts(frame, Detection(rle.box(runs, self._size), 0, ""), runs):
            mistaken = max(scores) < CERTAIN and 2 * scores.count(0) > len(scores)
            self._sweep.stop(number, forget=mistaken)

    def _is_beside(self, frame: int, detection: Detection, number: int) -> bool:
        """Whether a detection shows a track's neighbour, although their boxes overlap."""
        outline, own = self._search.outline(frame, detection), self._sweep.masks_on(frame)[number]
        if outline is None or _encloses(detection, rle.box(own, self._size)):
            return False
        shared = rle.shared_area(outline, own, self._size)
        return shared < min(
            _TAKEN * rle.area(outline, self._size), _HELD * rle.area(own, self._size)
        )

    def _grow(self, frame: int, number: int, detection: Detection) -> None:
        """Give a track the rest of its object, if it holds only a part."""
        if detection.score < SURE or not self._sweep.is_following(number):
            return
        if not (outline := self._search.outline(frame, detection)):
            return
        size, others = self._size, self._sweep.masks_on(frame)
        own = others.pop(number)
        whole = rle.without(outline, list(others.values()), size)
        holds = rle.shared_area(whole, own, size) > _HELD * rle.area(own, size)
        if not holds and _encloses(detection, rle.box(own, size)):  # an occluder divides it
            whole, holds = rle.union([whole, own], size), True
        if holds and rle.area(whole, size) > _GROWN * rle.area(own, size):
            self._sweep.restart(number, frame, whole)

    def _admit(self, frame: int, detection: Detection, claimed: dict[int, Detection]) -> int | None:
        """Start a track for a detection that has none. Other detections vouch for `claimed`."""
        size, masks = self._size, self._sweep.masks_on(frame)
        if len(masks) >= MOST_IN_VIEW:
            self._crowded.append(frame)
            return None
        if not (outline := self._search.outline(frame, detection)):
            return None
        area = rle.area(outline, size)
        shares = {n: rle.shared_area(outline, runs, size) / area for n, runs in masks.items()}
        touching = [masks[number] for number, share in shares.items() if share]
        runs, holder = rle.without(outline, touching, size), None
        if self._completes(frame, detection, runs, claimed):
            return None
        if sum(shares.values()) > _TAKEN:
            holder = max(shares, key=shares.__getitem__)
            if holder not in claimed:
                self._grow(frame, holder, detection)
                return None
            if self._sweep.is_following(holder) and self._has_merged(
                detection, outline, masks[holder], claimed[holder]
            ):
                runs = rle.without(outline, [m for m in touching if m != masks[holder]], size)
            elif _stands_behind(detection, runs, outline, size):
                holder = None
            else:
                return None
        if not (rle.area(runs, size) and self._search.accepts(frame, detection, outline)):
            return None
        if holder is not None:
            self._sweep.split(holder, frame, rle.without(masks[holder], [runs], size))
        return self._sweep.start(frame, Prompt(frame, mask=runs))

    def _completes(
        self, frame: int, detection: Detection, runs: Rle, claimed: dict[int, Detection]
    ) -> bool:
        """In a surer detection's box, a mere peak or what fills a gap is part of that object."""
        size, masks = self._size, self._sweep.masks_on(frame)
        for number, whole in claimed.items():
            inside = whole.score > detection.score and _encloses(whole, detection.box)
            if inside and number in masks and self._sweep.is_following(number):
                joined = rle.union([masks[number], runs], size)
                before, after = boxes.iou(
                    whole.box, [rle.box(r, size) for r in (masks[number], joined)]
                )
                if not detection.label or (before < _FILLED and after > before + 0.05):
                    self._sweep.restart(number, frame, joined)
                    return True
        return False

    def _has_merged(self, detection: Detection, outline: Rle, held: Rle, own: Detection) -> bool:
        """Whether a track holds a second object beside the one that its own detection shows."""
        rest = rle.without(held, [outline], self._size)
        fits_rest, fits_all = boxes.iou(own.box, [rle.box(r, self._size) for r in (rest, held)])
        return bool(
            detection.score >= SURE
            and fits_rest > fits_all
            and rle.area(rest, self._size) > _TAKEN * rle.area(held, self._size)
            and boxes.iou(detection.box, rle.box(rest, self._size)) < _CLOSE
        )

    def _joined(self, numbers: Sequence[int]) -> TableObject:
        pieces = sorted(map(self._sweep.instance, numbers), key=lambda piece: len(piece.masks))
        instance = pieces[0]
        if len(pieces) > 1:  # where two overlap, the longer is kept
            instance = self._scene.memo.spill.instance(
                (mask for piece in pieces for mask in piece.masks.items()),
                {frame: sure for piece in pieces for frame, sure in piece.confidence.items()},
            )
        scores = [score for number in numbers for score in self._scores[number]]
        return TableObject(
            instance, max(scores) if max(scores) >= CERTAIN else float(np.quantile(scores, 0.75))
        )


def _assign(detections: Sequence[Detection], tracked: dict[int, Box]) -> dict[int, int]:
    """The track of each detection that has one, by the detection's position."""
    if not (detections and tracked):
        return {}
    overlaps = np.array([boxes.iou(d.box, list(tracked.values())) for d in detections])
    inside = np.array([[_encloses(d, box) for box in tracked.values()] for d in detections])
    related = overlaps >= np.where(inside, _RELATED / 2, _RELATED)
    gains = overlaps * related * [[1 + d.score] for d in detections]
    numbers = list(tracked)
    pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return {int(row): numbers[column] for row, column in pairs if gains[row, column]}


def _encloses(detection: Detection, box: Box) -> bool:
    """Whether a sure detection, with the right label, has a box within its own."""
    return boxes.holds(detection.box, box) and detection.score > SURE


def _stands_behind(detection: Detection, free: Rle, outline: Rle, size: rle.Size) -> bool:
    """Whether the untracked part of an outline is what was detected, the rest being in front."""
    return bool(
        rle.area(free, size) > 0.25 * rle.area(outline, size)
        and boxes.iou(detection.box, rle.box(free, size)) > 0.5
    )
