"""Constraints that compare look-alikes. Some path always fits, so they never reject a query."""

from collections.abc import Sequence

import numpy as np

from earmark.core import events
from earmark.core.camera import Floats
from earmark.core.motion import Path, ramp
from earmark.core.query import Constraint, Kind

KINDS = (Kind.POSITION, Kind.SIZE, Kind.SPEED, Kind.ORDER, Kind.OVERTAKE, Kind.TIMING)
# The differences that leave no doubt.
CLEAR_GAP = 0.05  # frame widths
CLEAR_RATIO = 0.25  # log of a size or a speed
CLEAR_SECONDS = 0.4


def fits(constraint: Constraint, paths: Sequence[Path], wanted: int | None) -> Floats:
    # "The small birds" and "the trees in the background" may be all of them.
    if len(paths) < 2 or (
        wanted is None and (constraint.soft or constraint.value in ("near", "far"))
    ):
        return np.full(len(paths), 0.5)
    if constraint.negated:
        # "not the biggest" excludes one, however many are wanted.
        return 1 - _fits(constraint, paths, 1)
    return _fits(constraint, paths, wanted)


def _fits(constraint: Constraint, paths: Sequence[Path], wanted: int | None) -> Floats:
    value, certainty = constraint.value, 1.0
    match constraint.kind:
        case Kind.POSITION:
            scores = _position(paths, value, constraint.when)
        case Kind.SIZE:
            scores = np.log([np.percentile(path.size, 70) for path in paths]) / CLEAR_RATIO
        case Kind.SPEED:
            scores, certainty = _speeds(paths), min(path.trust for path in paths)
        case Kind.ORDER:
            scores, certainty = _lead(paths, constraint.when)
        case Kind.OVERTAKE:
            return _overtaking(paths, value == "overtaken", wanted)
        case _:
            times = [events.moment(path, constraint.steps[0]) / path.fps for path in paths]
            scores = -np.array(times) / CLEAR_SECONDS
    if value in ("small", "slow", "back", "last"):
        scores = -scores
    if value == "middle" and constraint.kind == Kind.POSITION and len(paths) == 2:
        chosen = _top(-np.abs(scores - 0.5 / CLEAR_GAP), 1, wanted)  # the middle of the frame
    elif value == "middle":
        chosen = _middle(scores, wanted)
    elif value == "following":
        # All but the leader follow, and the second does so most directly.
        chosen = 0.8 * (1 - _top(scores, 1, 1)) + 0.2 * _top(scores, 2, 1)
    else:
        chosen = _top(scores, constraint.rank, wanted)
    if wanted is None and value in ("left", "right"):  # all in that half are "the cars on the left"
        chosen = np.maximum(chosen, ramp(scores - np.copysign(0.5 / CLEAR_GAP, scores), -1, 1))
    return 0.5 + (chosen - 0.5) * certainty


def _top(scores: Floats, rank: int, wanted: int | None) -> Floats:
    """Favour `wanted` scores from the rank-th highest on, as far as they stand apart."""
    ranked = np.sort(scores)[::-1]
    if wanted is None:  # an open plural ends at the widest gap
        wanted = int(np.argmax(-np.diff(ranked))) + 1 if rank == 1 else 1
    first, stop = rank - 1, rank - 1 + wanted
    if stop > len(scores) or wanted == len(scores):  # the one meant may not have been found
        return np.full(len(scores), 0.5)
    upper = (ranked[first - 1] + ranked[first]) / 2 if first else np.inf
    lower = (ranked[stop - 1] + ranked[stop]) / 2 if stop < len(scores) else -np.inf
    inside = np.minimum(upper - scores, scores - lower)
    return 0.5 + 0.5 * np.tanh(2 * inside)


def _middle(scores: Floats, wanted: int | None) -> Floats:
    if len(scores) < 3:
        return np.full(len(scores), 0.5)
    centre = 0.8 * np.median(scores) + 0.2 * (scores.min() + scores.max()) / 2
    return _top(-np.abs(scores - centre), 1, wanted or len(scores) - 2)


def _together(paths: Sequence[Path], values: Sequence[Floats], when: str) -> Floats:
    """Each path's mean value while most are in view, since a pan moves them all alike."""
    frames = np.arange(max(path.length for path in paths))
    in_view = sum((path.frames[0] <= frames) & (frames <= path.frames[-1]) for path in paths)
    frames = frames[in_view == np.max(in_view)]
    part = max(1, len(frames) // 8)
    frames = {"start": frames[:part], "end": frames[-part:]}.get(when, frames)
    pairs = zip(paths, values, strict=True)
    return np.array([np.interp(frames, path.frames, value).mean() for path, value in pairs])


def _position(paths: Sequence[Path], place: str, when: str) -> Floats:
    if place in ("near", "far"):  # what is nearer stands lower in the picture, and looks bigger
        values = [path.feet + 0.1 * np.log(path.size) for path in paths]
    else:
        values = [path.centre[:, int(place in ("top", "bottom"))] for path in paths]
    scores = _together(paths, values, when) / CLEAR_GAP
    return -scores if place in ("left", "top", "far") else scores


def _velocity(path: Path) -> Floats:
    return path.travel[-1] * path.fps / max(1, np.ptp(path.frames))


def _speeds(paths: Sequence[Path]) -> Floats:
    speeds = []
    for path in paths:
        # Every other moment, so that jitter adds less; the whole way, so that a return counts.
        way = np.linalg.norm(np.diff([*path.travel[:-1:2], path.travel[-1]], axis=0), axis=1).sum()
        speeds.append(way / max(1, np.ptp(path.frames)))
    return np.log(np.array(speeds) + 0.05 * max(speeds) + 1e-9) / CLEAR_RATIO


def _lead(paths: Sequence[Path], when: str) -> tuple[Floats, float]:
    """How far ahead each one is along their common way, and how sure that way is."""
    ways = np.array([path.course[-1] - path.course[0] for path in paths])
    ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-9)
    moving = ramp(np.array([path.mobility for path in paths]), 0.5, 0.9)
    way = moving @ ways / max(moving.sum(), 1)
    if np.linalg.norm(way) < 0.4:  # no line is moving, so the front is toward the viewer
        return _position(paths, "near", when), 0.4
    ahead = [path.centre @ way[:2] + 0.2 * np.log(path.size) * way[2] for path in paths]
    return _together(paths, ahead, when) / CLEAR_GAP, float(ramp(np.linalg.norm(way), 0.1, 0.7))


def _overtaking(paths: Sequence[Path], overtaken: bool, wanted: int | None) -> Floats:
    passes = np.array([[_passes(one, other) for other in paths] for one in paths])
    does = passes.max(axis=0 if overtaken else 1)
    # Where the pass itself is not seen, the faster one is the likelier to be making it.
    speeds = _speeds(paths)
    by_speed = 0.25 + 0.5 * _top(-speeds if overtaken else speeds, 1, wanted)
    return does + (1 - does.max()) * by_speed


def _passes(one: Path, other: Path) -> float:
    """How surely `one` goes from behind `other` to ahead of it, both going the same way."""
    frames = one.frames[(other.frames[0] <= one.frames) & (one.frames <= other.frames[-1])]
    way = _velocity(one) / max(float(np.linalg.norm(_velocity(one))), 1e-9)
    if len(frames) < 2 or one is other or _velocity(other) @ way <= 0:
        return 0.0
    here, there = (np.interp(frames, path.frames, path.centre @ way) for path in (one, other))
    was_behind = np.maximum.accumulate(there - here)
    swap = np.minimum(was_behind, here - there).max()
    return float(ramp(swap, 0, CLEAR_GAP) * ramp(min(one.mobility, other.mobility), 0.5, 0.9))
