"""The four candidate generators of the cpu preset. They share tracks, and differ in evidence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core import boxes, cast
from earmark.core.constraints import Verdict, judge
from earmark.core.correction import meant, wanted
from earmark.core.query import Query, Thing
from earmark.pipeline.roles import Proposal
from earmark.pipeline.scene import Scene
from earmark.pipeline.small.casting import Casting
from earmark.pipeline.small.likeness import SIGLIP_SCALE
from earmark.pipeline.small.sight import Eyes, Looks, Sight
from earmark.pipeline.small.traits import description
from earmark.pipeline.small.vocabulary import photo_of


@dataclass(frozen=True)
class _Generator(ABC):
    eyes: Eyes

    @abstractmethod
    def choose(self, casting: Casting) -> list[Looks]:
        """The instances of the first subject that this generator's evidence points to."""

    def propose(self, scene: Scene, query: Query) -> Proposal:
        casting = Casting.of(Sight(self.eyes, scene), query)
        chosen = self.choose(casting) if casting.members else []
        joined = [
            c for thing in query.subjects[1:] for c in _companions(casting.sight, thing, chosen)
        ]
        return Proposal(
            tuple(looks.instance for looks in (*chosen, *joined)),
            lookalikes=tuple(looks.instance for looks in casting.lookalikes),
        )


class PointGuided(_Generator):
    """Takes the objects under the peaks of OWL-ViT's dense map for the words."""

    def choose(self, casting: Casting) -> list[Looks]:
        query = casting.query
        texts = self.eyes.finder.embed_texts(
            [photo_of(query.subjects[0].phrase), description(query)]
        )
        heat = [member.heat(texts).mean() for member in casting.members]
        return _measured(casting, _near_best(casting.members, heat, within=2.0))


class FrameLevel(_Generator):
    """Judges each keyframe's boxes apart, and takes the objects that win. It knows no motion."""

    def choose(self, casting: Casting) -> list[Looks]:
        size = casting.sight.scene.size
        scores = {
            lead: casting.pictured(still) + np.log(still.share_of_frame)
            for lead, still in casting.stills.items()
        }
        votes = np.zeros(len(casting.members))
        for lead, score in scores.items():
            best_here = max(s for other, s in scores.items() if other.frame == lead.frame)
            shown = [cast.shows(lead.prompt, m.instance, size) for m in casting.members]
            votes += np.exp((score - best_here) / 2) * np.array(shown)
        if not votes.any():
            return []
        return _near_best(casting.members, np.log(votes + 1e-9), within=2.0)[
            : wanted(casting.query.subjects[0])
        ]


class Structured(_Generator):
    """Takes every instance of the parsed subject, and tests each trait and constraint in turn."""

    def choose(self, casting: Casting) -> list[Looks]:
        return _measured(casting, casting.lookalikes)


class WholeTrack(_Generator):
    """Weighs each whole track, in its setting and with its motion, against the whole sentence."""

    def choose(self, casting: Casting) -> list[Looks]:
        members, number = casting.members, wanted(casting.query.subjects[0])
        if len(members) == 1:
            return members
        text = self.eyes.embedder.embed_text(casting.query.text.rstrip("."))
        pictured = [SIGLIP_SCALE * float(text @ (m.portrait + m.setting)) / 2 for m in members]
        verdicts = _verdicts(casting, members)
        scores = [
            0.5 * picture + 10 * verdict.fit + 0.5 * np.log(m.share_of_frame * len(m.areas))
            for m, picture, verdict in zip(members, pictured, verdicts, strict=True)
        ]
        return _near_best(members, scores, within=np.inf if number else 3.0)[:number]


def _near_best(
    members: Sequence[Looks], scores: Sequence[float] | np.ndarray, within: float
) -> list[Looks]:
    order = np.argsort(np.negative(scores), kind="stable")
    return [members[n] for n in order if scores[n] >= scores[order[0]] - within]


def _verdicts(casting: Casting, members: Sequence[Looks]) -> list[Verdict]:
    query, scene = casting.query, casting.sight.scene
    if not query.constraints:
        return [Verdict()] * len(members)
    return judge(
        query.constraints, [scene.path(m.instance) for m in members], wanted(query.subjects[0])
    )


def _measured(casting: Casting, members: Sequence[Looks]) -> list[Looks]:
    """Those that move or lie as the sentence says; if none does, the likeliest as a near match."""
    number, everyone = wanted(casting.query.subjects[0]), not casting.sight.scene.span.alone
    return [members[n] for n in meant(_verdicts(casting, members), number, everyone) or [0]]


def _companions(sight: Sight, thing: Thing, chosen: Sequence[Looks]) -> list[Looks]:
    """A joined subject ("and its rider") is the instance of it that keeps closest to the first."""
    if not chosen:
        return []
    every = Thing(thing.noun, thing.phrase, thing.colours, plural=True)
    found = Casting.of(sight, Query(thing.phrase, (every,))).lookalikes
    found = [
        f
        for f in found
        if not any(f.instance.coincides(c.instance, sight.scene.size) for c in chosen)
    ]
    gaps = [min(_gap(first, other) for first in chosen) for other in found]
    return _near_best(found, np.negative(gaps), within=0.25)[: wanted(thing)] if found else []


def _gap(first: Looks, other: Looks) -> float:
    """The usual distance between two objects, in sizes of the first."""
    frames = [frame for frame in first.areas if frame in other.areas][::4]
    gaps = [
        np.linalg.norm(boxes.centre(first.box(f)) - boxes.centre(other.box(f)))
        / np.linalg.norm(boxes.extent(first.box(f)))
        for f in frames
    ]
    return float(np.median(gaps)) if gaps else 1e3
