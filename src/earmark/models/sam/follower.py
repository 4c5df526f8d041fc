"""Follows one object in one direction of time, with bounded state."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.core.boxes import centre, extent
from earmark.core.rle import Image, Size
from earmark.models.sam import flow
from earmark.models.sam.network import RECENT_POINTERS, Features, Guess, Memory
from earmark.models.sam.patch import Patch, overlap
from earmark.models.sam.start import Start

_LOST_THREAD = 0.5  # carried masks that agree less than this: the stride was too long
_CAREFUL_STEPS = 4
_WIDER = 1.7
_GLANCE = 6  # the most frames between looks for a lost object; then the whole frame is searched
_EXPECTATION = 0.25  # how much a guess gains by lying where the object was heading


@dataclass(frozen=True)
class Sighting:
    patch: Patch
    confidence: float

    @classmethod
    def of(cls, guess: Guess) -> "Sighting":
        return cls(guess.patch, guess.quality / (1 + float(np.exp(-guess.presence))))


@dataclass(frozen=True)
class Look:
    """One full pass over a frame."""

    features: Features
    guess: Guess

    @property
    def sighting(self) -> Sighting:
        return Sighting.of(self.guess)


class Follower:
    def __init__(self, start: Start) -> None:
        self._start, self._sam, self._effort = start, start.sam, start.effort
        self._recent: deque[Memory] = deque(maxlen=RECENT_POINTERS)
        self.last = Sighting.of(start.guess)
        self._extent = extent(start.guess.patch.bounds)  # shrinks slowly, to ride out occlusion
        self._velocity = np.zeros(2)
        self._unseen = 0  # frames since `last`
        self._astray = False  # a cut has passed since `last`
        self._stride, self._careful = 1, 0

    def advance(self, frames: Sequence[Image]) -> Iterator[Sighting | None]:
        """One item for each frame but the first, which is where the follower now stands."""
        at = 0
        while at < len(frames) - 1:
            stretch = frames[at : at + self._stride + 1]
            found = self._seek(stretch) if self._unseen else self._step(stretch)
            at += len(found)
            yield from found

    def lose(self) -> None:
        self._astray, self._unseen, self._stride, self._careful = True, 1, 1, 0
        self._velocity = np.zeros(2)

    def _step(self, frames: Sequence[Image]) -> list[Sighting | None]:
        """Pass over the last frame and fill in the others, or else go one frame only."""
        gap = len(frames) - 1
        look = self._look(frames[-1], self._expected(gap))
        if gap == 1:
            self._careful = max(self._careful - 1, 0)
            self._stride = 1 if self._careful else min(2, self._effort.stride)
            return [self._settle(look, gap)]
        if look:
            _, agreement = middle = self._carry(frames, self.last, look.sighting)
            if agreement >= _LOST_THREAD:
                filled = self._fill(frames, self.last, look.sighting, middle)
                smooth = agreement >= self._effort.tolerance
                self._stride = min(2 * gap if smooth else max(gap // 2, 2), self._effort.stride)
                return [*filled, self._settle(look, gap)]
        self._careful = _CAREFUL_STEPS
        return self._step(frames[:2])

    def _seek(self, frames: Sequence[Image]) -> list[Sighting | None]:
        """While the object is hidden, glance ahead; once it shows, go back to where it came out."""
        gap = len(frames) - 1
        look = None if self._astray else self._look(frames[-1], self._expected(gap))
        if not look and (self._astray or self._unseen + gap > _GLANCE):
            look = self._search(frames[-1])
        found = [self._settle(look, gap)]
        for image in frames[-2:0:-1]:
            later = found[0]
            earlier = self._look(image, later.patch) if later else None
            found.insert(0, earlier.sighting if earlier else None)
        self._careful = _CAREFUL_STEPS
        self._stride = min(1 + self._unseen // 2, _GLANCE)
        return found

    def _search(self, image: Image) -> Look | None:
        match = self._start.search(image)
        if match and (self._astray or _could_return(self.last.patch, match, image.shape[:2])):
            return self._look(image, match)
        return None

    def _fill(
        self,
        frames: Sequence[Image],
        first: Sighting,
        last: Sighting,
        carried: tuple[Patch, float] | None = None,
    ) -> list[Sighting]:
        """Sightings strictly between two known ones, halving the gap each time."""
        if len(frames) < 3:
            return []
        half = len(frames) // 2
        patch, agreement = carried or self._carry(frames, first, last)
        middle = Sighting(patch, min(first.confidence, last.confidence))
        if agreement < self._effort.tolerance and (
            look := self._look(frames[half], patch if patch.area else first.patch)
        ):
            middle = look.sighting
        before = self._fill(frames[: half + 1], first, middle)
        return [*before, middle, *self._fill(frames[half:], middle, last)]

    def _carry(
        self, frames: Sequence[Image], first: Sighting, last: Sighting
    ) -> tuple[Patch, float]:
        half = len(frames) // 2
        ends = (frames[0], first.patch), (frames[-1], last.patch)
        return flow.between(ends[0], frames[half], ends[1], half / (len(frames) - 1))

    def _expected(self, gap: int) -> Patch:
        return self.last.patch.moved(self._velocity * min(gap + self._unseen, 12))

    def _look(self, image: Image, expected: Patch) -> Look | None:
        """A full pass where the object should be; a wider one if it is not all there."""
        size, side = image.shape[:2], self._start.view.side
        middle, reach = centre(expected.bounds), np.maximum(self._extent, extent(expected.bounds))
        look = None
        for widening in (_WIDER,) if self._unseen else (1, _WIDER):
            view = self._effort.view(middle, reach * widening, size, side)
            if look and view == look.features.view:
                break
            look = self._look_in(self._sam.encode(image, view), expected)
            if look.guess.is_there:
                if not _is_cut(look.guess.patch, size):
                    break
                middle = centre(look.guess.patch.bounds)
        return look if look and look.guess.is_there else None

    def _look_in(self, features: Features, expected: Patch) -> Look:
        guesses = self._sam.recall(features, self._start.anchor, list(self._recent))
        heading = expected.over(features.view.box, features.fine.shape[:2])
        best = max(
            guesses, key=lambda g: g.quality + _EXPECTATION * overlap(g.patch.logits, heading)
        )
        return Look(features, best)

    def _settle(self, look: Look | None, gap: int) -> Sighting | None:
        """Move on to a frame, and remember what was seen there."""
        if look is None:
            self._unseen += gap
            return None
        step = self._recent[0].step + 1 if self._recent else 1
        self._recent.appendleft(
            self._sam.memorise(look.features, look.guess, step, self._effort.thinning)
        )
        bounds = look.guess.patch.bounds
        velocity = (centre(bounds) - centre(self.last.patch.bounds)) / (gap + self._unseen)
        if self._unseen:
            velocity = self._velocity  # where it came back says little about where it is going
        self._velocity = velocity if step == 1 else (velocity + self._velocity) / 2
        self._extent = np.maximum(extent(bounds), self._extent * 0.96**gap)
        self.last, self._unseen, self._astray = look.sighting, 0, False
        return self.last


def _could_return(last: Patch, now: Patch, size: Size) -> bool:
    """What left by one side of the frame is not what comes in from the other."""
    frame = np.array(size[::-1])
    low, high = np.reshape(last.bounds, (2, 2)) / frame
    middle = centre(now.bounds) / frame
    return not (((low < 0.03) & (middle > 0.6)) | ((high > 0.97) & (middle < 0.4))).any()


def _is_cut(patch: Patch, size: Size) -> bool:
    """Whether a mask runs into an edge of its view that is not an edge of the frame."""
    mask = patch.logits > 0
    touches = [mask[:, 0].any(), mask[0].any(), mask[:, -1].any(), mask[-1].any()]
    return bool((np.not_equal(patch.box, (0, 0, size[1], size[0])) & touches).any())
