"""From a prompt to the first mask and memory of an object."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from earmark.core import colour, rle
from earmark.core.boxes import centre, extent
from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Image, Mask
from earmark.models.sam.effort import Effort
from earmark.models.sam.network import Features, Guess, Memory, Sam
from earmark.models.sam.patch import SURE, Patch

_STABLE = 0.98  # SAM's own rule for trusting its single guess over the best of its three
_CONVINCING = 0.6  # the quality at which a match elsewhere in the frame is taken seriously


@dataclass(frozen=True)
class Start:
    """An object on its prompted frame."""

    sam: Sam
    effort: Effort
    image: Image
    features: Features
    guess: Guess

    @cached_property
    def anchor(self) -> Memory:
        return self.sam.memorise(self.features, self.guess, 0, self.effort.thinning)

    def search(self, image: Image) -> Patch | None:
        """The object anywhere in a frame, unless a look-alike could be mistaken for it."""
        match = None if self._has_twin else self._match(image)
        if match and colour.palette(image, match.on(image)) @ self._palette >= colour.ALIKE:
            return match
        return None

    @cached_property
    def _palette(self) -> np.ndarray:
        return colour.palette(self.image, self.guess.patch.on(self.image))

    @cached_property
    def _has_twin(self) -> bool:
        """Whether the prompted frame still shows a match once the object is painted out."""
        mask = self.guess.patch.on(self.image)
        match = self._match(_painted_out(self.image, mask), least=0)
        return bool(match and mask[match.on(self.image)].mean() < 0.3)

    @cached_property
    def _wide_anchor(self) -> Memory:
        features = self.sam.encode(self.image, self.effort.whole_frame(self.image.shape[:2]))
        return self.sam.memorise(features, self.guess, 0, self.effort.thinning)

    def _match(self, image: Image, least: float = _CONVINCING) -> Patch | None:
        features = self.sam.encode(image, self.effort.whole_frame(image.shape[:2]))
        guess = _likeliest(self.sam.recall(features, self._wide_anchor, []))
        return guess.patch if guess.is_there and guess.quality >= least else None


def start_from(sam: Sam, effort: Effort, image: Image, prompt: Prompt) -> Start | None:
    """None when the prompt shows nothing."""
    size = image.shape[:2]

    def features_round(box: Box) -> Features:
        side = effort.side_for(extent(box), size)
        return sam.encode(image, effort.view(centre(box), extent(box), size, side))

    clicks = [(click.x, click.y, int(click.on_object)) for click in prompt.clicks]
    box = prompt.box
    if prompt.mask and rle.area(prompt.mask, size):
        mask = Patch.of(rle.decode(prompt.mask, size))
        if not clicks:
            features = features_round(mask.bounds)
            return Start(sam, effort, image, features, sam.from_mask(features, mask))
        # Clicks amend a mask by way of its box, grown to hold those that are on the object.
        held = np.array([mask.bounds[:2], mask.bounds[2:], *(c[:2] for c in clicks if c[2])])
        box = (*held.min(0), *held.max(0))

    if box:
        features = features_round(box)
        guess = _answer(sam, features, [(*box[:2], 2), (*box[2:], 3), *clicks])
    elif clicks:
        # Clicks do not say how large the object is, so the whole frame is asked first.
        rough = _answer(sam, sam.encode(image, effort.whole_frame(size)), clicks)
        if not rough.is_there:
            return None
        box = rough.patch.bounds
        features = features_round(box)
        guess = _answer(sam, features, [(*box[:2], 2), (*box[2:], 3), *clicks])
    else:
        return None
    return Start(sam, effort, image, features, guess) if guess.is_there else None


def _painted_out(image: Image, mask: Mask) -> Image:
    """A flat fill would keep the object's outline, so the scenery is smeared over it."""
    hole = cv2.dilate(mask.view(np.uint8), np.ones((15, 15), np.uint8))
    small = cv2.resize(image, (128, 128)), cv2.resize(hole, (128, 128))
    smeared = cv2.resize(cv2.inpaint(*small, 3, cv2.INPAINT_TELEA), image.shape[1::-1])
    return np.where(hole[..., None], smeared, image)


def _answer(sam: Sam, features: Features, points: list[tuple[float, float, int]]) -> Guess:
    single, *three = sam.from_points(features, np.array(points, float))
    logits = single.patch.logits
    stable = np.count_nonzero(logits > 0.05) >= _STABLE * np.count_nonzero(logits > -0.05)
    guess = single if len(points) > 1 and stable else _likeliest(three)
    return guess._replace(presence=SURE)


def _likeliest(guesses: list[Guess]) -> Guess:
    return max(guesses, key=lambda guess: guess.quality)
