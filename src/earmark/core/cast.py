"""Keeps a scene's objects distinct, so that counts are right and look-alikes stay apart."""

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


class Cast:
    """Distinct objects, in the order that they were admitted."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self.instances: list[Instance] = []
        self._origins: list[int] = []  # the frame that each was prompted on

    def shows(self, prompt: Prompt) -> bool:
        return any(shows(prompt, instance, self._size) for instance in self.instances)

    def admit(self, new: Instance, origin: int) -> None:
        """Work a track in: as another object, or as more of a known one."""
        size = self._size
        for number, old in enumerate(self.instances):
            both = [frame for frame in new.masks if frame in old.masks]
            nested = {f for f in both if _nested(new.masks[f], old.masks[f], size)}
            same = {f for f in nested if rle.iou(new.masks[f], old.masks[f], size) > _SAME}
            if len(nested) > 0.8 * len(both):
                self.instances[number] = _merged(old, new, both, size)
                return
            if not same:
                continue
            # They are apart elsewhere, so here one has jumped to the other's object. It is not
            # one that was prompted there; failing that, it is the one whose course breaks.
            old_claim = self._origins[number] in nested, -_strays(old, same, size)
            if old_claim >= (origin in nested, -_strays(new, same, size)):
                new = _without(new, nested)
            else:
                self.instances[number] = _without(old, same)
        if new.masks:
            self.instances.append(new)
            self._origins.append(origin)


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


def _merged(old: Instance, new: Instance, both: Sequence[int], size: Size) -> Instance:
    if _typical_area(new, both, size) > 1.5 * _typical_area(old, both, size):
        old, new = new, old  # the earlier track was only a part
    return Instance(
        dict(sorted({**new.masks, **old.masks}.items())),
        dict(sorted({**new.confidence, **old.confidence}.items())),
    )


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
