"""When a sentence holds for an object: the frames on which it jumps, turns or sits."""

from collections.abc import Iterator, Sequence

import numpy as np

from earmark.core import events, ranking
from earmark.core.query import Kind, Link
from earmark.evidence.actions import shown_on
from earmark.evidence.gather import gather
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.relations import is_tracked, may_show, over_time
from earmark.evidence.subject import Subject

_NEARLY = 0.7  # of a relation's best fit


def holds_on(subject: Subject, thing: ObjectFeatures) -> list[int]:
    """All the frames that show it, unless the sentence tells of something that passes."""
    frames, query = np.array(sorted(thing.instance.masks)), subject.query
    if len(thing.pictures) < 2:
        return frames.tolist()
    each = [
        np.interp(frames, moments, holds) >= 0.5 for moments, holds in _timelines(subject, thing)
    ]
    each = [holds for holds in each if holds.any()]
    at_once = np.all([frames >= 0, *each], 0)
    moments = [action.when for action in query.actions] + [r.when for r in query.relations]
    in_turn = any(moments) or not at_once.any()
    return frames[np.any(each, 0) if in_turn and each else at_once].tolist()


def _timelines(
    subject: Subject, thing: ObjectFeatures
) -> Iterator[tuple[Sequence[int] | np.ndarray, np.ndarray]]:
    query = subject.query
    moves = [c for c in query.constraints if c.kind not in ranking.KINDS]
    for constraint in moves:
        yield thing.path.frames, events.during(constraint, thing.path)
    # A path times walking and jumping better than pictures do, and costs nothing.
    if not any(c.kind != Kind.MOVING or not c.negated for c in moves):
        for action in query.actions:
            yield shown_on(subject, action, thing)
    for relation in query.relations:
        landmark = relation.landmark.branches[0]
        is_timed = relation.link != Link.BETWEEN and not relation.negated
        if is_timed and is_tracked(subject, relation) and may_show(subject, landmark):
            frames = [f for f in subject.features.scene.spaced(4) if f in thing.instance.masks]
            others = [o for o in gather(subject.features, landmark)[0].objects if o is not thing]
            fits = [over_time(relation, relation.link, thing, o, frames) for o in others]
            if frames and fits:
                best = max(fits, key=np.sum)
                yield frames, best >= _NEARLY * best.max()
