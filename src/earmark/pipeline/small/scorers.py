"""The cpu preset's three presence scores."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from earmark.core.query import Query
from earmark.core.track import Track
from earmark.evidence.noun import margins
from earmark.evidence.sentence import description
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.scene import Scene
from earmark.objects.vocabulary import DECOYS, NOUNS, a, relatives
from earmark.pipeline.roles import Score
from earmark.pipeline.small.chooser import FAILS, Branch, Chooser
from earmark.protocols import Samples


@dataclass(frozen=True)
class SubjectScore:
    """Whether the track is what the noun names."""

    chooser: Chooser

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        branch = self.chooser.about(scene, query, track.instances)
        chance, noun = (
            np.prod([*_chances(branch, True).values()]),
            branch.subject.query.subject.noun,
        )
        if chance >= FAILS:
            return Score(_scaled(chance))
        values = margins(branch.subject.objects[branch.best], noun).together[:-1]
        rival = NOUNS[int(np.where(relatives(noun)[1], values, -np.inf).argmax())]
        return Score(
            _scaled(chance), (), f"it looks more like {a(rival)} than {a(noun or 'thing')}"
        )


@dataclass(frozen=True)
class RestScore:
    """Whether all else that is said of it holds. Words that nothing can check lower it."""

    chooser: Chooser

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        chances = _chances(self.chooser.about(scene, query, track.instances), False)
        failed = ", ".join(f'"{words}"' for words, chance in chances.items() if chance < FAILS)
        misfit = f"it does not fit {failed}" if failed else None
        return Score(_scaled(np.prod([*chances.values()])), (), misfit)


@dataclass(frozen=True)
class SentenceScore:
    """How the whole sentence ranks among decoy sentences, for the object in its setting."""

    chooser: Chooser

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        branch = self.chooser.about(scene, query, track.instances)
        subject, thing = branch.subject, branch.subject.objects[branch.best]
        picture = (thing.portrait + thing.setting) / 2
        decoys = SIGLIP_SCALE * self.chooser.models.embedder.embed_bank(DECOYS) @ picture
        (said,) = subject.texts(description(subject.query))
        return Score(float(said @ picture), tuple(decoys.tolist()))


def _chances(branch: Branch, of_the_noun: bool) -> dict[str, float]:
    found: dict[str, float] = defaultdict(lambda: 1.0)
    for each, chances in zip(branch.sheet.evidence, branch.choice.chances, strict=True):
        if each.can_fail and (each.source == "noun") == of_the_noun:
            found[each.words] *= chances[branch.best]
    return found


def _scaled(chance: float | np.floating) -> float:
    """The classifier adds its scores, so they are logarithms: 1 for no doubt, down to -4."""
    return float(1 + np.log(max(chance, np.exp(-5))))
