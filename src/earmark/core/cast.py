"""Keeps a scene's objects distinct, so that counts are right and look-alikes keep their identity."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from earmark.core import boxes, rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Size
from earmark.core.track import Instance

_SAME = 0.5  # in IoU
_WITHIN = 0.75  # the share of the smaller mask that lies in the larger


def shows(prompt: Prompt, instance: Instance, size: Size) -> bool:
    """Whether a prompt lands on an object that is already tracked."""
    runs = instance.masks.get(prompt.frame)
    if runs is None:
        return False
    if prompt.mask:
        return rle.iou(prompt.mask, runs, size) > _SAME
    if prompt.box:
        return bool(boxes.iou(prompt.box, rle.box(runs, size)) > _SAME)
    spots = np.array([(c.y, c.x) for c in prompt.clicks if c.on_object], int).reshape(-1, 2)
    rows, columns = spots.clip(0, np.subtract(size, 1)).T
    return bool(rle.decode(runs, size)[rows, columns].all())


def admit(known: Sequence[Instance], new: Instance, size: Size) -> list[Instance]:
    """The known objects with a new track worked in: as another object, or as more of one."""
    known = list(known)
    for number, old in enumerate(known):
        both = [frame for frame in new.masks if frame in old.masks]
        nested = [f for f in both if _nested(new.masks[f], old.masks[f], size)]
        if len(nested) > 0.8 * len(both):
            if _typical_area(new, both, size) > 1.5 * _typical_area(old, both, size):
                old, new = new, old  # the earlier track was only a part
            known[number] = Instance(
                dict(sorted({**new.masks, **old.masks}.items())),
                dict(sorted({**new.confidence, **old.confidence}.items())),
            )
            return known
        shared = {f for f in nested if rle.iou(new.masks[f], old.masks[f], size) > _SAME}
        if not shared:
            continue
        # They are apart elsewhere, so here one track has jumped to the other's object.
        if _strays(old, shared, size) > _strays(new, shared, size):
            known[number] = _without(old, shared)
        else:
            new = _without(new, shared)
    return [*known, new] if new.masks else known


def unbroken(instance: Instance, frame: int, size: Size) -> Instance:
    """The track round `frame`, up to where it vanishes and turns up somewhere else.

    Only looks link it across such a gap, and among look-alikes looks prove nothing.
    """
    seen = sorted(instance.masks)
    first, last = seen[0], seen[-1]
    for before, after in pairwise(seen):
        if after - before > 1:
            gone, back = (rle.box(instance.masks[f], size) for f in (before, after))
            body = np.maximum(boxes.extent(gone), boxes.extent(back)).max()
            if np.linalg.norm(boxes.centre(back) - boxes.centre(gone)) > 1.5 * body:
                first, last = (after, last) if after <= frame else (first, min(last, before))
    return _without(instance, {f for f in seen if not first <= f <= last})


def _nested(first: rle.Rle, second: rle.Rle, size: Size) -> bool:
    smaller = min(rle.area(first, size), rle.area(second, size))
    return rle.shared_area(first, second, size) > _WITHIN * smaller


def _typical_area(instance: Instance, frames: Sequence[int], size: Size) -> float:
    return float(np.median([rle.area(instance.masks[frame], size) for frame in frames]))


def _strays(instance: Instance, frames: set[int], size: Size) -> float:
    """How abruptly a track changes course, or breaks off, on entering and leaving these frames."""
    seen = sorted(instance.masks)
    places = np.array([rle.box(instance.masks[frame], size) for frame in seen])
    inside = np.isin(seen, list(frames))
    pace = np.diff(places, axis=0) / np.diff(seen)[:, None]
    jolts = []
    for at in np.flatnonzero(inside[1:] != inside[:-1]):
        before, after = pace[max(at - 5, 0) : at + 1], pace[at : at + 6]
        turn = np.abs(before.mean(0) - after.mean(0)).mean() + np.abs(pace[at]).mean() / 4
        jolts.append(turn + (seen[at + 1] - seen[at] > 1) * max(size) / 50)
    return float(np.sum(jolts))


def _without(instance: Instance, frames: set[int]) -> Instance:
    return Instance(
        {frame: runs for frame, runs in instance.masks.items() if frame not in frames},
        {frame: sure for frame, sure in instance.confidence.items() if frame not in frames},
    )
