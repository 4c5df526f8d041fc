"""Candidate generators on large models. Each rests on different evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from earmark.core import cast, constraints, correction
from earmark.core.prompt import Click, Prompt
from earmark.core.query import Query, Thing
from earmark.core.rle import Image, Size
from earmark.core.track import Instance
from earmark.models.large.chat import Chat, plain
from earmark.models.large.replies import Point
from earmark.pipeline.large.questions import MAX_OBJECTS, choose, locate
from earmark.pipeline.roles import Proposal
from earmark.pipeline.scene import Scene
from earmark.protocols import Detector, Tracker

_ENOUGH_POINTS = 0.7  # the share of an object's points that a good track covers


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
        by_object: dict[int, list[Prompt]] = {}
        for point in self.pointer.point(scene.frames, scene.fps, query.text):
            click = Prompt(point.frame, clicks=(Click(point.x, point.y),))
            by_object.setdefault(point.thing, []).append(click)
        starts = [self._best_start(scene, each) for each in [*by_object.values()][:MAX_OBJECTS]]
        return Proposal(tuple(scene.follow_all(starts, self.tracker)))

    def _best_start(self, scene: Scene, clicks: list[Prompt]) -> Prompt:
        """One point can miss, so the object's other points check the track that it gives."""
        covered = {}
        for start in (clicks[len(clicks) // 2], clicks[0], clicks[-1]):
            covered[start] = _votes(scene.follow(start, self.tracker), clicks, scene.size)
            if covered[start] >= _ENOUGH_POINTS * len(clicks):
                break
        return max(covered, key=covered.__getitem__)


@dataclass(frozen=True)
class FrameLevel:
    """Grounds the sentence on several frames separately, and keeps what most frames agree on."""

    chat: Chat

    def propose(self, scene: Scene, query: Query) -> Proposal:
        what = f'what "{plain(query.text)}" refers to'
        prompts = [
            Prompt(frame, box)
            for frame in scene.keyframes
            for box in locate(self.chat, scene.frames[frame], what)
        ]
        instances = scene.follow_all(prompts)
        votes = [_votes(instance, prompts, scene.size) for instance in instances]
        return Proposal(_most_voted(instances, votes, query.subjects))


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
            if instances := _lookalikes(scene, self.detector, [subject]):
                wanted, paths = correction.wanted(subject), [*map(scene.path, instances)]
                meant = correction.meant(
                    constraints.judge(query.constraints, paths, wanted), wanted
                )
                chosen += [instances[index] for index in meant if instances[index] not in chosen]
        return Proposal(tuple(chosen))


@dataclass(frozen=True)
class EndToEnd:
    segmenter: Segmenter

    def propose(self, scene: Scene, query: Query) -> Proposal:
        instance = self.segmenter.segment(scene.frames, query.text)
        return Proposal((instance,), merged=True) if instance.masks else Proposal()


def _lookalikes(scene: Scene, detector: Detector, subjects: Sequence[Thing]) -> list[Instance]:
    """Every instance of the subjects, the surest first."""
    found = [
        (detection.score, Prompt(frame, detection.box))
        for subject in subjects
        for frame in scene.keyframes
        for detection in detector.detect(scene.frames[frame], subject.phrase or "object")[
            :MAX_OBJECTS
        ]
    ]
    found.sort(key=lambda pair: -pair[0])
    return scene.follow_all([prompt for _, prompt in found])[:MAX_OBJECTS]


def _most_voted(
    instances: Sequence[Instance], votes: Sequence[int], subjects: Sequence[Thing]
) -> tuple[Instance, ...]:
    """As many as the subjects add up to; for an open plural, all with half of the most votes."""
    ranked = sorted(range(len(instances)), key=lambda index: -votes[index])
    counts = [correction.wanted(subject) or 0 for subject in subjects]
    if all(counts):
        return tuple(instances[index] for index in ranked[: sum(counts)])
    return tuple(instances[index] for index in ranked if 2 * votes[index] >= max(votes))


def _votes(instance: Instance, prompts: Sequence[Prompt], size: Size) -> int:
    """On how many frames a prompt lands on the instance."""
    return len({prompt.frame for prompt in prompts if cast.shows(prompt, instance, size)})
