"""From a prompt to the first mask and memory of an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from earmark.core import boxes, rle
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Box, Image, Mask
from earmark.models.sam.effort import Effort
from earmark.models.sam.network import Features, Guess, Memory, Sam
from earmark.models.sam.patch import SURE, Patch, overlap
from earmark.models.sam.view import View

_PROMPT_CONTEXT = 1.5  # with no memory yet, SAM needs more of the surroundings
_WHOLE = 1.2  # how much the largest guess gains where clicks alone leave the extent open
_CONVINCING = 0.6  # the quality at which a match elsewhere in the frame is taken seriously


@dataclass(frozen=True)
class Start:
    """An object on its prompted frame."""

    sam: Sam
    effort: Effort
    image: Image
    guess: Guess

    @cached_property
    def view(self) -> View:
        return self.effort.view_round(self.guess.patch.bounds, self.image.shape[:2])

    @cached_property
    def anchor(self) -> Memory:
        return self._memory_in(self.view)

    def search(self, image: Image) -> Patch | None:
        """The best match anywhere in a frame, unless a look-alike could be mistaken for it."""
        return None if self._has_twin else self._match(image)

    @cached_property
    def _has_twin(self) -> bool:
        """Whether the prompted frame still shows a match once the object is painted out."""
        mask = self.guess.patch.on(self.image)
        match = self._match(_painted_out(self.image, mask), least=0)
        return bool(match and mask[match.on(self.image)].mean() < 0.3)

    @cached_property
    def _wide_anchor(self) -> Memory:
        return self._memory_in(self.effort.whole_frame(self.image.shape[:2]))

    def _memory_in(self, view: View) -> Memory:
        features = self.sam.encode(self.image, view)
        return self.sam.memorise(features, self.guess, 0, self.effort.thinning)

    def _match(self, image: Image, least: float = _CONVINCING) -> Patch | None:
        features = self.sam.encode(image, self.effort.whole_frame(image.shape[:2]))
        guess = _likeliest(self.sam.recall(features, self._wide_anchor, []))
        return guess.patch if guess.is_there and guess.quality >= least else None


def start_from(sam: Sam, effort: Effort, image: Image, prompt: Prompt) -> Start | None:
    """None when the prompt shows nothing."""
    size, box, clicks = image.shape[:2], prompt.box, prompt.clicks
    if prompt.mask and rle.area(prompt.mask, size):
        mask = Patch.of_runs(prompt.mask, size)
        if not clicks:
            features = sam.encode(image, effort.view_round(mask.bounds, size))
            return Start(sam, effort, image, sam.from_mask(features, mask))
        # Clicks amend a mask by way of its box, grown to hold those that are on the object.
        held = np.array(
            [mask.bounds[:2], mask.bounds[2:], *((c.x, c.y) for c in clicks if c.on_object)]
        )
        box = (*held.min(0), *held.max(0))
    if not box and clicks:
        # Clicks do not say how large the object is, so the whole frame is asked first.
        rough = _best_guess(sam, sam.encode(image, effort.whole_frame(size)), None, clicks)
        box = rough.patch.bounds if rough.is_there else None
    if not box:
        return None
    generous = replace(
        effort, context=max(effort.context, _PROMPT_CONTEXT), sides=effort.sides[-1:]
    )
    guess = _best_guess(sam, sam.encode(image, generous.view_round(box, size)), box, clicks)
    return Start(sam, effort, image, guess) if guess.is_there else None


def _best_guess(sam: Sam, features: Features, box: Box | None, clicks: Sequence[Click]) -> Guess:
    """SAM favours clean parts, so a guess also gains by being whole and by obeying the prompt."""
    corners = [(*box[:2], 2), (*box[2:], 3)] if box else []
    points = np.array([*corners, *((c.x, c.y, c.on_object) for c in clicks)], float)
    guesses = sam.from_points(features, points)
    largest = max(guess.patch.area for guess in guesses) or 1

    def merit(guess: Guess) -> float:
        patch = guess.patch
        crisp = overlap(patch.logits - 1, patch.logits + 1)
        filling = (
            float(boxes.iou(box, patch.bounds)) + 0.5 * patch.area / largest
            if box
            else _WHOLE * patch.area / largest
        )
        obeyed = sum(patch.holds(click.x, click.y) == click.on_object for click in clicks)
        return guess.quality + 0.5 * crisp + filling + 2 * obeyed

    # The first guess is for prompts that leave no doubt, so not for a lone click.
    return max(guesses[len(points) == 1 :], key=merit)._replace(presence=SURE)


def _painted_out(image: Image, mask: Mask) -> Image:
    """A flat fill would keep the object's outline, so the scenery is smeared over it."""
    hole = cv2.dilate(mask.view(np.uint8), np.ones((15, 15), np.uint8))
    small = cv2.resize(image, (128, 128)), cv2.resize(hole, (128, 128))
    smeared = cv2.resize(cv2.inpaint(*small, 3, cv2.INPAINT_TELEA), image.shape[1::-1])
    return np.where(hole[..., None], smeared, image)


def _likeliest(guesses: list[Guess]) -> Guess:
    return max(guesses, key=lambda guess: guess.quality)
