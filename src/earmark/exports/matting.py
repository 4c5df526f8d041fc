"""From a hard mask to opacity and clean colours, for hair, fur and motion blur.

Near the outline, each pixel is a mix of the object's colours nearby and the background's, which
are modelled as two Gaussians for each small cell. That gives a likelihood for each of a few
opacities. Their prior, by distance from the outline, is learned on the frame itself: a furry
object gets a wide soft edge and a car a narrow one. Models and opacities are improved in turn.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from earmark.core import rle
from earmark.core.rle import Image, Rle, Size
from earmark.exports.stencil import Stencil

# In units of a 1280th of the frame, or less for a small object.
INWARD, OUTWARD, CELL, RING = 20, 36, 8, 2
LEVELS = np.linspace(0, 1, 9, dtype=np.float32)
ROUNDS = 3
NOISE = 1.5  # in 8-bit levels
SHARPNESS = 1.3  # a cell's Gaussians are wider than the colours at any one of its pixels
HEAVY_TAILS = 6  # Student's degrees of freedom, so that an odd colour decides nothing
MEMORY = 3.0  # how much a pixel's opacity on the frame before counts, if it looks the same
FINE_DETAIL = 1.5  # in 8-bit levels: less than this is noise, and twice this is real
_PAIRS = np.triu_indices(3)


@dataclass(frozen=True)
class Cutout:
    where: tuple[slice, slice]  # rows and columns of the frame
    alpha: np.ndarray  # uint8
    colours: Image  # the object's own, carried on past its edge


class Matting:
    """Give it the frames in order. It remembers the last one, so that the edge does not flicker."""

    def __init__(self, size: Size, margin: int = 0) -> None:
        self._size, self._margin = size, margin
        self._before: tuple[Image, np.ndarray] | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)

    def cut(self, image: Image, runs: Rle) -> Cutout | None:
        unit = max(min(max(self._size) / 1280, rle.area(runs, self._size) ** 0.5 / 300), 0.15)
        cell = max(round(CELL * unit), 4)
        stencil = Stencil.of_runs(runs, self._size, round(OUTWARD * unit) + 2 * cell + self._margin)
        if stencil is None:
            self._before = None
            return None
        where, colours, alpha = stencil.where, image[stencil.where], stencil.pixels
        if not alpha.all():
            band = _Band(colours, alpha, unit, cell)
            alpha, colours = band.solved(self._remembered(colours, where))
            alpha = _seamless(alpha, image[where], cell)
        whole = np.zeros(self._size, np.uint8)
        whole[where] = alpha
        self._before = image.copy(), whole
        return Cutout(where, alpha, colours)

    def _remembered(self, now: Image, where: tuple[slice, slice]) -> np.ndarray | None:
        """The last frame's opacity moved along with the picture, and how far to trust it."""
        if self._before is None or min(now.shape[:2]) < 32:
            return None
        image, alpha = (each[where] for each in self._before)
        greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (now, image)]
        places = self._flow.calc(*greys, None)  # type: ignore[call-overload]
        places[..., 0] += np.arange(now.shape[1], dtype=np.float32)
        places[..., 1] += np.arange(now.shape[0], dtype=np.float32)[:, None]
        grey, alpha = (
            cv2.remap(each, places, None, cv2.INTER_LINEAR) for each in (greys[1], alpha)
        )
        return cv2.merge([alpha, cv2.blur(cv2.absdiff(grey, greys[0]), (3, 3))])


class _Band:
    """The cells along an outline. Arrays are by cell, then by opacity or colour, then by pixel."""

    def __init__(self, image: Image, mask: np.ndarray, unit: float, cell: int) -> None:
        self._image, self._mask, self._cell = image, mask, cell
        self._grid = -(-mask.shape[0] // cell), -(-mask.shape[1] // cell)
        distance = self._padded(_signed_distance(mask, INWARD * unit) / unit)
        blocks = distance.reshape(self._grid[0], cell, self._grid[1], cell)
        middles, reach = blocks[:, cell // 2, :, cell // 2], 1.5 * cell / unit
        is_cut = (
            cv2.resize(self._padded(mask), self._grid[::-1], None, 0, 0, cv2.INTER_AREA) % 255 > 0
        )
        self._at = np.nonzero(is_cut | ((middles > -INWARD - reach) & (middles < OUTWARD + reach)))
        self._distance = self._cells(distance)[:, 0]
        self._colour = colour = self._cells(self._padded(image)).astype(np.float32) - 128
        squares = colour[:, _PAIRS[0]] * colour[:, _PAIRS[1]]
        self._moments = np.concatenate([squares, colour, np.ones_like(colour[:, :1])], 1)

    def solved(self, remembered: np.ndarray | None) -> tuple[np.ndarray, Image]:
        distance = self._distance
        rings = ((distance + INWARD) / RING).clip(0, len(_USUAL) - 1).astype(np.intp)
        memory: np.ndarray | float = 1.0
        if remembered is not None:
            before, change = np.split(
                self._cells(self._padded(remembered)).astype(np.float32), 2, 1
            )
            memory = np.exp(-MEMORY * np.exp(-change / 4) * np.abs(before / 255 - LEVELS[:, None]))
        inner = (distance < -INWARD / 2) + np.float32(0.01) * (distance < 0)
        outer = (distance > OUTWARD / 2) + np.float32(0.01) * (distance > 0)
        least, prior = (0.001 * inner, 0.001 * outer), _USUAL
        for _ in range(ROUNDS):
            likely = self._likelihoods(self._gaussians(inner), self._gaussians(outer)) * memory
            for _ in range(2):
                chances = likely * prior.T[:, rings].transpose(1, 0, 2)
                chances /= chances.sum(1, keepdims=True)
                prior = _learned(chances[::3], rings[::3])
            inner = np.square(np.square(chances[:, -1])) + least[0]
            outer = np.square(np.square(chances[:, 0])) + least[1]
        alpha = np.where(distance < -INWARD, 1, (LEVELS @ chances) * (distance < OUTWARD))
        alpha = (1.04 * alpha - 0.02).clip(0, 1)
        return self._whole(self._mask, 255 * alpha[:, None]), self._unmixed(alpha, inner, outer)

    def _unmixed(self, alpha: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> Image:
        """The object's share of what a pixel's colour differs by from the expected mix."""
        own, other = self._gaussians(inner, everywhere=True), self._gaussians(outer)
        means = (own[..., 6:] + 128).clip(0, 255).astype(np.uint8)
        usual = cv2.resize(means, None, None, self._cell, self._cell)
        front, back = self._cells(usual).astype(np.float32) - 128, other[:, 6:, None]
        spreads = [g[:, [0, 3, 5]].mean(1)[:, None] + 4 for g in (own[self._at], other)]
        gain = alpha * spreads[0] / (alpha**2 * spreads[0] + (1 - alpha) ** 2 * spreads[1])
        surplus = self._colour - back - alpha[:, None] * (front - back)
        height, width = self._mask.shape
        rest = cv2.copyTo(self._image, self._mask, usual[:height, :width].copy())
        return self._whole(rest, front + gain[:, None] * surplus + 128)

    def _gaussians(self, weights: np.ndarray, everywhere: bool = False) -> np.ndarray:
        """For each cell, six covariances and three means of the weighted colours round it."""
        sums = np.zeros((*self._grid, 10), np.float32)
        sums[self._at] = (self._moments @ weights[..., None].astype(np.float32))[..., 0]
        near = cv2.GaussianBlur(sums, (0, 0), 1) + 0.003 * cv2.GaussianBlur(sums, (13, 13), 3)
        near = (near if everywhere else near[self._at]) + 1e-7 * sums.sum((0, 1)) / len(weights)
        near = near[..., :9] / (near[..., 9:] + np.float64(1e-30))
        near[..., :6] -= near[..., 6 + _PAIRS[0]] * near[..., 6 + _PAIRS[1]]
        return near

    def _likelihoods(self, front: np.ndarray, back: np.ndarray) -> np.ndarray:
        alpha, front, back = LEVELS[:, None], front[:, None], back[:, None]
        apart, mean = (
            front[..., 6:] - back[..., 6:],
            alpha * front[..., 6:] + (1 - alpha) * back[..., 6:],
        )
        # Each opacity but 0 and 1 stands for all those nearest to it.
        between = np.where(alpha % 1, 1, 0.2) / (len(LEVELS) - 1) ** 2 / 12
        spread = alpha**2 * front[..., :6] + (1 - alpha) ** 2 * back[..., :6]
        spread += between * apart[..., _PAIRS[0]] * apart[..., _PAIRS[1]] + NOISE**2 * _DIAGONAL
        inverse, determinant = _inverted(spread)
        pull = np.einsum("...ij,...j->...i", inverse[..., _SQUARE], mean)
        terms = [inverse * (2 - _DIAGONAL), -2 * pull, (pull * mean).sum(-1, keepdims=True)]
        misfit = (np.concatenate(terms, -1).astype(np.float32) @ self._moments).clip(0)
        logs = np.log(1 + misfit / HEAVY_TAILS) * (-SHARPNESS * (HEAVY_TAILS + 3) / 2)
        logs -= (SHARPNESS / 2 * np.log(determinant)).astype(np.float32)[..., None]
        return np.exp(logs - logs.max(1, keepdims=True)) + np.float32(1e-20)

    def _padded(self, picture: np.ndarray) -> np.ndarray:
        rows, columns = (
            n * self._cell - side for n, side in zip(self._grid, picture.shape, strict=False)
        )
        return cv2.copyMakeBorder(picture, 0, rows, 0, columns, cv2.BORDER_REPLICATE)

    def _blocks(self, padded: np.ndarray) -> np.ndarray:
        shape = self._grid[0], self._cell, self._grid[1], self._cell, -1
        return padded.reshape(shape).transpose(0, 2, 4, 1, 3)

    def _cells(self, padded: np.ndarray) -> np.ndarray:
        return self._blocks(padded)[self._at].reshape(len(self._at[0]), -1, self._cell**2)

    def _whole(self, rest: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """`rest`, with these values in the band."""
        padded, shape = self._padded(rest), (len(cells), -1, self._cell, self._cell)
        self._blocks(padded)[self._at] = (cells.clip(0, 255) + 0.5).astype(np.uint8).reshape(shape)
        return padded[: rest.shape[0], : rest.shape[1]]


def _seamless(alpha: np.ndarray, image: Image, cell: int) -> np.ndarray:
    """Where the picture has no fine detail, what the opacity has is the seams between cells."""
    grain = cv2.cvtColor(cv2.absdiff(image, cv2.blur(image, (3, 3))), cv2.COLOR_RGB2GRAY)
    detail = cv2.boxFilter(grain, cv2.CV_32F, (cell, cell))
    taps = np.r_[0.5, np.ones(cell - 1), 0.5] / cell if cell % 2 == 0 else np.ones(cell) / cell
    smooth = cv2.sepFilter2D(alpha, -1, taps, taps)
    keep = (detail / FINE_DETAIL - 1).clip(0, 1)
    keep[cv2.dilate(smooth, np.ones((2 * cell + 1,) * 2, np.uint8)) < 250] = 1  # a thin part
    return cv2.blendLinear(alpha, smooth, keep, 1 - keep)


_DIAGONAL = np.equal(*_PAIRS)
_SQUARE = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])  # a symmetric matrix, from its six numbers


def _inverted(six: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Symmetric 3x3 matrices by their cofactors, which is far faster than `np.linalg` on many."""
    a, b, c, d, e, f = np.moveaxis(six, -1, 0)
    cofactors = (
        d * f - e * e,
        c * e - b * f,
        b * e - c * d,
        a * f - c * c,
        b * c - a * e,
        a * d - b * b,
    )
    determinant = (a * cofactors[0] + b * cofactors[1] + c * cofactors[2]).clip(1e-3)
    return np.stack(cofactors, -1) / determinant[..., None], determinant


def _signed_distance(mask: np.ndarray, deepest: float) -> np.ndarray:
    """Negative inside. A thin part counts as deep, since the tracker is sure of its middle."""
    depth, outside = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (mask, ~mask))
    thickest = cv2.dilate(depth, np.ones((2 * int(deepest / 2) + 3,) * 2, np.uint8))
    return outside - depth * np.maximum(0.5 * deepest / (thickest + 1e-3), 1)


def _usual_prior() -> np.ndarray:
    """By ring and opacity: a step at the outline, and mixed pixels that thin out on both sides."""
    distance = np.arange(-INWARD, OUTWARD + 1, RING) + RING / 2
    inside = 1 / (1 + np.exp(distance / 1.2))
    mixed = 0.5 * np.exp(-4 * np.abs(distance) / np.where(distance > 0, OUTWARD, INWARD))
    shares = [(1 - inside) * (1 - mixed), *[mixed / (len(LEVELS) - 2)] * (len(LEVELS) - 2)]
    return (np.column_stack([*shares, inside * (1 - mixed)]) + 1e-5).astype(np.float32)


_USUAL = _usual_prior()


def _learned(chances: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """The share of each opacity in each ring."""
    counts = [
        np.bincount(rings.ravel(), each.ravel(), len(_USUAL)) for each in chances.transpose(1, 0, 2)
    ]
    shares = np.transpose(counts) / (np.sum(counts, 0)[:, None] + 1e-9)
    prior = 0.97 * shares + 0.03 * _USUAL
    prior[[0, -1]] = _USUAL[[0, -1]]
    return prior.astype(np.float32)
