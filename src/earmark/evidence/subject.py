"""A subject's objects and its sentence, as each source of evidence gets them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core.choice import Measures
from earmark.core.query import Query
from earmark.evidence.object_features import ObjectFeatures
from earmark.language.nouns import is_person
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.vocabulary import photo_of


@dataclass(frozen=True)
class Subject:
    features: SceneFeatures
    query: Query
    objects: Sequence[ObjectFeatures]

    @property
    def noun(self) -> str:
        """The plainest word for it, so that a contrast differs in one thing only."""
        noun = self.query.subject.noun
        return "person" if is_person(noun) else noun or "thing"

    def measure(self, of: Callable[[ObjectFeatures], Mapping[str, float]]) -> Measures:
        rows = [of(thing) for thing in self.objects]
        return {name: np.array([row[name] for row in rows], float) for name in rows[0]}

    def texts(self, *phrases: str) -> np.ndarray:
        """Embedded and scaled, so that a product with a portrait is SigLIP's logit."""
        return SIGLIP_SCALE * self.features.models.embedder.embed_texts([*map(photo_of, phrases)])

    def bank(self, *phrases: str) -> np.ndarray:
        """The same for a fixed list of contrasts, which is embedded once on each machine."""
        return SIGLIP_SCALE * self.features.models.embedder.embed_bank((*map(photo_of, phrases),))
