"""Where an object goes, measured against the scenery. Lengths are in frame widths."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.core import rle
from earmark.core.camera import Floats, Scenery
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance

STEP_SECONDS = 0.2  # motion is read at this pace, whatever the frame rate
MOST_STEPS = 120
STRAY = 0.02  # this share of a mask may lie beyond each edge, so that specks do not stretch it
HIDDEN, HIDING_SECONDS = 0.65, 1.5  # an area that dips so far, so briefly, is behind something
# Travel is judged in bodies. These bounds keep a speck's jitter from counting as a journey,
# and spare a close-up from having to cross the frame.
BODY_RANGE = (0.04, 0.2)
UNSURE, SURE = 0.15, 0.55  # travel, in bodies, that shows nothing and that leaves no doubt
SLIP = 0.03  # the share of a pan that may be mismeasured
GROWTH_PER_BODY = 0.45  # a change in log size that is as plain to see as a body's travel


@dataclass(frozen=True, eq=False)
class Path:
    """An object at a few moments. Each array has a row per moment, and none if it is never seen."""

    frames: NDArray[np.int64]
    centre: Floats  # x, y in the picture
    feet: Floats  # y of its lowest point
    size: Floats  # square root of its area
    clipped: NDArray[np.bool_]  # whether the frame cuts it at the left, top, right, bottom
    travel: Floats  # x, y against the scenery, from where it began
    growth: Floats  # log size against the scenery's: it rises as the object comes closer
    appearances: tuple[tuple[int, int], ...]
    length: int
    fps: float
    height: float  # of the frame
    trust: float = 0.0  # how much of the way both the scenery and the object could be measured
    doubt: float = 0.0  # travel, in bodies, that could be parallax or slip

    @property
    def body(self) -> float:
        return float(np.clip(np.median(self.size), *BODY_RANGE))

    @property
    def course(self) -> Floats:
        """Rightward, downward and toward the camera, all in bodies."""
        return np.column_stack([self.travel / self.body, self.growth / GROWTH_PER_BODY])

    @property
    def distances(self) -> Floats:
        """At [a, b], how many bodies lie between moment a and a later moment b."""
        course = self.course * (1, 1, 0.6)  # being hidden can pass for moving away
        return np.triu(np.linalg.norm(course[None, :] - course[:, None], axis=2))

    @property
    def mobility(self) -> float:
        """How surely it moves against the scenery: 0 is still, 0.5 is unknown."""
        if len(self.frames) < 2:
            return 0.5
        return self.temper(float(self.clarity(self.distances.max())))

    def clarity(self, distance: np.ndarray | np.floating | float) -> np.ndarray:
        """0 to 1: how plainly a distance, in bodies, is travel and not noise."""
        return ramp(distance, UNSURE, SURE + self.doubt)

    def temper(self, fit: float) -> float:
        """Pull a fit toward 0.5 as far as the measurement is in doubt."""
        return 0.5 + (fit - 0.5) * self.trust


def ramp(value: np.ndarray | np.floating | float, low: float, high: float) -> np.ndarray:
    return np.clip((np.asarray(value) - low) / (high - low), 0, 1)


def trace(instance: Instance, size: Size, length: int, camera: Scenery, fps: float) -> Path:
    seen = {n: runs for n, runs in sorted(instance.masks.items()) if rle.area(runs, size)}
    appearances = tuple(Instance(seen).appearances())
    frames = np.array(list(seen), np.int64)
    outlines = np.array([_outline(runs, size) for runs in seen.values()]).reshape(-1, 11)
    if len(frames) > 2:
        sound = _is_sound(outlines, fps)
        sound |= not sound.any()
        frames, outlines = frames[sound], outlines[sound]
    centre, edges, area, clipped = np.split(outlines, [2, 6, 7], axis=1)
    area, clipped = area[:, 0], clipped > 0
    if len(frames) < 2:
        nowhere = np.zeros_like(centre)
        place = (frames, centre, edges[:, 3], np.sqrt(area), clipped)
        return Path(*place, nowhere, nowhere[:, 0], appearances, length, fps, size[0] / size[1])

    every = np.arange(frames[0], frames[-1])
    boxes = np.column_stack([np.interp(every, frames, edge) for edge in edges.T])
    drifts = [camera.drift(n, box[:2], box[2:]) for n, box in zip(every, boxes, strict=True)]
    scenery = _running_total([[*d.shift, *d.parallax, d.zoom] for d in drifts])[frames - frames[0]]
    shift, parallax, zoom = scenery[:, :2], scenery[:, 2:4], scenery[:, 4]

    steps = np.clip(round(len(every) / fps / STEP_SECONDS), 8, MOST_STEPS)
    at = np.unique(np.linspace(0, len(frames) - 1, steps + 1).round().astype(int))
    window = len(frames) // len(at)
    moves = _moves(
        _running_median(centre - shift, window)[at],
        _running_median(edges - np.tile(shift, 2), window)[at],
        _running_median(area, window)[at],
        clipped[at],
    )
    body = np.clip(np.sqrt(np.median(area)), *BODY_RANGE)
    fills_width = clipped[:, 0] & clipped[:, 2]
    glimpse = ramp(len(frames) / length, 0, 0.25) + ramp(len(frames) / fps, 0, 1.5)
    trust = np.mean([d.trust for d in drifts]) * (1 - fills_width.mean()) * min(1, glimpse)
    return Path(
        frames=frames[at],
        centre=centre[at],
        feet=edges[at, 3],
        size=np.sqrt(area[at]),
        clipped=clipped[at],
        travel=_running_total(_without_jumps(moves, np.diff(frames[at]), body)),
        growth=_growth(edges, zoom, clipped, 4 * window)[at],
        appearances=appearances,
        length=length,
        fps=fps,
        height=size[0] / size[1],
        trust=float(trust * ramp(len(frames), 1, 5)),
        doubt=float(np.linalg.norm(np.ptp(parallax, axis=0) + SLIP * np.ptp(shift, axis=0)) / body),
    )


def _outline(runs: Rle, size: Size) -> list[float]:
    """The centre (2), edges (4) and area of a mask, and which edges the frame cuts (4)."""
    mask = rle.decode(runs, size).view(np.uint8)
    centre, edges, clipped = np.zeros(2), np.zeros((2, 2)), np.zeros((2, 2))
    for axis in (0, 1):
        profile = cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        total = np.cumsum(profile)
        centre[axis] = profile @ np.arange(len(profile)) / total[-1] + 0.5
        edges[:, axis] = np.searchsorted(total, total[-1] * np.array([STRAY, 1 - STRAY]))
        edges[1, axis] += 1
        border = max(1, len(profile) // 200)  # trackers stop a few pixels short
        clipped[:, axis] = profile[:border].any(), profile[-border:].any()
    width = size[1]
    return [*centre / width, *edges.ravel() / width, total[-1] / width**2, *clipped.ravel()]


def _is_sound(outlines: Floats, fps: float) -> NDArray[np.bool_]:
    """False where a mask is briefly somewhere else, partly hidden, or far too big."""
    centre, area = outlines[:, :2], outlines[:, 6]
    window = max(7, round(0.6 * fps))
    usual_area = _running_median(area, window, "reflect")
    away = np.linalg.norm(centre - _running_median(centre, window, "reflect"), axis=1)
    pace = np.median(np.linalg.norm(np.diff(centre, axis=0), axis=1))
    in_place = away < 0.4 * np.sqrt(usual_area) + pace * window / 2
    cut = outlines[:, 7:].any(axis=1)  # what crosses the frame's edge does change size quickly
    growth = np.log(area / usual_area)
    shrunk = (growth < -0.5) | (
        area < HIDDEN * _lesser_peak(usual_area, round(HIDING_SECONDS * fps))
    )
    return in_place & (growth < 0.5) & (cut | ~shrunk)


def _lesser_peak(values: Floats, reach: int) -> Floats:
    """The smaller of the highest value shortly before each, and the highest shortly after."""
    reach = min(reach, len(values))
    peaks = sliding_window_view(np.pad(values, reach), reach + 1).max(axis=1)
    return np.minimum(peaks[: len(values)], peaks[reach:])


def _moves(centre: Floats, edges: Floats, area: Floats, clipped: NDArray[np.bool_]) -> Floats:
    """The travel between moments that a change in what is visible cannot explain.

    Hiding one side of an object moves its centre and one edge. Only travel moves both edges.
    """
    low, high = np.hsplit(np.diff(edges, axis=0), 2)
    both_edges = _agreed(low, high)
    extent = edges[:, 2:] - edges[:, :2]
    hidden = np.abs(np.diff(area)) / np.maximum(area[1:], area[:-1])
    slack = 0.75 * hidden[:, None] * np.maximum(extent[1:], extent[:-1])
    middle = np.diff(centre, axis=0)
    beyond = np.sign(middle) * np.maximum(np.abs(middle) - slack, 0)
    whole = np.where(np.abs(beyond) > np.abs(both_edges), beyond, both_edges)
    low_cut, high_cut = np.hsplit(clipped[1:] | clipped[:-1], 2)
    moves = np.select([low_cut & high_cut, low_cut, high_cut], [0.0, high, low], whole)
    # As an object slides out at one side, its top and bottom change with its outline.
    sliding = (low_cut | high_cut)[:, ::-1] & (hidden[:, None] > 0.1)
    return np.where(sliding, both_edges, moves)


def _without_jumps(moves: Floats, frames_taken: np.ndarray, body: float) -> Floats:
    """A leap far beyond the pace before and after is a tracker changing objects."""
    usual = _running_median(moves / frames_taken[:, None], 5, "reflect") * frames_taken[:, None]
    leaps = np.linalg.norm(moves, axis=1) > body + 4 * np.linalg.norm(usual, axis=1)
    return np.where(leaps[:, None], usual, moves)


def _growth(edges: Floats, zoom: Floats, clipped: NDArray[np.bool_], window: int) -> Floats:
    """Coming closer widens and heightens an object together; turning or hiding does not."""
    whole = np.flatnonzero(~clipped.any(axis=1))
    if len(whole) < 2:
        return np.zeros(len(edges))
    extent = np.log(edges[whole, 2:] - edges[whole, :2]) - zoom[whole, None]
    extent = _running_median(extent, window, "symmetric")
    growth = _agreed(*(extent - np.median(extent, axis=0)).T)
    return np.interp(np.arange(len(edges)), whole, growth)


def _agreed(first: Floats, second: Floats) -> Floats:
    """The smaller of two changes, or none where they differ in sign."""
    return np.median([first, second, np.zeros_like(first)], axis=0)


def _running_total(steps: Floats | list[list[float]]) -> Floats:
    return np.pad(np.cumsum(steps, axis=0), [(1, 0), (0, 0)])


def _running_median(values: Floats, window: int, ends: str = "edge") -> Floats:
    half = window // 2
    padding = [(half, half)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, ends)  # type: ignore[call-overload]
    return np.median(sliding_window_view(padded, 2 * half + 1, axis=0), axis=-1)
