"""The cpu preset's three presence scores, each with the same score for fixed decoys."""

from dataclasses import dataclass

import numpy as np

from earmark.core.constraints import judge
from earmark.core.query import Constraint, Kind, Query
from earmark.core.track import Track
from earmark.evidence.motion import path_of
from earmark.evidence.noun import noun_score
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.shortlist import Shortlist
from earmark.evidence.traits import description, traits
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.scene import Scene
from earmark.objects.scene_features import Models, SceneFeatures
from earmark.objects.vocabulary import DECOYS, a, relatives
from earmark.pipeline.roles import Score
from earmark.protocols import Samples

_UNLIKE = -0.5  # log-odds below which a score names a misfit
_NO_OBJECTION = 1.0
_TRAIT_DOUBT = 2.0  # a trait that holds seldom scores below 0, so doubt about one counts double
_DECOY_MOTIONS = (
    *(Constraint(Kind.DIRECTION, way) for way in ("left", "right", "toward", "away")),
    *(Constraint(Kind.MOVING, negated=still) for still in (False, True)),
)


@dataclass(frozen=True)
class _Scorer:
    models: Models

    def subject_of(self, scene: Scene, query: Query, track: Track) -> ObjectFeatures:
        """Of several instances, the one most like the first subject stands for them all."""
        shortlist = self.shortlist(scene, query)
        found = [ObjectFeatures.of(shortlist.features, i) for i in track.instances if i.masks]
        return max(found, key=shortlist.noun_score)

    def shortlist(self, scene: Scene, query: Query) -> Shortlist:
        return Shortlist.of(SceneFeatures(self.models, scene), query)


class SubjectScore(_Scorer):
    """How well the track looks like the subject, beside every other everyday noun."""

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        noun, thing = query.subjects[0].noun, self.subject_of(scene, query, track)
        found, value = noun_score(thing, noun), self.shortlist(scene, query).noun_score(thing)
        misfit = (
            f"it looks more like {a(found.rival)} than {a(noun or 'thing')}"
            if value < _UNLIKE
            else None
        )
        decoys = np.where(relatives(noun)[1], found.others, found.others.min())
        if value != found.value:  # the search vouches for it, so no other noun can outrank it
            decoys = decoys.clip(max=0)
        decoys -= max(value - _bounded(value), 0)  # so that the bound costs it no rank
        return Score(_bounded(value), tuple(decoys.tolist()), misfit)


class RestScore(_Scorer):
    """How well it fits the rest of the sentence, which is only as well as its weakest part."""

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        looks = self.subject_of(scene, query, track)
        checks = [(min(t.fit, _TRAIT_DOUBT * t.fit), t.misfit) for t in traits(looks, query)]
        # Stage 4 has compared look-alikes already; here each constraint stands on its own.
        if stated := [c for c in query.constraints if not c.soft]:
            verdicts = judge(stated, [path_of(scene, i) for i in track.instances if i.masks], None)
            best = max(verdicts, key=lambda verdict: verdict.fit)
            checks.append((_NO_OBJECTION + _log_odds(best.fit), f"it {best.reason}"))
        value, misfit = min([(_NO_OBJECTION, ""), *checks])
        path = path_of(scene, looks.instance)
        decoys = [_log_odds(judge([c], [path], 1)[0].fit) for c in _DECOY_MOTIONS]
        decoys += [_log_odds(share) for share in looks.colours.values()]
        return Score(_bounded(value), tuple(decoys), misfit if value < 2 * _UNLIKE else None)


class SentenceScore(_Scorer):
    """How the whole sentence ranks among decoy sentences, for the object in its setting."""

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        looks, embedder = self.subject_of(scene, query, track), self.models.embedder
        picture = SIGLIP_SCALE * (looks.portrait + looks.setting) / 2
        decoys = embedder.embed_bank(DECOYS) @ picture
        return Score(
            float(embedder.embed_text(description(query)) @ picture), tuple(decoys.tolist())
        )


def _bounded(log_odds: float) -> float:
    """The classifier adds its scores, so a sure subject must not make up for a wrong colour."""
    return float(np.clip(log_odds, -4, _NO_OBJECTION))


def _log_odds(fit: float) -> float:
    return float(np.log((fit + 0.02) / (1.02 - fit)))
