"""Candidate generators on large models. Each rests on different evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from earmark.core import constraints, rle
from earmark.core.prompt import Click, Prompt
from earmark.core.query import Query, Thing
from earmark.core.rle import Box, Image, Size
from earmark.core.track import Instance
from earmark.models.large.chat import Chat, plain
from earmark.models.large.replies import Point
from earmark.pipeline.large.pictures import spread
from earmark.pipeline.large.questions import MAX_OBJECTS, choose, locate
from earmark.pipeline.roles import Proposal
from earmark.pipeline.scene import Scene
from earmark.protocols import Detector, Tracker

SEARCHED_FRAMES = 5
_POINTS_TRIED = 3
_ENOUGH_POINTS = 0.7  # the share of an object's points that a good track covers
_SAME_BOX_IOU = 0.5


class Pointer(Protocol):
    def point(self, frames: Sequence[Image], fps: float, text: str) -> list[Point]: ...


class Segmenter(Protocol):
    def segment(self, frames: Sequence[Image], text: str) -> Instance: ...


@dataclass(frozen=True)
class PointGuided:
    """A model watches the clip and points. Each object is tracked from one of its points."""

    pointer: Pointer
    tracker: Tracker | None = None  # None: the scene's

    def propose(self, scene: Scene, query: Query) -> Proposal:
        by_object: dict[int, list[Point]] = {}
        for point in self.pointer.point(scene.frames, scene.fps, query.text):
            by_object.setdefault(point.thing, []).append(point)
        prompts = [self._best_start(scene, each) for each in [*by_object.values()][:MAX_OBJECTS]]
        return Proposal(tuple(scene.follow_all(prompts, self.tracker)))

    def _best_start(self, scene: Scene, points: list[Point]) -> Prompt:
        """One point can miss, so the object's other points check the track that it gives."""
        tried = spread(range(len(points)), _POINTS_TRIED)
        covered = {}
        for index in sorted(tried, key=lambda i: abs(2 * i - len(points))):  # the middle first
            start = points[index]
            prompt = Prompt(start.frame, clicks=(Click(start.x, start.y),))
            instance = scene.follow(prompt, self.tracker)
            covered[prompt] = sum(_covers(instance, point, scene.size) for point in points)
            if covered[prompt] >= _ENOUGH_POINTS * len(points):
                break
        return max(covered, key=covered.__getitem__)


@dataclass(frozen=True)
class FrameLevel:
    """Grounds the sentence on several frames separately, and keeps what most frames agree on."""

    chat: Chat

    def propose(self, scene: Scene, query: Query) -> Proposal:
        what = f'what "{plain(query.text)}" refers to'
        boxes = {frame: locate(self.chat, scene.frames[frame], what) for frame in _searched(scene)}
        instances = scene.follow_all([Prompt(f, box) for f in boxes for box in boxes[f]])
        votes = [
            sum(any(_fills(instance, f, box, scene.size) for box in boxes[f]) for f in boxes)
            for instance in instances
        ]
        return Proposal(_leaders(instances, votes, _wanted(query.subjects)))


@dataclass(frozen=True)
class Structured:
    """Tracks every instance of the subject, numbers them, and asks which the sentence means."""

    detector: Detector
    chat: Chat

    def propose(self, scene: Scene, query: Query) -> Proposal:
        lookalikes = _lookalikes(scene, self.detector, query.subjects)
        if not lookalikes:
            return Proposal()
        chosen = choose(self.chat, scene, query.text, lookalikes)
        return Proposal(tuple(chosen), lookalikes=tuple(lookalikes))


@dataclass(frozen=True)
class Measured:
    """Chooses among each subject's instances by their measured motion, with no language model."""

    detector: Detector

    def propose(self, scene: Scene, query: Query) -> Proposal:
        chosen: list[Instance] = []
        for subject in query.subjects:
            instances = _lookalikes(scene, self.detector, [subject])
            wanted = _wanted([subject])
            verdicts = constraints.judge(query.constraints, [*map(scene.path, instances)], wanted)
            fits = [0 if verdict.failed else verdict.fit for verdict in verdicts]
            chosen += [each for each in _leaders(instances, fits, wanted) if each not in chosen]
        return Proposal(tuple(chosen))


@dataclass(frozen=True)
class EndToEnd:
    segmenter: Segmenter

    def propose(self, scene: Scene, query: Query) -> Proposal:
        instance = self.segmenter.segment(scene.frames, query.text)
        return Proposal((instance,), merged=True) if instance.masks else Proposal()


def _searched(scene: Scene) -> list[int]:
    return spread(range(scene.length), SEARCHED_FRAMES)


def _lookalikes(scene: Scene, detector: Detector, subjects: Sequence[Thing]) -> list[Instance]:
    """Every instance of the subjects, the surest first."""
    found = [
        (detection.score, Prompt(frame, detection.box))
        for subject in subjects
        for frame in _searched(scene)
        for detection in detector.detect(scene.frames[frame], subject.phrase or "object")[
            :MAX_OBJECTS
        ]
    ]
    found.sort(key=lambda pair: -pair[0])
    return scene.follow_all([prompt for _, prompt in found])[:MAX_OBJECTS]


def _wanted(subjects: Sequence[Thing]) -> int | None:
    """How many objects the subjects add up to; None if one is a plural with no count."""
    counts = [thing.count or (0 if thing.plural else 1) for thing in subjects]
    return sum(counts) if all(counts) else None


def _leaders(
    instances: Sequence[Instance], scores: Sequence[float], wanted: int | None
) -> tuple[Instance, ...]:
    """The `wanted` best, or for an open plural all with at least half of the best score."""
    least = max(scores, default=0) / 2 if wanted is None else 0
    ranked = sorted(range(len(instances)), key=lambda index: -scores[index])
    return tuple(instances[i] for i in ranked[:wanted] if scores[i] > 0 and scores[i] >= least)


def _covers(instance: Instance, point: Point, size: Size) -> bool:
    if point.frame not in instance.masks:
        return False
    row, column = min(int(point.y), size[0] - 1), min(int(point.x), size[1] - 1)
    return bool(rle.decode(instance.masks[point.frame], size)[row, column])


def _fills(instance: Instance, frame: int, box: Box, size: Size) -> bool:
    if frame not in instance.masks:
        return False
    own = rle.box(instance.masks[frame], size)
    width = max(min(own[2], box[2]) - max(own[0], box[0]), 0)
    height = max(min(own[3], box[3]) - max(own[1], box[1]), 0)
    areas = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (own, box))
    return width * height >= _SAME_BOX_IOU * (areas - width * height)
