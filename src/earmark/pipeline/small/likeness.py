"""How much an object looks like what a noun names, as log-odds against every other noun."""

from dataclasses import dataclass

import numpy as np

from earmark.language import kinds
from earmark.pipeline.small.sight import Looks
from earmark.pipeline.small.vocabulary import NOUNS, PHOTOS, photo_of, relatives

SIGLIP_SCALE = 117.0  # SigLIP's own temperature, which turns its products into logits
_NEAR_SYNONYMS = 3
_ENOUGH = 5.0  # a wider margin than this says no more


@dataclass(frozen=True)
class Likeness:
    value: float  # above 0, it probably is one
    others: np.ndarray  # the same for each of `NOUNS`
    rival: str  # what else it looks most like


def likeness(looks: Looks, noun: str) -> Likeness:
    """Two models vote: SigLIP knows species well, and OWL-ViT knows what a whole object is."""
    return looks.sight.scene.memo.hold(
        ("likeness", looks.instance.digest, noun), lambda: _measure(looks, noun)
    )


def _measure(looks: Looks, noun: str) -> Likeness:
    embedder, finder = looks.sight.eyes.embedder, looks.sight.eyes.finder
    same, rivals = relatives(noun)
    if noun and not same.any() and not kinds(noun):
        # An unknown word may be another name for the nouns nearest to it: mural, graffiti.
        nearness = embedder.embed_bank(PHOTOS) @ embedder.embed_text(photo_of(noun))
        rivals = rivals & (nearness < np.sort(nearness)[-_NEAR_SYNONYMS])
    pictured = (
        SIGLIP_SCALE
        * np.vstack([embedder.embed_bank(PHOTOS), embedder.embed_text(photo_of(noun))])
        @ looks.portrait
    )
    found = looks.heat(np.vstack([finder.embed_bank(PHOTOS), finder.embed_text(photo_of(noun))]))

    def margins(logits: np.ndarray) -> np.ndarray:
        own = logits[np.append(same, True)].max()
        return np.append(logits[:-1], own) - logits[:-1][rivals].max(initial=logits.min())

    found[-1] = found[np.append(same, True)].max()
    values = (
        0.5 * margins(pictured).clip(max=_ENOUGH)
        + 0.3 * margins(found).clip(-4, 3)
        + 0.6 * (found.clip(-6, 0) + 2.5)
    )
    rival = NOUNS[int(np.where(rivals, values[:-1], -np.inf).argmax())]
    return Likeness(float(values[-1]), values[:-1], rival)


def named(looks: Looks) -> list[str]:
    """The nouns that suit an object best."""
    values = likeness(looks, "").others
    return [NOUNS[n] for n in np.argsort(-values)[:3] if values[n] > values.max() - 1.5]
