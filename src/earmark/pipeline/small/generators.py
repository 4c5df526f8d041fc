"""The four candidate generators of the cpu preset. They share tracks, and differ in evidence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core import boxes, identity
from earmark.core.constraints import Verdict, judge
from earmark.core.correction import meant, wanted
from earmark.core.query import Query, Thing
from earmark.evidence.motion import path_of
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.shortlist import Shortlist
from earmark.evidence.traits import description
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.footage import spread
from earmark.objects.scene import Scene
from earmark.objects.scene_features import Models, SceneFeatures
from earmark.objects.vocabulary import photo_of
from earmark.pipeline.roles import Proposal


@dataclass(frozen=True)
class _Generator(ABC):
    models: Models

    @abstractmethod
    def choose(self, shortlist: Shortlist) -> list[ObjectFeatures]:
        """The instances of the first subject that this generator's evidence points to."""

    def propose(self, scene: Scene, query: Query) -> Proposal:
        shortlist = Shortlist.of(SceneFeatures(self.models, scene), query)
        chosen = self.choose(shortlist) if shortlist.members else []
        joined = [
            c
            for thing in query.subjects[1:]
            for c in _companions(shortlist.features, thing, chosen)
        ]
        return Proposal(
            tuple(looks.instance for looks in (*chosen, *joined)),
            lookalikes=tuple(looks.instance for looks in shortlist.lookalikes),
            objects=tuple(each.instance for each in shortlist.table.objects),
            notes=shortlist.table.notes,
        )


class PointGuided(_Generator):
    """Takes the objects under the peaks of OWL-ViT's dense map for the words."""

    def choose(self, shortlist: Shortlist) -> list[ObjectFeatures]:
        query = shortlist.query
        texts = self.models.finder.embed_texts(
            [photo_of(query.subjects[0].phrase), description(query)]
        )
        heat = [member.heat(texts).mean() + 0.5 * member.prominence for member in shortlist.members]
        return _measured(shortlist, _near_best(shortlist.members, heat, within=2.0))


class FrameLevel(_Generator):
    """Takes the objects whose best single picture fits the words. It knows no motion."""

    def choose(self, shortlist: Shortlist) -> list[ObjectFeatures]:
        scores = [
            max(map(shortlist.pictured, member.portraits)) + member.prominence
            for member in shortlist.members
        ]
        return _near_best(shortlist.members, scores, within=4.0)[
            : wanted(shortlist.query.subjects[0])
        ]


class Structured(_Generator):
    """Takes every instance of the parsed subject, and tests each trait and constraint in turn."""

    def choose(self, shortlist: Shortlist) -> list[ObjectFeatures]:
        return _measured(shortlist, shortlist.lookalikes)


class WholeTrack(_Generator):
    """Weighs each whole track, in its setting and with its motion, against the whole sentence."""

    def choose(self, shortlist: Shortlist) -> list[ObjectFeatures]:
        members, number = shortlist.members, wanted(shortlist.query.subjects[0])
        if len(members) == 1:
            return members
        text = self.models.embedder.embed_text(shortlist.query.text.rstrip("."))
        pictured = [SIGLIP_SCALE * float(text @ (m.portrait + m.setting)) / 2 for m in members]
        verdicts = _verdicts(shortlist, members)
        scores = [
            0.5 * picture + 10 * verdict.fit + 0.5 * m.prominence
            for m, picture, verdict in zip(members, pictured, verdicts, strict=True)
        ]
        return _near_best(members, scores, within=np.inf if number else 3.0)[:number]


def _near_best(
    members: Sequence[ObjectFeatures], scores: Sequence[float] | np.ndarray, within: float
) -> list[ObjectFeatures]:
    order = np.argsort(np.negative(scores), kind="stable")
    return [members[n] for n in order if scores[n] >= scores[order[0]] - within]


def _verdicts(shortlist: Shortlist, members: Sequence[ObjectFeatures]) -> list[Verdict]:
    query, scene = shortlist.query, shortlist.features.scene
    if not query.constraints:
        return [Verdict()] * len(members)
    return judge(
        query.constraints, [path_of(scene, m.instance) for m in members], wanted(query.subjects[0])
    )


def _measured(shortlist: Shortlist, members: Sequence[ObjectFeatures]) -> list[ObjectFeatures]:
    """Those that move or lie as the sentence says; if none does, the likeliest as a near match."""
    number = wanted(shortlist.query.subjects[0])
    return [members[n] for n in meant(_verdicts(shortlist, members), number) or [0]]


def _companions(
    features: SceneFeatures, thing: Thing, chosen: Sequence[ObjectFeatures]
) -> list[ObjectFeatures]:
    """A joined subject ("and its rider") is the instance of it that keeps closest to the first."""
    if not chosen:
        return []
    every = Thing(thing.noun, thing.phrase, thing.colours, plural=True)
    found = Shortlist.of(features, Query(thing.phrase, (every,))).lookalikes
    found = [
        f
        for f in found
        if not any(
            identity.same_object(f.instance, c.instance, features.scene.size) for c in chosen
        )
    ]
    gaps = [min(_gap(first, other) for first in chosen) for other in found]
    return _near_best(found, np.negative(gaps), within=0.25)[: wanted(thing)] if found else []


def _gap(first: ObjectFeatures, other: ObjectFeatures) -> float:
    """The usual distance between two objects, in sizes of the first."""
    frames = spread([f for f in first.instance.masks if f in other.instance.masks], 16)
    gaps = [
        np.linalg.norm(boxes.centre(first.box(f)) - boxes.centre(other.box(f)))
        / np.linalg.norm(boxes.extent(first.box(f)))
        for f in frames
    ]
    return float(np.median(gaps)) if gaps else 1e3
