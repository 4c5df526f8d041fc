"""A person's corrections. Each returns a new result, is saved with it, and can be undone.

`query` is an answer's id, and `instance` a position in its track's `instances`.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from earmark.api import Earmark
from earmark.core import identity, rle
from earmark.core.answer import Answer, Edit
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Box, Image, Rle
from earmark.core.track import Instance, Track
from earmark.errors import InputError
from earmark.objects import prompts as prompting
from earmark.protocols import Progress
from earmark.result import Result

LONGEST_NAME = 200


def choose_candidate(result: Result, name: str, *, query: int = 0) -> Result:
    """Take another generator's track as the answer, in the shots where it has anything."""
    answer = _answer(result, query)
    tracks = {c.name: c.track for c in answer.reasons.candidates if not c.track.is_empty}
    if name not in tracks:
        others = ", ".join(tracks) or "none"
        raise InputError(f"no candidate named {name!r} found anything (those that did: {others})")
    track, cuts = tracks[name], answer.reasons.cuts
    shots = {bisect_right(cuts, frame) for instance in track.instances for frame in instance.masks}
    elsewhere = {frame for frame in range(track.length) if bisect_right(cuts, frame) not in shots}
    kept = tuple(part for each in answer.track.instances if (part := each.on(elsewhere)).masks)
    track = replace(track, instances=track.instances + kept)
    return _edit(result, answer, f"chose the {name} candidate", track)


def keep_match(result: Result, *, query: int = 0) -> Result:
    """Accept the nearest match of a query that was answered "not in this video"."""
    answer = _answer(result, query)
    if answer.present or answer.match.is_empty:
        raise InputError(f"query {query} has no rejected match to keep")
    return _edit(result, answer, "kept the rejected match", answer.match)


def other_objects(answer: Answer) -> dict[int, Instance]:
    """What the answer could have held too, by position in its table of objects."""
    own, table = answer.track, answer.reasons.objects
    return {
        number: instance
        for number, instance in enumerate(table.instances if table else ())
        if not any(identity.same_object(instance, other, own.size) for other in own.instances)
    }


def add_object(result: Result, number: int, *, query: int = 0) -> Result:
    """Add one of `other_objects`. It is tracked already, so no model runs."""
    answer = _answer(result, query)
    if number not in (others := other_objects(answer)):
        raise InputError(f"there is no object {number} that the answer lacks")
    track = replace(answer.track, instances=(*answer.track.instances, others[number]))
    return _edit(result, answer, f"added object {number}", track)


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
    prompting.check(prompt, result.footage)
    marked = [i for i in found if identity.marks(prompt, i.masks.get(prompt.frame), size)]
    marked = marked or [*_follow(engine, result, prompt, progress, one_shot=False).track.instances]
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
    """Track one more object through its shot, from a box, clicks or a mask."""
    answer = _answer(result, query)
    instances = answer.track.instances + _follow(engine, result, prompt, progress).track.instances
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
    """Correct an instance's mask on one frame by clicks, and propagate it through that shot.

    The instance is the one nearest the clicks unless named. `onward` leaves earlier frames alone.
    """
    answer = _answer(result, query)
    track = answer.track
    if not clicks:
        raise InputError("click on the object or the background first")
    if instance is None and track.is_empty:
        prompt = Prompt(frame, clicks=tuple(clicks))
        return add_instance(engine, result, prompt, query=query, progress=progress)
    instance, prompt = _corrected(track, frame, clicks, instance)
    new, instances = _follow(engine, result, prompt, progress), list(track.instances)
    first, cuts = frame if onward else 0, new.reasons.cuts
    instances[instance] = _splice(instances[instance], new.track.instances[0], first, cuts)
    description = f"corrected instance {instance} on frame {frame}"
    return _edit(result, answer, description, replace(track, instances=tuple(instances)))


def preview(
    engine: Earmark,
    result: Result,
    frame: int,
    clicks: Sequence[Click],
    *,
    query: int | None = 0,
    instance: int | None = None,
    image: Image | None = None,
) -> Rle | None:
    """The mask that `refine` would start from; with no query, that of a new object.

    `image` is the frame at any size, if it is at hand.
    """
    size, prompt = result.video.size, Prompt(frame, clicks=tuple(clicks))
    if query is not None and not (track := _answer(result, query).track).is_empty:
        _, prompt = _corrected(track, frame, clicks, instance)
    if not (prompt.mask or any(click.on_object for click in clicks)):
        return None
    if image is None:
        prompting.check(prompt, result.footage)
        image = next(result.footage.frames(frame))
    own = image.shape[0], image.shape[1]
    runs = engine.outline(image, prompting.scaled(prompt, size, own))
    return runs and rle.resize(runs, own, size)


def mark(
    engine: Earmark, result: Result, prompt: Prompt, *, progress: Progress | None = None
) -> Result:
    """Add a query with no sentence, for an object that is followed through the whole video."""
    answer = _follow(engine, result, prompt, progress, one_shot=False)
    return result.with_answer(replace(answer, id=result.next_id))


def rename(result: Result, name: str, *, query: int = 0) -> Result:
    """Give a query a name, which is also its class in label exports. An empty one removes it."""
    if len(name) > LONGEST_NAME:
        raise InputError(f"a name may have at most {LONGEST_NAME} characters")
    return result.with_answer(replace(_answer(result, query), name=name.strip() or None))


def delete(result: Result, *, query: int = 0) -> Result:
    """Drop a query with its corrections. The others keep their ids."""
    answer = _answer(result, query)
    rest = tuple(other for other in result.answers if other is not answer)
    return replace(result, findings=replace(result.findings, answers=rest))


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


def _corrected(
    track: Track, frame: int, clicks: Sequence[Click], instance: int | None
) -> tuple[int, Prompt]:
    """Which instance the clicks correct, and the prompt that starts it afresh."""
    instance = _nearest(track, frame, clicks) if instance is None else instance
    _check_instance(track, instance)
    mask = track.instances[instance].masks.get(frame)
    if mask and _point_elsewhere(clicks, rle.box(mask, track.size)):
        mask = None
    return instance, Prompt(frame, clicks=tuple(clicks), mask=mask)


def _follow(
    engine: Earmark,
    result: Result,
    prompt: Prompt,
    progress: Progress | None,
    one_shot: bool = True,
) -> Answer:
    if not (prompt.box or prompt.mask or any(click.on_object for click in prompt.clicks)):
        raise InputError(f"nothing is masked on frame {prompt.frame}, so click on the object too")
    (answer,) = engine.track(result.footage, prompt, progress=progress, one_shot=one_shot).answers
    if not answer.present:
        raise InputError(f"nothing could be followed from there on frame {prompt.frame}")
    return answer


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


def _splice(old: Instance, new: Instance, first: int, cuts: Sequence[int]) -> Instance:
    """`new` from frame `first` on. Other shots, and stretches that it never reached, stay."""
    start, end = min(new.masks), max(new.masks)
    shot = bisect_right(cuts, start)
    kept = {frame for frame in old.masks if frame < first or bisect_right(cuts, frame) != shot}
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
