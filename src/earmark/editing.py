"""A person's corrections. Each returns a new result, is saved with it, and can be undone.

`query` is an answer's id, and `instance` a position in its track's `instances`.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from earmark.api import Earmark
from earmark.core import identity, rle
from earmark.core.answer import Answer, Edit
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Box
from earmark.core.track import Instance, Track
from earmark.errors import InputError
from earmark.objects.prompts import check
from earmark.protocols import Progress
from earmark.result import Result


def choose_candidate(result: Result, name: str, *, query: int = 0) -> Result:
    """Take another generator's track as the answer."""
    answer = _answer(result, query)
    tracks = {c.name: c.track for c in answer.reasons.candidates if not c.track.is_empty}
    if name not in tracks:
        others = ", ".join(tracks) or "none"
        raise InputError(f"no candidate named {name!r} found anything (those that did: {others})")
    return _edit(result, answer, f"chose the {name} candidate", tracks[name])


def keep_match(result: Result, *, query: int = 0) -> Result:
    """Accept the nearest match of a query that was answered "not in this video"."""
    answer = _answer(result, query)
    if answer.present or answer.match.is_empty:
        raise InputError(f"query {query} has no rejected match to keep")
    return _edit(result, answer, "kept the rejected match", answer.match)


def remove_instance(result: Result, instance: int, *, query: int = 0) -> Result:
    """Drop one instance. Without its last one, the answer is "not in this video"."""
    answer = _answer(result, query)
    track = answer.track
    _check_instance(track, instance)
    rest = track.instances[:instance] + track.instances[instance + 1 :]
    removed = replace(track, instances=track.instances[instance : instance + 1])
    description = f"removed instance {instance}"
    return _edit(result, answer, description, replace(track, instances=rest), removed)


def spare(
    engine: Earmark, result: Result, prompt: Prompt, *, progress: Progress | None = None
) -> Result:
    """Take whoever is marked out of every answer, with their face, so that a blur leaves them."""
    size, found = result.video.size, [i for a in result.answers for i in a.track.instances]
    check(prompt, result.footage)
    marked = [i for i in found if identity.marks(prompt, i.masks.get(prompt.frame), size)]
    marked = marked or [_follow(engine, result, prompt, progress)]
    out = {i.digest for i in found if any(identity.lies_on(i, whole, size) for whole in marked)}
    if not out:
        raise InputError(f"nothing that was found lies at the {prompt.in_words()}")
    for answer in result.answers:
        rest = tuple(i for i in answer.track.instances if i.digest not in out)
        if removed := tuple(i for i in answer.track.instances if i.digest in out):
            kept, spared = (replace(answer.track, instances=each) for each in (rest, removed))
            result = _edit(result, answer, f"left out the {prompt.in_words()}", kept, spared)
    return result


def add_instance(
    engine: Earmark,
    result: Result,
    prompt: Prompt,
    *,
    query: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Track one more object, from a box, clicks or a mask."""
    answer = _answer(result, query)
    instances = (*answer.track.instances, _follow(engine, result, prompt, progress))
    track = replace(answer.track, instances=instances)
    return _edit(result, answer, f"added an instance from frame {prompt.frame}", track)


def refine(
    engine: Earmark,
    result: Result,
    frame: int,
    clicks: Sequence[Click],
    *,
    query: int = 0,
    instance: int | None = None,
    onward: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Correct an instance's mask on one frame by clicks, and propagate it again.

    The instance is the one nearest the clicks unless named. `onward` leaves earlier frames alone.
    """
    answer = _answer(result, query)
    track = answer.track
    if not clicks:
        raise InputError("click on the object or the background first")
    if instance is None and track.is_empty:
        prompt = Prompt(frame, clicks=tuple(clicks))
        return add_instance(engine, result, prompt, query=query, progress=progress)
    if instance is None:
        instance = _nearest(track, frame, clicks)
    _check_instance(track, instance)
    old = track.instances[instance]
    mask = old.masks.get(frame)
    if mask and _point_elsewhere(clicks, rle.box(mask, track.size)):
        mask = None
    prompt = Prompt(frame, clicks=tuple(clicks), mask=mask)
    new = _follow(engine, result, prompt, progress)
    instances = list(track.instances)
    instances[instance] = _splice(old, new, frame if onward else 0)
    description = f"corrected instance {instance} on frame {frame}"
    return _edit(result, answer, description, replace(track, instances=tuple(instances)))


def undo(result: Result, *, query: int = 0) -> Result:
    """Take back the latest correction of a query, also after saving and loading."""
    answer = _answer(result, query)
    if not answer.edits:
        raise InputError(f"query {query} has no correction to undo")
    *earlier, last = answer.edits
    return result.with_answer(
        replace(answer, match=last.match_before, present=last.present_before, edits=tuple(earlier))
    )


def _answer(result: Result, query: int) -> Answer:
    for answer in result.answers:
        if answer.id == query:
            return answer
    raise InputError(f"this result has no query {query}")


def _check_instance(track: Track, instance: int) -> None:
    if not 0 <= instance < len(track.instances):
        raise InputError(f"there is no instance {instance}; the answer has {len(track.instances)}")


def _edit(
    result: Result, answer: Answer, description: str, track: Track, spared: Track | None = None
) -> Result:
    edits = (*answer.edits, Edit(description, answer.match, answer.present, spared))
    return result.with_answer(replace(answer, match=track, present=not track.is_empty, edits=edits))


def _follow(engine: Earmark, result: Result, prompt: Prompt, progress: Progress | None) -> Instance:
    if not (prompt.box or prompt.mask or any(click.on_object for click in prompt.clicks)):
        raise InputError(f"nothing is masked on frame {prompt.frame}, so click on the object too")
    track = engine.track(result.footage, prompt, progress=progress).answers[0].track
    if track.is_empty:
        raise InputError(f"nothing could be followed from there on frame {prompt.frame}")
    return track.instances[0]


def _nearest(track: Track, frame: int, clicks: Sequence[Click]) -> int:
    """An instance on this frame, if there is one; the one under a click, else the closest."""

    def distance(instance: Instance) -> tuple[float, bool, float]:
        if not instance.masks:
            return math.inf, True, math.inf
        seen = min(instance.masks, key=lambda other: abs(other - frame))
        x0, y0, x1, y1 = box = rle.box(instance.masks[seen], track.size)
        mask = rle.decode(instance.masks[seen], track.size)
        inside = [c for c in clicks if x0 <= c.x < x1 and y0 <= c.y < y1]
        gap = min(_gap(click, box) for click in clicks)
        return abs(seen - frame), not any(mask[int(c.y), int(c.x)] for c in inside), gap

    return min(range(len(track.instances)), key=lambda n: distance(track.instances[n]))


def _point_elsewhere(clicks: Sequence[Click], box: Box) -> bool:
    """Whether the object clicks are all so far off that they mean another thing, not a part."""
    reach = max(box[2] - box[0], box[3] - box[1]) / 2
    gaps = [_gap(click, box) for click in clicks if click.on_object]
    return bool(gaps) and min(gaps) > reach


def _gap(click: Click, box: Box) -> float:
    x0, y0, x1, y1 = box
    return math.hypot(max(x0 - click.x, 0, click.x - x1), max(y0 - click.y, 0, click.y - y1))


def _splice(old: Instance, new: Instance, first: int) -> Instance:
    """`new` from frame `first` on. Stretches that it never reached, as in other shots, stay."""
    start, end = min(new.masks), max(new.masks)
    kept = {frame for frame in old.masks if frame < first}
    for appears, leaves in old.appearances():
        if leaves < start or appears > end:
            kept.update(range(appears, leaves + 1))
    sources = dict.fromkeys(kept, old) | {frame: new for frame in new.masks if frame >= first}
    ordered = sorted(sources.items(), key=lambda item: item[0])
    return Instance(
        {frame: source.masks[frame] for frame, source in ordered},
        {
            frame: source.confidence[frame]
            for frame, source in ordered
            if frame in source.confidence
        },
    )
