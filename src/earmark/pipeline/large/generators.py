"""Candidate generators on large models. Each rests on different evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from earmark.core import constraints, correction, identity
from earmark.core.prompt import Click, Prompt
from earmark.core.query import Query, Thing
from earmark.core.rle import Box, Image, Rle, Size
from earmark.core.track import Instance
from earmark.evidence.object_features import path_of
from earmark.evidence.pictures import CLIP_FRAMES
from earmark.models.large.chat import Chat, plain
from earmark.models.large.replies import Point
from earmark.objects.census import fill
from earmark.objects.footage import spread
from earmark.objects.scene import Scene
from earmark.objects.table import ObjectTable
from earmark.pipeline.large.questions import MAX_OBJECTS, choose, locate
from earmark.pipeline.roles import Proposal
from earmark.protocols import Detection, Detector, Tracker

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
            for frame in spread(scene.spaced(2), CLIP_FRAMES)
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
        tables = [_table(scene, self.detector, subject) for subject in query.subjects]
        found = identity.distinct((o.instance for t in tables for o in t.objects), scene.size)
        # More numbers than this on one picture cannot be read.
        batches = (found[at : at + MAX_OBJECTS] for at in range(0, len(found), MAX_OBJECTS))
        chosen = [i for batch in batches for i in choose(self.chat, scene, query.text, batch)]
        notes = tuple(note for table in tables for note in table.notes)
        return Proposal(tuple(chosen), False, tuple(found), tuple(found), notes)


@dataclass(frozen=True)
class Measured:
    """Chooses among each subject's instances by their measured motion, with no language model."""

    detector: Detector

    def propose(self, scene: Scene, query: Query) -> Proposal:
        chosen: list[Instance] = []
        for branch in query.branches:
            subject = branch.subject
            if instances := [o.instance for o in _table(scene, self.detector, subject).objects]:
                wanted, paths = (
                    correction.wanted(subject),
                    [*map(partial(path_of, scene), instances)],
                )
                meant = correction.meant(
                    constraints.judge(branch.constraints, paths, wanted), wanted
                )
                chosen += [instances[index] for index in meant if instances[index] not in chosen]
        return Proposal(tuple(chosen))


@dataclass(frozen=True)
class EndToEnd:
    segmenter: Segmenter

    def propose(self, scene: Scene, query: Query) -> Proposal:
        instance = self.segmenter.segment(scene.frames, query.text)
        return Proposal((instance,), merged=True) if instance.masks else Proposal()


@dataclass(frozen=True)
class _PhraseSearch:
    scene: Scene
    detector: Detector
    phrase: str

    def detect(self, frame: int, novel: Sequence[Box] | None) -> list[Detection]:
        return self.detector.detect(self.scene.frames[frame], self.phrase)

    def outline(self, frame: int, detection: Detection) -> Rle | None:
        return self.scene.outline(Prompt(frame, detection.box))

    def accepts(self, frame: int, detection: Detection, runs: Rle) -> bool:
        return True


def _table(scene: Scene, detector: Detector, subject: Thing) -> ObjectTable:
    """It is held only for this job, since a detector on a server has no fingerprint."""
    search = _PhraseSearch(scene, detector, subject.phrase or "object")
    return scene.memo.hold(("table", id(detector), search.phrase), lambda: fill(scene, search))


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
    return len(
        {
            prompt.frame
            for prompt in prompts
            if identity.marks(prompt, instance.masks.get(prompt.frame), size)
        }
    )
