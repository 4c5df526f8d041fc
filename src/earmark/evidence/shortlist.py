"""The table's objects that could be what a query means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.core.correction import wanted
from earmark.core.query import Kind, Query
from earmark.evidence.noun import noun_score
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.traits import context_score, description, traits
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.detect import objects_of
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.table import SURE, ObjectTable
from earmark.objects.vocabulary import is_person, is_region

_PLAUSIBLE = -1.0  # the noun score below which an object is only the nearest match
_BACKGROUND = 0.2  # of the likeliest object's area
_TOO_SMALL_TO_NAME = 40  # pixels across
_VOUCHED = 2.0  # the noun score of a person or a region that the search is sure of


@dataclass(frozen=True)
class Shortlist:
    features: SceneFeatures
    query: Query

    @classmethod
    def of(cls, features: SceneFeatures, query: Query) -> "Shortlist":
        return features.scene.memo.hold(("shortlist", query), lambda: cls(features, query))

    @cached_property
    def table(self) -> ObjectTable:
        return objects_of(self.features, self.query.subjects[0].noun)

    @cached_property
    def members(self) -> list[ObjectFeatures]:
        """The objects that look like the subject; failing that, the nearest match."""
        found = [ObjectFeatures.of(self.features, each.instance) for each in self.table.objects]
        best = max(map(self.noun_score, found), default=0)
        floor = min(_PLAUSIBLE, best)
        return self._compared(
            [t for t in found if self.is_vouched_for(t) or self.noun_score(t) >= floor]
        )

    @cached_property
    def lookalikes(self) -> list[ObjectFeatures]:
        """The members that have the subject's traits too, likeliest first."""
        fitting = max(map(self.trait_score, self.members), default=0)
        alike = [m for m in self.members if self.trait_score(m) >= min(fitting - 2, 0)]
        return sorted(alike, key=lambda member: -self.rank_score(member))

    def is_vouched_for(self, thing: ObjectFeatures) -> bool:
        """The search is believed about people, regions, and what is too small to name."""
        noun = self.query.subjects[0].noun
        pixels = np.sqrt(thing.share_of_frame * np.prod(self.features.scene.size))
        trusted = is_person(noun) or is_region(noun) or pixels < _TOO_SMALL_TO_NAME
        return trusted and self._detected.get(thing.instance.digest, 0) > SURE

    def noun_score(self, thing: ObjectFeatures) -> float:
        noun = self.query.subjects[0].noun
        if (is_person(noun) or is_region(noun)) and self.is_vouched_for(thing):
            return _VOUCHED
        return noun_score(thing, noun).value

    def trait_score(self, thing: ObjectFeatures) -> float:
        return sum(min(trait.fit, 2) for trait in traits(thing, self.query))

    def pictured(self, portrait: np.ndarray) -> float:
        """SigLIP's logit for all that the sentence says of the subject's looks."""
        text = self.features.models.embedder.embed_text(description(self.query))
        return SIGLIP_SCALE * float(text @ portrait)

    def rank_score(self, thing: ObjectFeatures) -> float:
        """All that pictures can say."""
        fit = min(self.noun_score(thing), 3) + self.trait_score(thing)
        looks = 0.5 * self.pictured(thing.portrait) + 2 * context_score(thing, self.query)
        return fit + looks + thing.prominence

    def _compared(self, things: list[ObjectFeatures]) -> list[ObjectFeatures]:
        """Without the background, where the sentence only says which place one object has.

        "The man on the left" is not a speck in the crowd. "All the men" or "the far one" may be.
        """
        constraints = self.query.constraints
        places = [c for c in constraints if c.kind == Kind.POSITION]
        any_size = any(
            c.value in ("small", "far") or not (c.soft or c in places) for c in constraints
        )
        if any_size or not (things and places and wanted(self.query.subjects[0])):
            return things
        likeliest = max(things, key=self.rank_score).share_of_frame
        return [t for t in things if t.share_of_frame >= _BACKGROUND * likeliest]

    @cached_property
    def _detected(self) -> dict[str, float]:
        return {each.instance.digest: each.detected for each in self.table.objects}
