"""The cpu preset's three presence scores."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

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

_SURE_ODDS = 6.0


@dataclass(frozen=True)
class SubjectScore:
    """Whether the track is what the noun names."""

    chooser: Chooser

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        branch = self.chooser.about(scene, query, track.instances)
        noun = branch.subject.query.subject.noun
        (chance,) = _chances(branch, True).values()
        # Nouns are nearly always right, so it is small doubts that tell, and log-odds show them.
        value = float(np.clip(logit(chance) - _SURE_ODDS, -9, 0)) + 1
        if chance >= FAILS:
            return Score(value)
        values = margins(branch.subject.objects[branch.best], noun).together[:-1]
        rival = NOUNS[int(np.where(relatives(noun)[1], values, -np.inf).argmax())]
        return Score(value, (), f"it looks more like {a(rival)} than {a(noun or 'thing')}")


@dataclass(frozen=True)
class RestScore:
    """Whether all else that is said of it holds. Words that nothing can check lower it."""

    chooser: Chooser

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        chances = _chances(self.chooser.about(scene, query, track.instances), False)
        failed = [words for words, chance in chances.items() if chance < FAILS]
        misfit = f'it does not fit "{failed[0]}"' if failed else None
        # Doubts about one sentence share their causes, so all but the worst count for half.
        logs = np.log([1, *chances.values()]).clip(-5)
        return Score(float(1 + (logs.sum() + logs.min()) / 2), (), misfit)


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
    for each, chance in branch.chances:
        if each.can_fail and (each.source == "noun") == of_the_noun:
            found[each.words] *= chance
    return found
