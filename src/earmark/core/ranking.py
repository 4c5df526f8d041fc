"""Constraints that compare look-alikes. Some path always fits, so they never reject a query."""

from collections.abc import Sequence
from dataclasses import dataclass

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
_MOMENTS = 64
_USUAL_SIZE = 0.3  # frame widths
_DOUBTFUL_LINE = 0.4  # the certainty of an order in which nothing moves


@dataclass(frozen=True)
class Standings:
    """Look-alikes, compared two at a time."""

    constraint: Constraint
    lead: Floats  # at [a, b], by how many clear gaps a is more so than b
    place: Floats  # 0 to 1: how far toward the named side of the frame each lies; else 0.5
    certainty: float = 1.0

    def fits(self, wanted: int | None, rivals: Floats | None = None) -> Floats:
        """0 to 1 for each. `rivals` at [a, b] is the chance that b counts against a at all."""
        constraint, count = self.constraint, len(self.lead)
        # "The small birds" and "the trees in the background" may be all of them.
        is_all = wanted is None and (constraint.soft or constraint.value in ("near", "far"))
        if count < 2 or is_all:
            return np.full(count, 0.5)
        rivals = (1 if rivals is None else rivals) * (1 - np.eye(count))
        # "Not the biggest" excludes one, however many are wanted.
        chosen = self._chosen(1 if constraint.negated else wanted, rivals)
        return 0.5 + (chosen - 0.5) * self.certainty * (-1 if constraint.negated else 1)

    def _chosen(self, wanted: int | None, rivals: Floats) -> Floats:
        value, rank = self.constraint.value, self.constraint.rank
        beaten = 0.5 - 0.5 * np.tanh(1.5 * self.lead)
        ahead, behind = rivals * beaten, rivals * (1 - beaten)
        if value == "middle":
            inner = (1 - _placed(ahead, 1, 1)) * (1 - _placed(behind, 1, 1))
            lopsided = np.abs(ahead.sum(1) - behind.sum(1)) - (wanted or np.inf)
            return inner * np.exp(-lopsided.clip(0))
        if value == "following":  # all but the leader follow, and the second most directly
            return 0.8 * (1 - _placed(ahead, 1, 1)) + 0.2 * _placed(ahead, 2, 1)
        if rank - 1 + (wanted or 1) > len(ahead):  # the one meant may not have been found
            return np.full(len(ahead), 0.5)
        if wanted or rank > 1:
            return _placed(ahead, rank, wanted or 1)
        # An open plural ends at the widest gap. All in that half are "the cars on the left".
        scores = np.sort(self.lead.mean(1)[rivals.sum(0) >= 0.5 * rivals.sum(0).max()])[::-1]
        before_the_gap = _placed(ahead, 1, int(np.argmax(-np.diff(scores, append=scores[-1]))) + 1)
        in_that_half = ramp(self.place, 0.5 - CLEAR_GAP, 0.5 + CLEAR_GAP)
        return np.maximum(before_the_gap, in_that_half * (value in ("left", "right")))


def standings(constraint: Constraint, paths: Sequence[Path]) -> Standings:
    value, certainty, place = constraint.value, 1.0, np.full(len(paths), 0.5)
    way = common_way(paths) if constraint.kind == Kind.ORDER else None
    match constraint.kind:
        case Kind.POSITION:
            lead, place = _position(paths, value, constraint.when)
        case Kind.ORDER if way is not None:
            along = [path.centre @ way[:2] + 0.2 * np.log(path.size) * way[2] for path in paths]
            lead = _together(paths, along, constraint.when)[0] / CLEAR_GAP
            certainty = float(ramp(np.linalg.norm(way), 0.1, 0.7))
        case Kind.ORDER:  # no line is moving, so the front is toward the viewer
            lead, place = _position(paths, "middle" if value == "middle" else "near", "")
            place = place if value in ("front", "middle") else 1 - place
            certainty = 1.0 if constraint.or_depth else _DOUBTFUL_LINE
        case Kind.SIZE:
            is_height = value in ("tall", "short")
            sizes = (p.feet - p.centre[:, 1] + 1e-3 if is_height else p.size for p in paths)
            lead = _apart(np.log([np.percentile(size, 70) for size in sizes]) / CLEAR_RATIO)
        case Kind.SPEED:
            lead, certainty = _apart(_speeds(paths)), max(path.trust for path in paths)
        case Kind.OVERTAKE:
            # Where the pass itself is not seen, the faster one is the likelier to be making it.
            passes = np.array([[_passes(one, other) for other in paths] for one in paths])
            does = passes.max(axis=0 if value == "overtaken" else 1)
            by_speed = np.tanh(_apart(_speeds(paths))) * (-1 if value == "overtaken" else 1)
            lead = 3 * _apart(does) + 0.5 * (1 - does.max()) * by_speed
        case _:
            times = [events.moment(path, constraint.steps[0]) / path.fps for path in paths]
            lead = -_apart(np.array(times) / CLEAR_SECONDS)
    lead = -lead if value in ("small", "short", "slow", "back", "last") else lead
    if value == "middle" and constraint.kind == Kind.POSITION and len(paths) == 2:
        # Neither is between others, so the middle is the frame's.
        return Standings(Constraint(Kind.POSITION, "centre"), _apart(place) / CLEAR_GAP, place)
    return Standings(constraint, lead, place, certainty)


def common_way(paths: Sequence[Path]) -> Floats | None:
    """The direction in which most of them travel, if there is one. It is shorter the less sure."""
    ways = np.array([path.course[-1] - path.course[0] for path in paths])
    ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-9)
    seen = np.array([np.ptp(path.frames) + 1 for path in paths])
    moving = ramp(np.array([path.mobility for path in paths]), 0.5, 0.9) * seen / seen.max()
    way = moving @ ways / max(moving.sum(), 1)
    return way if np.linalg.norm(way) >= _DOUBTFUL_LINE else None


def _placed(ahead: Floats, rank: int, wanted: int) -> Floats:
    """The chance that each is among the `wanted` from the rank-th on."""
    counts = np.zeros((len(ahead), rank - 1 + wanted))  # of so many rivals being ahead
    counts[:, 0] = 1
    for chance in ahead.T[..., None]:
        counts = counts * (1 - chance) + np.pad(counts[:, :-1], [(0, 0), (1, 0)]) * chance
    return counts[:, rank - 1 :].sum(1)


def _apart(values: Floats) -> Floats:
    return values[:, None] - values[None, :]


def _together(paths: Sequence[Path], values: Sequence[Floats], when: str) -> tuple[Floats, Floats]:
    """Each pair's mean difference while both are in view, since a pan moves them alike.

    Also each one's own mean.
    """
    first, last = min(p.frames[0] for p in paths), max(p.frames[-1] for p in paths)
    moments, part = np.linspace(first, last, _MOMENTS), _MOMENTS // 8
    moments = {"start": moments[:part], "end": moments[-part:]}.get(when, moments)
    seen = np.array([(p.frames[0] <= moments) & (moments <= p.frames[-1]) for p in paths], float)
    pairs = list(zip(paths, values, strict=True))
    sums = (seen * [np.interp(moments, path.frames, value) for path, value in pairs]) @ seen.T
    own = np.array([{"start": v[0], "end": v[-1]}.get(when, v.mean()) for v in values])
    both = seen @ seen.T
    return np.where(both, (sums - sums.T) / both.clip(1), _apart(own)), own


def _position(paths: Sequence[Path], place: str, when: str) -> tuple[Floats, Floats]:
    height = paths[0].height
    if place in ("near", "far"):  # what is nearer stands lower in the picture, and looks bigger
        lead, _ = _together(paths, [p.feet + 0.2 * np.log(p.size) for p in paths], when)
        own = np.array(
            [p.feet.mean() / height + 0.2 * np.log(p.size.mean() / _USUAL_SIZE) for p in paths]
        )
    else:
        axis = int(place in ("top", "bottom"))
        lead, own = _together(paths, [path.centre[:, axis] for path in paths], when)
        own /= height if axis else 1
    if place == "middle":
        off = np.array([path.centre.mean(0) - (0.5, height / 2) for path in paths])
        return lead / CLEAR_GAP, 1 - 2 * np.linalg.norm(off * (1, 0.6), axis=1)
    return (
        (-lead / CLEAR_GAP, 1 - own) if place in ("left", "top", "far") else (lead / CLEAR_GAP, own)
    )


def _velocity(path: Path) -> Floats:
    return path.travel[-1] * path.fps / max(1, np.ptp(path.frames))


def _speeds(paths: Sequence[Path]) -> Floats:
    speeds = []
    for path in paths:
        # Every other moment, so that jitter adds less; the whole way, so that a return counts.
        way = np.linalg.norm(np.diff([*path.travel[:-1:2], path.travel[-1]], axis=0), axis=1).sum()
        speeds.append(way / max(1, np.ptp(path.frames)))
    return np.log(np.array(speeds) + 0.05 * max(speeds) + 1e-9) / CLEAR_RATIO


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
