"""Checks each trait of the subject against minimal contrasts: red against other colours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core import boxes
from earmark.core.query import Detail, Query, Thing
from earmark.evidence.object_features import ObjectFeatures
from earmark.language import COLOURS, kinds
from earmark.models.owl import Owl
from earmark.models.siglip import SIGLIP_SCALE
from earmark.objects.vocabulary import a, basic_kinds, is_person, photo_of

_RESTING = {
    "sit": "sitting",
    "seat": "sitting",
    "lying": "lying down",
    "lie": "lying down",
    "lay": "lying down",
    "sleep": "lying down",
}
_ACTIVE = ("standing", "walking", "running", "jumping")
_OTHER_SEX = {"man": "woman", "woman": "man", "boy": "woman", "girl": "man"}
_USUAL_SHARE = {"subject": 0.1, "worn": 0.04}  # of pixels, below which a colour is in doubt


@dataclass(frozen=True)
class Trait:
    fit: float  # log-odds that it holds
    misfit: str  # what to say if it does not


def traits(looks: ObjectFeatures, query: Query) -> list[Trait]:
    """Only what was understood is checked, so other words never count against an object."""
    subject = query.subjects[0]
    found = [*_variety(looks, subject), *_sex(looks, subject), *_pose(looks, subject, query.action)]
    if subject.colours:
        found.append(_coloured(looks, subject.colours, ("", subject.noun or "thing"), "subject"))
    for detail in query.details:
        if trait := _detail(looks, subject, detail):
            found.append(
                Trait(-trait.fit, f"it is not without {detail.thing.phrase}")
                if detail.negated
                else trait
            )
    return found


def context_score(looks: ObjectFeatures, query: Query) -> float:
    """How clearly the other things that are named lie beside this object, from 0 to 1."""
    others = [d.thing for d in query.details if d.thing.noun and not d.negated] + list(
        query.subjects[1:]
    )
    if not others:
        return 0.0
    texts = looks.features.models.finder.embed_texts([photo_of(thing.phrase) for thing in others])
    nearness = []
    for frame in looks.keyframes:
        survey = looks.features.survey(frame)
        logits, cells = Owl.logits(survey, texts), Owl.boxes(survey)
        near = boxes.shared_area(looks.box(frame), cells) > 0.1 * np.minimum(
            boxes.area(cells), boxes.area(looks.box(frame))
        )
        nearness.append(np.exp(logits[near].max(0, initial=-20) - logits.max(0).clip(min=-3)))
    return float(np.mean(nearness))


def description(query: Query) -> str:
    """The parts of the sentence that a still picture can show."""
    details = (f"{d.link} {d.thing.phrase}" for d in query.details if not d.negated)
    return photo_of(
        " ".join(filter(None, [query.subjects[0].phrase or "thing", query.action, *details]))
    )


def _contrast(
    looks: ObjectFeatures, said: Sequence[str], instead: Sequence[str]
) -> tuple[float, int]:
    """By how much the best of `said` beats the best of `instead`, and which of those that is."""
    texts = looks.features.models.embedder.embed_texts([photo_of(p) for p in (*said, *instead)])
    logits = SIGLIP_SCALE * texts @ looks.portrait
    rival = int(logits[len(said) :].argmax())
    return float(logits[: len(said)].max() - logits[len(said) + rival]), rival


def _coloured(
    looks: ObjectFeatures, colours: Sequence[str], around: tuple[str, str], where: str
) -> Trait:
    """The pixels say whether the colour is there at all, and SigLIP whether it is on that thing."""

    def phrase(name: str) -> str:
        return f"{around[0]} {name} {around[1]}".strip()

    others = [name for name in COLOURS if name not in colours]
    if not others:
        return Trait(0, "")
    margin, rival = _contrast(looks, [phrase(c) for c in colours], [phrase(c) for c in others])
    share = min(looks.colours[name] for name in colours) * len(colours)
    pixels = np.clip(np.log((share + 0.003) / _USUAL_SHARE[where]), -3, 1.5)
    fit = pixels + 0.6 * min(margin + 1, 3)
    return Trait(float(fit), f"it looks more like {a(phrase(others[rival]))}")


def _detail(looks: ObjectFeatures, subject: Thing, detail: Detail) -> Trait | None:
    noun, thing = _plain(subject), detail.thing
    if thing.colours and not detail.link:
        return _coloured(looks, thing.colours, ("", noun), "subject")
    if not detail.worn:
        return None
    if thing.colours:
        return _coloured(looks, thing.colours, (f"{noun} {detail.link}", thing.noun), "worn")
    # Small things are easily missed, so their absence is weak evidence.
    margin, _ = _contrast(looks, [f"{noun} with {thing.phrase}"], [noun])
    return Trait(
        float(np.clip(0.5 * margin + (not detail.negated), -1.5, 2)), f"it shows no {thing.phrase}"
    )


def _variety(looks: ObjectFeatures, subject: Thing) -> Iterator[Trait]:
    """A canoe should look at least about as much like a canoe as like any boat."""
    if broader := basic_kinds(subject.noun):
        said = [subject.noun, *(f"{subject.noun}, a kind of {kind}" for kind in broader)]
        margin, rival = _contrast(looks, said, broader)
        # A person's role seldom shows, so it gets more room.
        room = 4.0 if is_person(subject.noun) else 2.5
        yield Trait(
            min(0.6 * (margin + room), 1), f"it looks like another kind of {broader[rival]}"
        )


def _sex(looks: ObjectFeatures, subject: Thing) -> Iterator[Trait]:
    for noun in (subject.noun, *kinds(subject.noun)):
        if other := _OTHER_SEX.get(noun):
            margin, _ = _contrast(looks, [_OTHER_SEX[other], noun], [other])
            yield Trait(float(np.clip(1.2 + 0.6 * margin, -2, 3)), f"it looks more like a {other}")
            return


def _pose(looks: ObjectFeatures, subject: Thing, action: str) -> Iterator[Trait]:
    """Only rest against activity is checked: single frames do not tell the other poses apart."""
    verb = action.partition(" ")[0]
    said = next((pose for stem, pose in _RESTING.items() if verb.startswith(stem)), None)
    if (
        said
        and subject.noun
        and (is_person(subject.noun) or "animal" in (subject.noun, *kinds(subject.noun)))
    ):
        noun = _plain(subject)
        margin, rival = _contrast(looks, [f"{noun} {said}"], [f"{noun} {pose}" for pose in _ACTIVE])
        yield Trait(1 + margin, f"it seems to be {_ACTIVE[rival]}")


def _plain(subject: Thing) -> str:
    return "person" if is_person(subject.noun) else subject.noun or "thing"
