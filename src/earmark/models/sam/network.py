"""SAM 2.1's four networks, and the memories that pass between frames."""

import zlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from earmark.core.rle import Image
from earmark.models.runtime import Networks
from earmark.models.sam.patch import SURE, Patch
from earmark.models.sam.view import OLDEST_POINTER, View, stretch

RECENT_MEMORIES = 6
RECENT_POINTERS = 15
_ANCHOR_SLOT = 6  # the prompted frame's place in SAM's table of ages
_NO_POINT = (0, 0, -1)
_SHARED_VIEWS = 16
_TOKEN_STEP = 192
_IGNORED = -1e4  # the log-weight of padding


class Features(NamedTuple):
    view: View
    fine: np.ndarray
    middle: np.ndarray
    coarse: np.ndarray


class Guess(NamedTuple):
    patch: Patch
    quality: float  # SAM's estimate of its own IoU
    pointer: np.ndarray
    presence: float  # a logit

    @property
    def is_there(self) -> bool:
        return self.presence > 0 and self.patch.area > 0


@dataclass(frozen=True)
class Memory:
    step: int  # how many frames were memorised before this one
    tokens: np.ndarray
    cells: np.ndarray
    log_weights: np.ndarray
    pointer: np.ndarray


class Sam:
    def __init__(self, networks: Networks, precision: str) -> None:
        self._networks, self._precision = networks, precision
        self._shared: OrderedDict[tuple[int, int, View], Features] = OrderedDict()

    def recipes(self, sides: Sequence[int]) -> list[str]:
        heads = [f"sam_heads.{name}" for name in ("attend", "decode", "memorise")]
        return [*map(self._encoder, sides), *heads]

    def encode(self, image: Image, view: View) -> Features:
        """Objects that are seen through one view share a pass over it."""
        pixels = stretch(image, view.box, (view.side, view.side))
        key = zlib.crc32(pixels.data), zlib.adler32(pixels.data), view
        features = self._shared.pop(key, None)
        features = features or Features(view, *self._networks[self._encoder(view.side)](pixels))
        self._shared[key] = features
        if len(self._shared) > _SHARED_VIEWS:
            self._shared.popitem(last=False)
        return features

    def recall(self, features: Features, anchor: Memory, recent: Sequence[Memory]) -> list[Guess]:
        """Three guesses at a remembered object. `recent` runs from newest to oldest."""
        kept = [anchor, *recent[:RECENT_MEMORIES]]
        slots = np.repeat([_ANCHOR_SLOT, *range(len(kept) - 1)], [len(m.cells) for m in kept])
        pointing = [anchor, *recent[:RECENT_POINTERS]]
        now = max(memory.step for memory in pointing) + 1
        # OpenVINO keeps kernels for every shape that it meets, so padding bounds its memory.
        tokens = -(-len(slots) // _TOKEN_STEP) * _TOKEN_STEP
        pointers = 1 + RECENT_POINTERS
        cells = np.column_stack([np.concatenate([m.cells for m in kept]), slots])
        ages = np.array([min(now - m.step, OLDEST_POINTER) for m in pointing])
        log_weights = [
            _padded(np.concatenate([m.log_weights for m in kept]), tokens, _IGNORED),
            _padded(np.zeros(4 * len(pointing), np.float32), 4 * pointers, _IGNORED),
        ]
        (conditioned,) = self._networks["sam_heads.attend"](
            features.coarse,
            features.view.axis(),
            _padded(np.concatenate([m.tokens for m in kept]), tokens),
            _padded(cells.astype(np.int32), tokens),
            np.concatenate(log_weights),
            _padded(np.stack([m.pointer for m in pointing]), pointers),
            _padded(ages.astype(np.int32), pointers),
        )
        return self._decode(features._replace(coarse=conditioned), [_NO_POINT])[1:]

    def from_points(self, features: Features, points: np.ndarray) -> list[Guess]:
        """SAM's single guess, then its three. Each point is x, y in the frame and SAM's label."""
        rows = np.column_stack([features.view.places(points[:, :2]), points[:, 2]]).tolist()
        return self._decode(features, rows, fresh=True)

    def from_mask(self, features: Features, mask: Patch) -> Guess:
        """The mask as it is, with the pointer that SAM gives it."""
        likeliest = max(self._decode(features, [_NO_POINT], mask)[1:], key=lambda g: g.quality)
        return Guess(mask, 1.0, likeliest.pointer, SURE)

    def memorise(self, features: Features, guess: Guess, step: int, thinning: int) -> Memory:
        """Keep every cell near the mask and, of the rest, one in each `thinning`-sided square."""
        view = features.view
        logits = guess.patch.over(view.box, (view.side, view.side)).clip(-SURE, SURE)
        mask = 1 / (1 + cv2.exp(-logits)) if step else (logits > 0).astype(np.float32)
        (tokens,) = self._networks["sam_heads.memorise"](features.coarse, view.axis(), mask)
        covered = cv2.resize(mask, (view.cells, view.cells), interpolation=cv2.INTER_AREA) > 0.02
        near = cv2.dilate(covered.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        rows, columns = np.indices(near.shape)
        # The sample shifts with each step, so that together the memories cover all the scenery.
        sampled = ((rows + step) % thinning == 0) & ((columns + step // thinning) % thinning == 0)
        kept = near | sampled
        log_weights = np.where(near, 0, 2 * np.log(thinning)).astype(np.float32)
        cells = np.stack([columns, rows], -1)
        return Memory(step, tokens[kept], cells[kept], log_weights[kept], guess.pointer)

    def _encoder(self, side: int) -> str:
        return f"sam_encoder.encoder.{side}.{self._precision}"

    def _decode(
        self,
        features: Features,
        points: Sequence[Sequence[float]],
        hint: Patch | None = None,
        fresh: bool = False,
    ) -> list[Guess]:
        view, shape = features.view, features.fine.shape[:2]
        masks, qualities, pointers, presence = self._networks["sam_heads.decode"](
            features.fine,
            features.middle,
            features.coarse,
            view.axis(),
            np.array([*points, _NO_POINT], np.int32),
            (hint.over(view.box, shape) > 0 if hint else np.zeros(shape)).astype(np.float32),
            np.array([hint is not None, fresh], np.float32),
        )
        return [
            Guess(Patch(view.box, mask), float(quality), pointer, float(presence[0]))
            for mask, quality, pointer in zip(masks, qualities, pointers, strict=True)
        ]


def _padded(rows: np.ndarray, length: int, value: float = 0) -> np.ndarray:
    return np.concatenate([rows, np.full((length - len(rows), *rows.shape[1:]), value, rows.dtype)])
