"""How the scenery moves across the picture, measured once for all objects.

Lengths are in frame widths, so a camera measured at one size serves masks of another.
"""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from earmark.core.rle import Image

Floats: TypeAlias = NDArray[np.float64]

SIDE = 320  # frames are measured at this long side
CELL = 20  # one corner per cell, so that a busy foreground has no more say than its area
FAINTEST_CORNER = 1e-4
AGREEMENT = 0.6 / SIDE  # a point this close to a fitted motion shares it
FEWEST_POINTS = 6
MOST_PARALLAX = 8  # times the motion of the scenery as a whole
BLIND_TRUST = 0.3  # against a blank sky a still camera is the best guess, and decides nothing


@dataclass(frozen=True)
class Drift:
    """How the scenery at one place moves from a frame to the next."""

    shift: Floats  # x, y
    parallax: Floats  # the part of `shift` that the scenery as a whole does not share
    zoom: float = 0.0  # log of the change in scale
    trust: float = BLIND_TRUST


class Scenery(Protocol):
    def drift(self, frame: int, low: Floats, high: Floats) -> Drift: ...


@dataclass(frozen=True, eq=False)
class Camera:
    """Points followed from each frame to the next. Those of frame n begin at `starts[n]`."""

    points: NDArray[np.float32]
    shifts: NDArray[np.float32]
    starts: NDArray[np.int64]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, points=self.points, shifts=self.shifts, starts=self.starts)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Camera":
        return cls(**np.load(io.BytesIO(data)))

    def drift(self, frame: int, low: Floats, high: Floats) -> Drift:
        """The scenery's motion round the object whose box runs from `low` to `high`."""
        step = slice(*self.starts[frame : frame + 2])
        points, shifts = self.points[step], self.shifts[step]
        centre, half = (low + high) / 2, (high - low) / 2
        outside = (np.abs(points - centre) > half * 1.1 + 4 / SIDE).any(axis=1)
        points, shifts = points[outside], shifts[outside]
        motion = _scenery_motion(points, shifts)
        if motion is None:
            return Drift(np.zeros(2), np.zeros(2))
        # Depth makes the scenery move unevenly. What counts is the ground that the object is on.
        common = points @ motion[:, :2].T + motion[:, 2] - points
        feet = np.array([centre[0], high[1]])
        reach = np.array([2 * half[0] + 0.15, half[1] + 0.08])
        nearness = 1 / (1 + (((points - feet) / reach) ** 2).sum(axis=1))
        parallax = np.array([_weighted_median(axis, nearness) for axis in (shifts - common).T])
        most = MOST_PARALLAX * np.abs(common).max()  # under a still camera it is a neighbour moving
        parallax = parallax.clip(-most, most)
        shift = motion[:, :2] @ centre + motion[:, 2] - centre + parallax
        zoom = np.log(np.hypot(motion[0, 0], motion[1, 0]))
        return Drift(shift, parallax, float(zoom), min(1.0, len(points) / (3 * FEWEST_POINTS)))


def measure(frames: Iterable[Image]) -> Camera:
    points, shifts = [np.empty((0, 2), np.float32)], [np.empty((0, 2), np.float32)]
    before = None
    for frame in frames:
        after = _small_grey(frame)
        if before is not None:
            found, moved = _follow_corners(before, after)
            points.append(found / after.shape[1])
            shifts.append(moved / after.shape[1])
        before = after
    starts = np.cumsum([len(step) for step in points])
    return Camera(np.concatenate(points), np.concatenate(shifts), starts)


def _small_grey(frame: Image) -> np.ndarray:
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    scale = SIDE / max(grey.shape)
    height, width = (max(CELL, round(side * scale)) for side in grey.shape)
    # Halving is OpenCV's fast case of averaging, so get to twice the size first.
    double = cv2.resize(grey, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def _follow_corners(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = before.shape[0] // CELL, before.shape[1] // CELL
    strength = cv2.cornerMinEigenVal(before, 5)[: rows * CELL, : columns * CELL]
    cells = strength.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, -1)
    row, column = np.nonzero(cells.max(axis=2) > FAINTEST_CORNER)
    y, x = np.divmod(cells.argmax(axis=2)[row, column], CELL)
    corners = np.stack([column * CELL + x, row * CELL + y], axis=1).astype(np.float32)
    if not len(corners):
        return corners, corners
    there, found = _flow(before, after, corners)
    back, returned = _flow(after, before, there)
    kept = found & returned & (np.abs(back - corners).max(axis=1) < 1)
    return corners[kept], (there - corners)[kept]


def _flow(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, ...]:
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(9, 9), maxLevel=3, criteria=until
    )
    return moved, found.ravel() == 1


def _scenery_motion(points: np.ndarray, shifts: np.ndarray) -> Floats | None:
    """Of the two commonest motions, the one spread wider: scenery surrounds a foreground."""
    best, widest = None, 0.0
    for _ in range(2):
        if len(points) < FEWEST_POINTS:
            break
        motion, shared = cv2.estimateAffinePartial2D(
            points, points + shifts, ransacReprojThreshold=AGREEMENT, maxIters=100
        )
        if motion is None:
            break
        shared = shared.ravel() == 1
        spread = shared.sum() * points[shared].var(axis=0).sum()
        if spread > widest and shared.sum() >= FEWEST_POINTS:
            best, widest = motion, spread
        if shared.mean() > 0.8:
            break
        points, shifts = points[~shared], shifts[~shared]
    return None if best is None else best.astype(np.float64)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(total, total[-1] / 2)]])
