"""Joins the pieces of an object's track, either side of a cut or of a time out of view."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from earmark.core import boxes, identity, rle
from earmark.core.track import Instance
from earmark.objects.scene import Scene

_VIEWS = 4
_REMEMBERED = 200  # a piece is compared with this many before it
_TOGETHER_SECONDS = 0.35  # pieces that are apart on screen for longer are two objects
_COAST_SECONDS = 3.0  # for how long an object's course says where it is
_PACE_SECONDS = 0.6
_PLACE_WEIGHT = identity.SAME_LOOKS - identity.ALIKE


def link(scene: Scene, pieces: Sequence[Instance]) -> list[list[int]]:
    """The pieces of each object. Objects come in the order that they appear."""
    known = [_Piece(scene, instance) for instance in pieces]
    order = sorted(range(len(known)), key=lambda n: known[n].first)
    pairs = [(a, b) for at, b in enumerate(order) for a in order[max(at - _REMEMBERED, 0) : at]]
    apart = {pair for pair in pairs if _are_two(known[pair[0]], known[pair[1]])}
    rivals: dict[int, set[int]] = {number: set() for number in order}
    for a, b in apart:
        rivals[a].add(b)
        rivals[b].add(a)

    @cache
    def confusion(number: int) -> float:
        """How like it is to the objects that it is known not to be."""
        return max((known[number].likeness(known[other]) for other in rivals[number]), default=0)

    def merit(a: int, b: int) -> float:
        """Above 0, they are one object. Look-alikes raise what looks alone must prove."""
        first, second = known[a], known[b]
        if first.shared_seconds(second) > _TOGETHER_SECONDS:
            return 1.0
        place = _continuity(first, second)
        cut = scene.scan.shot(first.last) != scene.scan.shot(second.first)
        least = identity.AFTER_CUT if cut else identity.SAME_LOOKS
        needed = least if place > 0.5 else max(least, confusion(a), confusion(b))
        return first.likeness(second) + _PLACE_WEIGHT * place - needed

    merits = {pair: merit(*pair) for pair in pairs if pair not in apart}
    groups = {number: {number} for number in order}
    for a, b in sorted((p for p in merits if merits[p] > 0), key=lambda pair: -merits[pair]):
        if groups[a] is not groups[b] and not any(rivals[n] & groups[b] for n in groups[a]):
            joined = groups[a] | groups[b]
            groups |= dict.fromkeys(joined, joined)
    distinct = dict.fromkeys(frozenset(groups[number]) for number in order)
    return [sorted(group) for group in distinct]


@dataclass(frozen=True)
class _Piece:
    scene: Scene
    instance: Instance

    @cached_property
    def frames(self) -> np.ndarray:
        return np.fromiter(self.instance.masks, int)

    @cached_property
    def first(self) -> int:
        return int(self.frames[0])

    @cached_property
    def last(self) -> int:
        return int(self.frames[-1])

    def shared_seconds(self, other: "_Piece") -> float:
        if self.last < other.first or other.last < self.first:
            return 0.0
        return len(np.intersect1d(self.frames, other.frames, True)) / self.scene.fps

    def likeness(self, other: "_Piece") -> float:
        """Each view's best match among the other's, averaged."""
        products = self._views @ other._views.T
        return float(products.max(0).mean() + products.max(1).mean()) / 2

    def course(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Its place on the last of these frames, its travel per frame, and its size."""
        recent = frames[np.abs(frames - frames[-1]) <= _PACE_SECONDS * self.scene.fps]
        then, now = (rle.box(self.instance.masks[f], self.scene.size) for f in recent[[0, -1]])
        pace = (boxes.centre(now) - boxes.centre(then)) / (recent[-1] - recent[0] or np.inf)
        return boxes.centre(now), pace, float(max(*boxes.extent(now), *boxes.extent(then)))

    @cached_property
    def _views(self) -> np.ndarray:
        scene, masks = self.scene, self.instance.masks
        pictures = np.unique([scene.scan.picture(frame) for frame in masks])
        parts = np.array_split(pictures, min(_VIEWS, len(pictures)))
        frames = [max(p.tolist(), key=lambda f: rle.area(masks[f], scene.size)) for p in parts]
        return np.stack([scene.appearance(frame, masks[frame]) for frame in frames])


def _are_two(first: _Piece, second: _Piece) -> bool:
    """A brief overlap is a handover, unless the pieces are far apart."""
    seconds = first.shared_seconds(second)
    if not seconds or identity.same_object(first.instance, second.instance, first.scene.size):
        return False
    frame = int(np.intersect1d(first.frames, second.frames, True)[0])
    one, other = (
        rle.box(piece.instance.masks[frame], first.scene.size) for piece in (first, second)
    )
    brief = seconds <= min(
        _TOGETHER_SECONDS, min(map(len, (first.frames, second.frames))) / first.scene.fps / 3
    )
    return not (brief and boxes.shared_area(one, other) > 0)


def _continuity(first: _Piece, second: _Piece) -> float:
    """1 where the second begins on the first one's course, 0 where that says nothing, -1 if it
    could not have got there."""
    scene = first.scene
    before = first.frames[first.frames <= second.first]
    gap = second.first - int(before[-1])
    if gap > _COAST_SECONDS * scene.fps or scene.scan.shot(before[-1]) != scene.scan.shot(
        second.first
    ):
        return 0.0
    gone, pace, body = first.course(before)
    back, later_pace, later_body = second.course(second.frames[::-1])
    ways = np.array([np.zeros(2), pace, later_pace, (pace + later_pace) / 2]) * gap
    miss = np.linalg.norm(back - gone - ways, axis=1).min() / max(body, later_body)
    return float(np.clip(1.5 - miss / (0.5 + 0.5 * gap / scene.fps), -1, 1))
