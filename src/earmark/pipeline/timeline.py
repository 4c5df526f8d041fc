"""Joins one query's findings, scene by scene, into an answer for the whole video."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from earmark.core import boxes, colour, rle
from earmark.core.answer import Reasons
from earmark.core.correction import wanted
from earmark.core.prompt import Prompt
from earmark.core.query import Query
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance, Track
from earmark.pipeline.scene import Scene
from earmark.pipeline.spill import SpilledMasks, SpillFile
from earmark.pipeline.stages import Finding

_REMEMBERED = 32  # targets that can be known again after a cut or a time out of view
_JOIN_FRAMES = 3  # a track may end this far from the edge of its span and still be joined


@dataclass(eq=False)
class _Identity:
    masks: SpilledMasks
    confidence: dict[int, float] = field(default_factory=dict)
    meant: bool = False
    last: tuple[int, Rle] | None = None
    palette: np.ndarray | None = None


class Timeline:
    """An object that the sentence means in one span is masked for as long as it stays in view."""

    def __init__(self, query: Query, size: Size, enlarge: "Enlarger") -> None:
        self._query, self._size, self._enlarge = query, size, enlarge
        self._spill = SpillFile()
        self._targets: list[_Identity] = []
        self._recent: deque[_Identity] = deque(maxlen=_REMEMBERED)
        self._onstage: list[_Identity] = []
        self._best: tuple[Finding, int] | None = None  # and the first frame of its span
        self._alone = True

    def add(self, scene: Scene, finding: Finding) -> None:
        self._alone = scene.span.alone
        if not self._best or _merit(finding) > _merit(self._best[0]):
            self._best = finding, scene.span.first
        if not self._alone:
            self._link(scene, finding)

    def finish(self, length: int) -> tuple[Track, bool, float, Reasons]:
        """The reasons, and a rejected match, are those of the span that fitted best."""
        assert self._best
        finding, first = self._best

        def placed(track: Track) -> Track:
            instances = tuple(self._enlarge(i, track.size, first) for i in track.instances)
            return Track(self._size, length, instances, track.merged)

        match = placed(finding.match)
        if self._targets:
            instances = tuple(Instance(t.masks, t.confidence) for t in self._targets)
            match = replace(match, instances=instances)
        reasons = finding.reasons
        candidates = tuple(replace(c, track=placed(c.track)) for c in reasons.candidates)
        notes = reasons.notes
        if not self._alone:
            notes += (
                f"these reasons are for frames {first} to {first + finding.match.length - 1}",
            )
        return (
            match,
            finding.present,
            finding.probability,
            replace(reasons, candidates=candidates, notes=notes),
        )

    def _link(self, scene: Scene, finding: Finding) -> None:
        picked = list(finding.match.instances) if finding.present else []
        others = [
            i for i in finding.lookalikes if not any(i.coincides(p, scene.size) for p in picked)
        ]
        waiting = list(self._onstage) if scene.span.continues_shot else []
        cast = [(i, _continued(scene, i, waiting)) for i in [*picked, *others]]
        for target in waiting:
            carried = _carried_on(scene, target)
            if carried and not any(carried.coincides(other, scene.size) for other, _ in cast):
                cast.append((carried, target))
        # "The man in red" stays the man that he was, even if another now fits a little better.
        settled = (
            not self._query.constraints
            and len(self._query.subjects) == 1
            and sum(bool(known and known.meant) for _, known in cast)
            >= (wanted(self._query.subjects[0]) or np.inf)
        )
        self._onstage = []
        for number, (instance, identity) in enumerate(cast):
            meant = number < len(picked) and not settled
            palette = _palette(scene, instance) if meant else None
            if not identity and palette is not None:
                identity = self._returning(palette, [*self._onstage, *(i for _, i in cast)])
            identity = identity or _Identity(SpilledMasks(self._spill))
            if meant and not identity.meant:
                identity.meant, identity.palette = True, palette
                self._targets.append(identity)
                self._recent.append(identity)
            for frame, runs in instance.masks.items():
                identity.masks.add(
                    scene.span.first + frame, rle.resize(runs, scene.size, self._size)
                )
            identity.confidence |= {scene.span.first + f: c for f, c in instance.confidence.items()}
            identity.last = (
                scene.span.first + max(instance.masks),
                instance.masks[max(instance.masks)],
            )
            self._onstage.append(identity)

    def _returning(self, palette: np.ndarray, busy: Iterable[_Identity | None]) -> _Identity | None:
        free = set(self._recent) - set(busy)
        likeness = {
            t: float(palette @ t.palette)
            for t in self._recent
            if t in free and t.palette is not None
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= colour.SAME else None


class Enlarger:
    """Puts instances in the video's own size and frame numbers; each once, however often used."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._done: dict[tuple[str, int], Instance] = {}

    def __call__(self, instance: Instance, size: Size, first: int) -> Instance:
        key = instance.digest, first
        if key not in self._done:
            self._done[key] = Instance(
                {
                    first + f: rle.resize(runs, size, self._size)
                    for f, runs in instance.masks.items()
                },
                {first + f: sure for f, sure in instance.confidence.items()},
            )
        return self._done[key]


def _merit(finding: Finding) -> tuple[bool, float]:
    return finding.present, finding.probability


def _continued(scene: Scene, instance: Instance, waiting: list[_Identity]) -> _Identity | None:
    """Take from `waiting` the object that ended the last span where this one begins."""
    start = min(instance.masks)
    here = rle.box(instance.masks[start], scene.size)
    overlaps = {
        identity: float(boxes.iou(here, rle.box(identity.last[1], scene.size)))
        for identity in waiting
        if identity.last and scene.span.first + start - identity.last[0] <= 2 * _JOIN_FRAMES
    }
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    if best is None or overlaps[best] < 0.25:
        return None
    waiting.remove(best)
    return best


def _carried_on(scene: Scene, target: _Identity) -> Instance | None:
    """A target that ended the last span in view, and that no keyframe of this one showed."""
    if target.palette is None or not target.last or target.last[0] != scene.span.first - 1:
        return None
    instance = scene.follow(Prompt(0, rle.box(target.last[1], scene.size)))
    # If it has just left, its box holds only scenery.
    if instance.masks and _palette(scene, instance) @ target.palette >= colour.ALIKE:
        return instance
    return None


def _palette(scene: Scene, instance: Instance) -> np.ndarray:
    frame = max(instance.masks, key=lambda f: rle.area(instance.masks[f], scene.size))
    return scene.memo.keep(
        np.ndarray,
        ("palette", instance.digest),
        lambda: colour.palette(scene.frames[frame], rle.decode(instance.masks[frame], scene.size)),
    )
