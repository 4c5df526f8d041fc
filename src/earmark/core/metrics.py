"""The benchmark's measures: region overlap J, boundary accuracy F, and their means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import cv2
import numpy as np

_TOLERANCE = 0.008  # boundaries match within this share of the frame's diagonal
_BATCH = 4096  # points looked up together, which bounds the memory for a noisy mask
_NEIGHBOURS = np.ones((2, 2), np.uint8)  # a pixel with its right, lower and lower-right ones


def j_and_f(truth: np.ndarray, guess: np.ndarray) -> tuple[float, float]:
    """J and F of one frame, exactly as the MeViS scorer gives them. Non-zero is foreground."""
    if truth.shape != guess.shape:
        raise ValueError(f"masks of sizes {truth.shape} and {guess.shape} cannot be compared")
    radius = math.ceil(_TOLERANCE * math.hypot(*truth.shape))
    truth, guess = _as_bytes(truth), _as_bytes(guess)
    either = truth | guess
    rows = _extent(either.max(axis=1))
    if rows.start == rows.stop:
        return 1.0, 1.0
    window = rows, _extent(either[rows].max(axis=0))
    truth, guess = _as_bytes(truth[window] != 0), _as_bytes(guess[window] != 0)
    j = cv2.countNonZero(truth & guess) / cv2.countNonZero(truth | guess)
    return j, _boundary_f(_boundary(truth, radius), _boundary(guess, radius), radius)


def _as_bytes(mask: np.ndarray) -> np.ndarray:
    return mask.view(np.uint8) if mask.itemsize == 1 else (mask != 0).view(np.uint8)


def _extent(line: np.ndarray) -> slice:
    """The stretch that holds every non-zero value, and one more on each side for the boundary."""
    (found,) = line.nonzero()
    return slice(max(found[0] - 1, 0), found[-1] + 2) if found.size else slice(0, 0)


def _boundary(mask: np.ndarray, margin: int) -> np.ndarray:
    """Pixels that differ from a neighbour, with a margin so that no search leaves the array."""
    edge = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _NEIGHBOURS, anchor=(0, 0))
    return cv2.copyMakeBorder(edge, margin, margin, margin, margin, cv2.BORDER_CONSTANT)


def _boundary_f(truth: np.ndarray, guess: np.ndarray, radius: int) -> float:
    true_points, guessed_points = (np.flatnonzero(edge.view(np.bool_)) for edge in (truth, guess))
    if not true_points.size or not guessed_points.size:
        return float(true_points.size == guessed_points.size)
    precision = _share_near(guessed_points, truth, radius)
    recall = _share_near(true_points, guess, radius)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _share_near(points: np.ndarray, boundary: np.ndarray, radius: int) -> float:
    """The share of points that have some of the boundary within the radius.

    The official scorer dilates the whole frame by a disk. A disk is a union of a few rectangles,
    and an integral image tells in four look-ups whether a rectangle holds anything.
    """
    sums = cv2.integral(boundary).ravel()
    stride = boundary.shape[1] + 1
    centres = points + points // boundary.shape[1]  # the same pixels, in the wider integral image
    rows, columns = _disk_as_rectangles(radius)
    top, bottom, left, right = -rows * stride, (rows + 1) * stride, -columns, columns + 1
    corners = np.array([bottom + right, top + left, top + right, bottom + left])[..., None]

    def reach(centres: np.ndarray, corners: np.ndarray) -> np.ndarray:
        a, b, c, d = sums.take(corners + centres)
        return (a + b > c + d).any(axis=0)

    # The largest rectangle alone settles most points of a good mask.
    unsettled = centres[~reach(centres, corners[:, :1])]
    missed = sum(
        np.count_nonzero(~reach(unsettled[start : start + _BATCH], corners[:, 1:]))
        for start in range(0, unsettled.size, _BATCH)
    )
    return float(1 - missed / points.size)


@lru_cache
def _disk_as_rectangles(radius: int) -> np.ndarray:
    """Half-heights and half-widths of centred rectangles that make up the disk, largest first."""
    tallest = {math.isqrt(radius**2 - rows**2): rows for rows in range(radius + 1)}
    rectangles = [(rows, columns) for columns, rows in tallest.items()]
    return np.array(sorted(rectangles, key=math.prod, reverse=True)).T


@dataclass(frozen=True)
class Outcome:
    """How one query was answered. J and F are means over its frames, from 0 to 1."""

    has_target: bool
    found: bool  # some frame has foreground
    j: float
    f: float

    @property
    def jf(self) -> float:
        """A query with no target scores 1 if it was rejected, and 0 otherwise."""
        return (self.j + self.f) / 2 if self.has_target else float(not self.found)


@dataclass(frozen=True)
class Summary:
    """Scores from 0 to 100. A score is None when no query counts towards it."""

    queries: int
    j: float | None
    f: float | None
    jf: float | None  # over queries that have a target, rejected ones included
    jf_all: float | None
    n_acc: float | None
    t_acc: float | None
    final: float | None  # the mean of jf, n_acc and t_acc; None unless all three exist
    final_all: float | None


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    targets = [outcome for outcome in outcomes if outcome.has_target]
    jf = percent([outcome.jf for outcome in targets])
    jf_all = percent([outcome.jf for outcome in outcomes])
    n_acc = percent([not outcome.found for outcome in outcomes if not outcome.has_target])
    t_acc = percent([outcome.found for outcome in targets])

    def final(quality: float | None) -> float | None:
        if quality is None or n_acc is None or t_acc is None:
            return None
        return (quality + n_acc + t_acc) / 3

    j, f = percent([o.j for o in targets]), percent([o.f for o in targets])
    return Summary(len(outcomes), j, f, jf, jf_all, n_acc, t_acc, final(jf), final(jf_all))


def percent(shares: Sequence[float]) -> float | None:
    return 100 * fmean(shares) if shares else None
