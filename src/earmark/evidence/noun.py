"""How much an object looks like what a noun names, as log-odds against every other noun."""

from dataclasses import dataclass

import numpy as np

from earmark.evidence.object_features import ObjectFeatures
from earmark.objects.vocabulary import (
    NOUNS,
    PHOTOS,
    is_region,
    photo_of,
    pictured_margins,
    relatives,
    rivals_of,
)

_ENOUGH = 5.0  # a wider margin than this says no more


@dataclass(frozen=True)
class NounScore:
    value: float  # above 0, it probably is one
    others: np.ndarray  # the same for each of `NOUNS`
    rival: str  # what else it looks most like


def noun_score(thing: ObjectFeatures, noun: str) -> NounScore:
    """Two models vote: SigLIP knows species well, and OWL-ViT knows what a whole object is."""
    key = "noun score", thing.instance.digest, noun
    return thing.features.scene.memo.hold(key, lambda: _measure(thing, noun))


def named(thing: ObjectFeatures) -> list[str]:
    """The nouns that suit an object best."""
    values = noun_score(thing, "").others
    return [NOUNS[n] for n in np.argsort(-values)[:3] if values[n] > values.max() - 1.5]


def _measure(thing: ObjectFeatures, noun: str) -> NounScore:
    embedder, finder = thing.features.models.embedder, thing.features.models.finder
    rivals = rivals_of(embedder, noun)
    values = 0.5 * pictured_margins(embedder, thing.portrait, noun).clip(max=_ENOUGH)
    if not is_region(noun):  # the finder knows only what has a shape
        texts = np.vstack([finder.embed_bank(PHOTOS), finder.embed_text(photo_of(noun))])
        found = thing.heat(texts)
        found[-1] = found[np.append(relatives(noun)[0], True)].max()
        margins = found - found[:-1][rivals].max(initial=found.min())
        values += 0.3 * margins.clip(-4, 3) + 0.6 * (found.clip(-6, 0) + 2.5)
    rival = NOUNS[int(np.where(rivals, values[:-1], -np.inf).argmax())]
    return NounScore(float(values[-1]), values[:-1], rival)
