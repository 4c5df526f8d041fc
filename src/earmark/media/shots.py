"""Finds where one shot ends and another begins: at a cut, a dissolve, or a fade through black."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.core.rle import Image
from earmark.media.thumbnail import Thumbnail

_NEIGHBOURS = 4  # changes on each side that a cut must stand out from
_LEAST_RISE, _MOST_RISE = 0.12, 0.25  # a cut doubles the usual change, by a rise in these bounds
_UNKNOWN = 0.25  # stands in for the usual change in a video of a few frames
_SAME_COLOURS, _EXTRA_RISE = 0.72, 0.15  # frames that share their colours must change more
_SAME_PLACES = 12  # of 48 blocks; a caption or a logo that stays through a cut fills fewer

_SAMPLE_SECONDS = 0.08
_HALF_LENGTHS = (2, 3, 5, 8, 13)  # of a dissolve, in samples
_OTHER_SHOT = 0.5  # the change across a dissolve
_BLEND = 0.75  # how far its middle may be from a mix of its ends, in their difference
_FADED = 0.6  # a mix has half the detail of its ends, where motion leaves it all
_BLANK = 0.2  # the middle of a fade, in the contrast of its ends


class _Sample(NamedTuple):
    position: int
    seconds: float
    thumbnail: Thumbnail


class _Dissolve(NamedTuple):
    misfit: float
    first: int
    middle: int
    last: int


def find_cuts(pictures: Iterable[tuple[float, Image]]) -> list[int]:
    """The positions of the pictures, given with their times, that begin a new shot.

    A dissolve is cut at both ends and in the middle, so that no track glides through it.
    """
    changes: list[float] = []
    suspects: dict[int, float] = {}  # the further rise that each needs
    dissolves: list[_Dissolve] = []
    recent: deque[_Sample] = deque(maxlen=2 * _HALF_LENGTHS[-1] + 1)
    before = None
    for position, (seconds, image) in enumerate(pictures):
        now = Thumbnail(image)
        if before:
            changes.append(before.change_to(now))
            sudden = _stands_out(changes[-1], changes[-1 - _NEIGHBOURS : -1], 0, least=True)
            if sudden and not _is_one_scene(before, now):
                suspects[position] = _EXTRA_RISE * (before.shared_colours(now) > _SAME_COLOURS)
        if not recent or seconds - recent[-1].seconds >= _SAMPLE_SECONDS:
            recent.append(_Sample(position, seconds, now))
            dissolves += _dissolves_ending(recent)
        before = now

    cuts = set()
    for position, extra in suspects.items():
        earlier = changes[max(position - 1 - _NEIGHBOURS, 0) : position - 1]
        if _stands_out(changes[position - 1], earlier + changes[position:][:_NEIGHBOURS], extra):
            cuts.add(position)
    return sorted(cuts | _cuts_of(dissolves, cuts))


def _is_one_scene(first: Thumbnail, second: Thumbnail) -> bool:
    same_colours = first.shared_colours(second) > _SAME_COLOURS
    return first.shared_places(second) >= _SAME_PLACES * (2 / 3 if same_colours else 1)


def _stands_out(change: float, others: Sequence[float], extra: float, least: bool = False) -> bool:
    """The two largest of the others may be cuts themselves."""
    usual = sorted(others)[-3] if len(others) > 2 else 0 if least else _UNKNOWN
    return change > usual + min(max(usual, _LEAST_RISE), _MOST_RISE) + extra


def _dissolves_ending(recent: Sequence[_Sample]) -> Iterator[_Dissolve]:
    for half in _HALF_LENGTHS:
        if 2 * half < len(recent):
            samples = recent[-1 - 2 * half], recent[-1 - half], recent[-1]
            first, middle, last = (sample.thumbnail for sample in samples)
            misfit = _misfit(first, middle, last)
            if (
                misfit < _BLEND
                and first.change_to(last) > _OTHER_SHOT
                and not _is_one_scene(first, last)
            ):
                yield _Dissolve(misfit, *(sample.position for sample in samples))


def _misfit(first: Thumbnail, middle: Thumbnail, last: Thumbnail) -> float:
    """How far the middle is from half of each end, or from blank."""
    if middle.contrast < _BLANK * min(first.contrast, last.contrast):
        return _BLEND * middle.contrast / min(first.contrast, last.contrast)
    if middle.detail > _FADED * (first.detail + last.detail) / 2:
        return np.inf
    if middle.contrast > (first.contrast + last.contrast) / 2:  # something blurred is passing
        return np.inf
    off = np.linalg.norm(middle.pixels - (first.pixels + last.pixels) / 2)
    return float(off / (np.linalg.norm(first.pixels - last.pixels) + 1))


def _cuts_of(dissolves: Iterable[_Dissolve], hard_cuts: set[int]) -> set[int]:
    """Of those that overlap, the best fitting stands for all."""
    kept: list[_Dissolve] = []
    for each in sorted(dissolves):
        overlaps = any(each.first < other.last and other.first < each.last for other in kept)
        if not (overlaps or hard_cuts.intersection(range(each.first + 1, each.last + 1))):
            kept.append(each)
    return {at for each in kept for at in (each.first + 1, each.middle, each.last)}
