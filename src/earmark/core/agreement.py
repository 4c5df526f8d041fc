"""Stage 3: take the track that the others agree with most."""

import math
from collections.abc import Sequence
from itertools import combinations

from earmark.core import rle
from earmark.core.track import Track


def overlap(first: Track, second: Track) -> float:
    """Mean IoU over all frames, where two empty masks count as 1."""
    if (first.size, first.length) != (second.size, second.length):
        raise ValueError("tracks of different sizes or lengths cannot be compared")
    shown = {frame for track in (first, second) for one in track.instances for frame in one.masks}
    total = math.fsum(rle.iou(first.rle(frame), second.rle(frame), first.size) for frame in shown)
    return (total + (first.length - len(shown))) / first.length


def agreement(tracks: Sequence[Track]) -> list[float]:
    """Each track's mean overlap with the others. A lone track scores 1."""
    if len(tracks) == 1:
        return [1.0]
    overlaps: list[list[float]] = [[] for _ in tracks]
    for first, second in combinations(range(len(tracks)), 2):
        shared = overlap(tracks[first], tracks[second])
        overlaps[first].append(shared)
        overlaps[second].append(shared)
    # An exact sum does not depend on the order of its terms, so equal tracks tie exactly.
    return [math.fsum(row) / len(row) for row in overlaps]


def choose(scores: Sequence[float]) -> int:
    """The position of the best score. Ties go to the first."""
    return max(range(len(scores)), key=scores.__getitem__)
