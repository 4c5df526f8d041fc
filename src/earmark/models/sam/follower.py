"""One object on its way through a video: its memories, its course, and where to look for it."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.core import identity
from earmark.core.boxes import centre, extent
from earmark.core.rle import Image, Size
from earmark.models.sam.contest import Claim
from earmark.models.sam.network import RECENT_POINTERS, Features, Guess, Memory
from earmark.models.sam.patch import Patch
from earmark.models.sam.start import Start
from earmark.models.sam.template import Template
from earmark.protocols import Matcher

_WIDER = 1.7
_UNLIKE = 0.5  # what has only just vanished may look this little like itself
_EXPECTATION = 0.25  # how much a guess gains by lying where the object was heading
_SURPRISE = 0.15  # an IoU with the expected mask below this calls for proof of identity
_CLEAR = 0.5  # the quality below which a mask is not memorised
_DOUBTFUL = 0.85  # below this a mask gets a sharper look next, and may not swell the memory
_SWOLLEN = 1.4  # times the area that was last memorised
_WARY_FRAMES, _UNCHANGED = 12, 0.6  # for this long after a cut, a lesser IoU calls for proof
_LONGEST_COAST = 12  # frames for which a hidden object is expected to keep its course
_SHRINKING = 0.1  # how far a frame's bounds draw in the hull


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
    claim: Claim


@dataclass(frozen=True)
class _Picture:
    """A frame on which the object was outlined."""

    image: Image
    patch: Patch
    matcher: Matcher

    @cached_property
    def appearance(self) -> np.ndarray:
        return self.matcher.embed(self.image, self.patch.on(self.image))

    @cached_property
    def template(self) -> Template:
        return Template(self.image, self.patch)


class Follower:
    def __init__(self, start: Start, matcher: Matcher) -> None:
        self._sam, self._effort, self._matcher = start.sam, start.effort, matcher
        self._recent: deque[Memory] = deque(maxlen=RECENT_POINTERS)
        self._velocity = np.zeros(2)
        self._steps = self._wary = 0
        self.stride = 1  # frames from one pass to the next
        self.unseen = 0  # frames since `last`
        self.restart(start)

    def restart(self, start: Start) -> None:
        """Take a new prompt's mask as the truth about this object."""
        self._start, self.last = start, Sighting.of(start.guess)
        self._recent.clear()
        self._first = self._latest = self._clearest = self._picture(start.image, start.guess.patch)
        # The hull holds the parts that an occluder hides, so it follows the bounds inward slowly.
        self._hull = np.array(start.guess.patch.bounds)
        self._usual_area = self._memorised_area = start.guess.patch.area
        self.unseen, self.astray = 0, False  # astray: a cut has passed since `last`

    @property
    def has_left(self) -> bool:
        """Whether it vanished while sliding out of the frame."""
        low, high = np.reshape(self.last.patch.bounds, (2, 2))
        at_edge = min(*low, *(self._start.image.shape[1::-1] - high)) < 3
        return bool(self.unseen and at_edge and self.last.patch.area < 0.8 * self._usual_area)

    def expected(self, gap: int) -> Patch:
        return self.last.patch.moved(self._travel(gap))

    def slide(self, image: Image, gap: int) -> Sighting | None:
        """The sighting on a frame where the object has not changed."""
        if self.unseen or self.astray or not self._effort.slides:
            return None
        patch = self._latest.template.find(image, self.expected(gap))
        return Sighting(patch, self.last.confidence) if patch else None

    def look(self, image: Image, gap: int, expected: Patch | None = None) -> Look | None:
        """A full pass where the object should be; a wider one if it is not all there."""
        size, expected = image.shape[:2], expected or self.expected(gap)
        hull = self._hull + np.tile(centre(expected.bounds) - centre(self.last.patch.bounds), 2)
        middle, reach = (hull[:2] + hull[2:]) / 2, hull[2:] - hull[:2]
        reach = np.maximum(reach, extent(expected.bounds))
        side = self._effort.side_for(self.last.patch.bounds, size, self.last.confidence < _DOUBTFUL)
        look: Look | None = None
        view = None
        for widening in (_WIDER,) if self.unseen else (1, _WIDER):
            if view == (view := self._effort.view(middle, reach * widening, size, side)):
                break
            narrow = look
            if look := self._look_in(self._sam.encode(image, view), expected):
                if narrow:  # a wider view can also take in a neighbour
                    look = Look(look.features, look.claim.backed_by(narrow.claim))
                if not _runs_off(look.claim.best.patch, size):
                    break
                middle = centre(look.claim.best.patch.bounds)
        return look

    def search(self, image: Image) -> Look | None:
        """A look anywhere in the frame, which only the object's appearance can vouch for."""
        match = self._start.search(image)
        if match and (self.astray or _could_return(self.last.patch, match, image.shape[:2])):
            look = self.look(image, 0, match)
            needed = identity.AFTER_CUT if self.astray else identity.SAME_LOOKS
            if look and self.likeness(image, look.claim.best.patch) >= needed:
                return look
        return None

    def believes(self, image: Image, look: Look, guess: Guess, gap: int) -> bool:
        """Whether a guess is this object. SAM takes whatever is most like it, if it has gone."""
        places = self.expected(gap), self.last.patch
        # In a dissolve, SAM slips to the next shot's object some frames after the cut.
        if self.astray or (self._wary > 0 and max(map(guess.patch.iou, places)) < _UNCHANGED):
            return self.likeness(image, guess.patch) >= identity.AFTER_CUT
        if not self.unseen and max(map(guess.patch.iou, places)) >= _SURPRISE:
            return True
        if self.likeness(image, guess.patch) < (
            identity.ALIKE if self.has_left or self.unseen > 2 else _UNLIKE
        ):
            return False
        return not self._was_elsewhere(look.features, guess)

    def strength(self, image: Image, guess: Guess, gap: int) -> float:
        """How good this object's claim to a mask is, against a rival's."""
        growth = abs(np.log(guess.patch.area / self._usual_area))
        return (
            Sighting.of(guess).confidence
            + guess.patch.iou(self.expected(gap)) * (not self.unseen)
            + 2 * self.likeness(image, guess.patch)
            - 0.3 * growth
            - 0.5 * np.log(self._first.patch.area)  # a large object swallows a small one
        )

    def likeness(self, image: Image, patch: Patch) -> float:
        appearance = self._picture(image, patch).appearance
        return max(float(known.appearance @ appearance) for known in (self._first, self._clearest))

    def remember(self, image: Image, look: Look, guess: Guess) -> None:
        self._latest = self._picture(image, guess.patch)
        swollen = guess.patch.area > _SWOLLEN * self._memorised_area
        if guess.quality < (_DOUBTFUL if swollen else _CLEAR):
            return
        if guess.patch.area >= 0.8 * self._usual_area:
            self._clearest = self._latest
        self._steps += 1
        self._memorised_area = max(guess.patch.area, 0.95 * self._memorised_area)
        self._recent.appendleft(
            self._sam.memorise(look.features, guess, self._steps, self._effort.thinning)
        )

    def move_on(self, sighting: Sighting | None, gap: int) -> None:
        self._wary -= gap
        if sighting is None:
            self.unseen += gap
            return
        bounds = np.array(sighting.patch.bounds)
        if self.astray or not sighting.patch.touches(self.expected(gap), 1):
            self._hull = bounds
        else:
            hull = self._hull + np.tile(self._travel(gap), 2)
            hull += (bounds - hull) * (1 - (1 - _SHRINKING) ** gap)
            self._hull = np.append(np.minimum(hull, bounds)[:2], np.maximum(hull, bounds)[2:])
        if not (self.unseen or self.astray):  # where it came back says little about its course
            velocity = (centre(sighting.patch.bounds) - centre(self.last.patch.bounds)) / gap
            self._velocity = (velocity + self._velocity) / 2 if self._velocity.any() else velocity
        self._usual_area += (sighting.patch.area - self._usual_area) * (1 - 0.85**gap)
        self.last, self.unseen, self.astray = sighting, 0, False

    def cut(self) -> None:
        self.astray, self._velocity, self._wary = True, np.zeros(2), _WARY_FRAMES
        self._clearest = self._first  # a later picture may be from inside a dissolve

    def _travel(self, gap: int) -> np.ndarray:
        return self._velocity * min(gap + self.unseen, _LONGEST_COAST)

    def _picture(self, image: Image, patch: Patch) -> _Picture:
        return _Picture(image, patch, self._matcher)

    def _look_in(self, features: Features, expected: Patch) -> Look | None:
        guesses = self._sam.recall(features, self._start.anchor, list(self._recent))
        guesses = [guess for guess in guesses if guess.is_there]
        largest = 1.15 * max(self._usual_area, expected.area)
        merits = [
            guess.quality
            + _EXPECTATION
            * (guess.patch.iou(expected) - max(np.log(guess.patch.area / largest), 0))
            for guess in guesses
        ]
        claim = Claim(guesses, merits, expected, self._usual_area)
        return Look(features, claim) if guesses else None

    def _was_elsewhere(self, features: Features, guess: Guess) -> bool:
        """Whether a guess, followed back to a frame that showed the object, is a neighbour."""
        then = self._clearest
        memory = self._sam.memorise(features, guess, 0, self._effort.thinning)
        guesses = self._sam.recall(self._sam.encode(then.image, features.view), memory, [])
        back = max(guesses, key=lambda each: each.quality)
        shared = back.patch.shared_area(then.patch)
        return back.is_there and back.quality > 0.7 and shared < 0.2 * back.patch.area


def _could_return(last: Patch, now: Patch, size: Size) -> bool:
    """What left by one side of the frame is not what comes in from the other."""
    frame = np.array(size[::-1])
    low, high = np.reshape(last.bounds, (2, 2)) / frame
    middle = centre(now.bounds) / frame
    return not (((low < 0.03) & (middle > 0.6)) | ((high > 0.97) & (middle < 0.4))).any()


def _runs_off(patch: Patch, size: Size) -> bool:
    """Whether a mask runs into an edge of its view that is not an edge of the frame."""
    mask = patch.logits > 0
    touches = [mask[:, 0].any(), mask[0].any(), mask[:, -1].any(), mask[-1].any()]
    return bool((np.not_equal(patch.box, (0, 0, size[1], size[0])) & touches).any())
