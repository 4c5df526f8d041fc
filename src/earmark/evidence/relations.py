"""How each object stands to a landmark: on tracks if that goes about, or else on keyframes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from earmark.core import identity
from earmark.core.choice import Evidence, Landmarks, Sheet, of_fit
from earmark.core.query import Link, Query, Relation
from earmark.core.ranking import KINDS
from earmark.core.relations import COMPARING, OF_TRAVEL, placed, travels
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.language.description import in_words
from earmark.language.nouns import is_mover
from earmark.models.owl import Owl
from earmark.objects.detect import may_be_in_view
from earmark.objects.footage import spread
from earmark.objects.vocabulary import counts_as, is_region, names_a_thing, photo_of

Gather: TypeAlias = Callable[[Query], tuple[Subject, Sheet]]

_MOMENTS = 16
_FAINT = -3.0  # the finder's logit for a landmark that is just as likely not there
_BEST_CELLS = 20
_DECISIVE = 6  # a fit that is a tenth short of the best one then counts for half
_PLACES = (
    *("on the grass", "on the road", "in the water", "on the sand", "in the snow", "in the air"),
    *("on the floor", "on a table", "on a sofa", "by a wall", "by a tree"),
)


def relations(subject: Subject, gather: Gather) -> Iterator[Evidence]:
    for relation in subject.query.relations:
        words, landmark = in_words(relation), relation.landmark
        if is_tracked(subject, relation):
            found = [gather(b) for b in landmark.branches if may_show(subject, b)]
            landmarks = tuple(
                Landmarks(sheet, _fits(subject, relation, other))
                for other, sheet in found
                if sheet.count
            )
            nothing = np.zeros(len(subject.objects))
            measures = {} if landmarks else of_fit(nothing) | {"seen": nothing - 1}
            yield Evidence("relation", words, measures, relation.negated, landmarks=landmarks)
        else:
            source = "scenery" if is_region(landmark.subject.noun) else "landmark"
            # An unknown word may name nothing that can be seen: "in the competition".
            is_vague = not (names_a_thing(landmark.subject.noun) or source == "scenery")
            measures = _sighted(subject, relation)
            yield Evidence(source, words, measures, relation.negated, one_sided=is_vague)


def is_tracked(subject: Subject, relation: Relation) -> bool:
    """A table costs a pass through the video, which a sofa is not worth."""
    landmark = relation.landmark
    noun = landmark.subject.noun
    moves = any(c.kind not in KINDS for c in landmark.constraints) or relation.link in OF_TRAVEL
    is_peer = noun == subject.query.subject.noun
    return is_peer or bool(landmark.marks) or is_mover(noun) or (moves and not is_region(noun))


def over_time(
    relation: Relation, link: Link, thing: ObjectFeatures, other: ObjectFeatures, frames: list[int]
) -> np.ndarray:
    """The fit on each of the frames; 0 where the landmark is out of view."""
    fits = np.zeros(len(frames))
    both = [at for at, frame in enumerate(frames) if frame in other.instance.masks]
    if both:
        first, second = (other, thing) if relation.inverse else (thing, other)
        own, its = (np.array([each.box(frames[at]) for at in both]) for each in (first, second))
        is_travel = link in OF_TRAVEL and len(both) > 1
        paths = first.path, second.path
        fits[both] = travels(link, own, its, paths) if is_travel else placed(link, own, its)
    return fits


def may_show(subject: Subject, landmark: Query) -> bool:
    noun = landmark.subject.noun
    return noun == subject.query.subject.noun or may_be_in_view(subject.features, noun)


def _links(relation: Relation) -> tuple[Link, ...]:
    return (Link.LEFT, Link.RIGHT) if relation.link == Link.BETWEEN else (relation.link,)


def _fits(subject: Subject, relation: Relation, landmarks: Subject) -> np.ndarray:
    links, size = _links(relation), subject.features.scene.size
    may_own = _may_own(subject, landmarks)
    fits = np.zeros((len(links), len(subject.objects), len(landmarks.objects)))
    for row, thing in enumerate(subject.objects):
        frames = spread(thing.pictures, _MOMENTS)
        for column, other in enumerate(landmarks.objects):
            if other.pictures[0] > frames[-1] or other.pictures[-1] < frames[0]:
                continue
            if thing.owner and relation.link in (Link.IN, Link.ON) and may_own:
                fits[:, row, column] = thing.owner == other.instance.digest
                continue
            is_itself = identity.same_object(thing.instance, other.instance, size)
            for at, link in enumerate(links):
                found = np.nan if is_itself else over_time(relation, link, thing, other, frames)
                fits[at, row, column] = _summed_up(np.atleast_1d(found), relation)
    return _compared(fits, relation, axis=1)


def _may_own(subject: Subject, landmarks: Subject) -> bool:
    owners = {thing.owner for thing in subject.objects}
    return any(other.instance.digest in owners for other in landmarks.objects)


def _compared(fits: np.ndarray, relation: Relation, axis: int = 0) -> np.ndarray:
    if relation.link not in COMPARING:
        return fits
    return (fits / np.nan_to_num(fits).max(axis, keepdims=True).clip(1e-9)) ** _DECISIVE


def _summed_up(fits: np.ndarray, relation: Relation) -> float:
    """A place should hold for a good part of the time, and a meeting only once."""
    part = max(len(fits) // 4, 1)
    fits = {"start": fits[:part], "end": fits[-part:]}.get(relation.when, fits)
    is_once = relation.link in (Link.MEETS, *OF_TRAVEL)
    return float(0.7 * fits.max() + 0.3 * fits.mean() if is_once else np.quantile(fits, 0.7))


def _sighted(subject: Subject, relation: Relation) -> dict[str, np.ndarray]:
    thing_named, features = relation.landmark.subject, subject.features
    said, plain = subject.texts(f"{subject.noun} {relation.words}", subject.noun)
    elsewhere = subject.bank(*(f"{subject.noun} {place}" for place in _PLACES))

    def pictured(thing: ObjectFeatures) -> dict[str, float]:
        logit, others = said @ thing.setting, elsewhere @ thing.setting
        return {
            "pictured": (logit - plain @ thing.setting) / 2,
            "centred": (logit - others.mean()) / 2,
            "margin": (logit - others.max()) / 2,
        }

    measures = dict(subject.measure(pictured))
    if is_region(thing_named.noun):  # it has no box
        return measures
    asked = features.models.finder.embed_texts([photo_of(thing_named.phrase)])

    @cache  # objects share their keyframes
    def sightings(frame: int) -> tuple[np.ndarray, np.ndarray]:
        survey = features.survey(frame)
        logits = Owl.logits(survey, asked)[:, 0]
        best = np.argsort(-logits)[:_BEST_CELLS]
        drawn = [d for d in features.detections(frame) if counts_as(d.label, thing_named.noun)]
        others = np.vstack([Owl.boxes(survey)[best], *(d.box for d in drawn)])
        others[:, 2:] += 1  # a box without area has no size to measure by
        return others, np.append(expit(2 * (logits[best] - _FAINT)), [d.score for d in drawn])

    def on_frame(thing: ObjectFeatures, frame: int) -> tuple[float, float]:
        others, chances = sightings(frame)
        pair = np.tile(thing.box(frame), (len(others), 1)), others
        fits = [placed(link, *pair[:: -1 if relation.inverse else 1]) for link in _links(relation)]
        return (fits * chances / chances.max() ** 0.5).max(1).min(), chances.max()

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        fits, seen = np.transpose([on_frame(thing, frame) for frame in thing.keyframes])
        return {"fit": _summed_up(fits, replace(relation, link=Link.MEETS)), "seen": seen.max()}

    found = subject.measure(measure)
    return measures | of_fit(_compared(found["fit"], relation)) | {"seen": 2 * found["seen"] - 1}
