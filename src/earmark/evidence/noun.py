"""Whether an object is what the noun names, and not what any other everyday noun names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earmark.core.choice import Evidence
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.language.nouns import is_person, kinds
from earmark.objects.lookup import own_detector
from earmark.objects.table import SURE
from earmark.objects.vocabulary import (
    NOUNS,
    PHOTOS,
    basic_kinds,
    counts_as,
    is_region,
    photo_of,
    pictured_margins,
    relatives,
    rivals_of,
)

_ENOUGH = 5.0  # a wider margin than this, in logits, says no more
_TOO_SMALL_TO_NAME = 40  # pixels across
_FAINT = -2.5  # the finder's logit for a thing that is just as likely not there
_ANYONE = ("human", "individual", "someone", "somebody", "anyone", "everyone", "everybody")
_PEOPLE = ("man", "boy", "woman", "girl", "baby")
_SEXES = {"man": [0, 1], "boy": [0, 1], "male": [0, 1], "woman": [2, 3], "girl": [2, 3]}
_SEXES |= {"female": [2, 3]}


@dataclass(frozen=True)
class Margins:
    """For each of `NOUNS` and, last, for the noun itself."""

    pictured: np.ndarray  # SigLIP's, over the noun's best rival; it knows species well
    found: np.ndarray  # the same for OWL-ViT, which knows what a whole object is
    heat: np.ndarray  # OWL-ViT's own logit

    @property
    def together(self) -> np.ndarray:
        return self.pictured + self.found + self.heat


def noun(subject: Subject) -> Iterator[Evidence]:
    name = subject.query.subject.noun
    if own_detector(subject.features, subject.query):  # its doubts were settled toward hiding
        found = subject.measure(lambda t: {"vouched": 1, "labelled": 1, "detected": t.detected})
        yield Evidence("noun", name, found)
        return

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        # The search is believed about people and regions, which portraits show badly.
        is_vouched = (is_person(name) or is_region(name)) and thing.detected > SURE
        pixels = np.sqrt(thing.share_of_frame * np.prod(subject.features.scene.size))
        is_speck = pixels < _TOO_SMALL_TO_NAME and thing.detected > SURE
        found = dict.fromkeys(["pictured", "found", "heat"], 0.0)
        if not (is_vouched or is_speck):
            found = {each: vars(margins(thing, name))[each][-1] for each in found}
        labels = thing.labels
        return found | {
            "vouched": is_vouched,
            "detected": -np.log(1.01 - thing.detected) / 4,
            "labelled": sum(counts_as(label, name) for label in labels) / max(len(labels), 1),
        }

    yield Evidence("noun", name or "anything", subject.measure(measure))
    yield from _variety(subject, name)
    if is_person(name):
        yield from _sex_and_age(subject, name)


def margins(thing: ObjectFeatures, noun: str) -> Margins:
    def measure() -> Margins:
        embedder, finder = thing.features.models.embedder, thing.features.models.finder
        pictured = pictured_margins(embedder, thing.portrait, noun).clip(-2 * _ENOUGH, _ENOUGH) / 2
        if is_region(noun):  # the finder knows only what has a shape
            return Margins(pictured, 0 * pictured, 0 * pictured)
        heat = thing.heat(np.vstack([finder.embed_bank(PHOTOS), finder.embed_text(photo_of(noun))]))
        heat[-1] = heat[np.append(relatives(noun)[0], True)].max()
        found = heat - heat[:-1][rivals_of(embedder, noun)].max(initial=heat.min())
        return Margins(pictured, found.clip(-4, 3) / 2, (heat.clip(-6, 0) - _FAINT) / 2)

    return thing.features.scene.memo.hold(("margins", thing.instance.digest, noun), measure)


def named(thing: ObjectFeatures) -> list[str]:
    """The nouns that suit an object best."""
    values = margins(thing, "").together[:-1]
    return [NOUNS[n] for n in np.argsort(-values)[:3] if values[n] > values.max() - 1.5]


def _variety(subject: Subject, name: str) -> Iterator[Evidence]:
    """A canoe should look at least about as much like a canoe as like any boat."""
    is_plain = is_person(name) and not {name, *kinds(name)}.isdisjoint({*_PEOPLE, "child"})
    if not (broader := basic_kinds(name)) or is_plain or name in _ANYONE:
        return
    said, instead = subject.texts(name, f"{name}, a kind of {broader[0]}"), subject.texts(*broader)

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        views = {"alone": thing.portrait, "setting": thing.setting}
        return {key: ((said @ v).max() - (instead @ v).max()) / 2 for key, v in views.items()}

    source = "role" if is_person(name) else "variety"
    yield Evidence(
        source, f"{name}, not another {broader[0]}", subject.measure(measure), implied=True
    )


def _sex_and_age(subject: Subject, name: str) -> Iterator[Evidence]:
    classes, bank = (name, *kinds(name)), subject.bank(*_PEOPLE)

    def contrast(source: str, words: str, said: list[int], instead: list[int]) -> Evidence:
        def measure(thing: ObjectFeatures) -> dict[str, float]:
            views = {"alone": bank @ thing.portrait, "setting": bank @ thing.setting}
            return {
                k: np.tanh((v[said].max() - v[instead].max()) / 4) * 2 for k, v in views.items()
            }

        return Evidence(source, words, subject.measure(measure), implied=True)

    if same := next((_SEXES[each] for each in classes if each in _SEXES), None):
        words = "female" if 2 in same else "male"
        yield contrast("sex", words, same, [n for n in range(4) if n not in same])
    if "child" in classes:
        yield contrast("child", "a child", [1, 3, 4], [0, 2])
    elif {"man", "woman", "adult"}.intersection(classes):
        yield contrast("adult", "an adult", [0, 2], [1, 3, 4])
