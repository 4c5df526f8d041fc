"""Objects compete for the pixels of a frame, so that no two hold the same one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np

from earmark.models.sam.network import Guess
from earmark.models.sam.patch import SURE, Patch

_DISPUTED = 0.25  # of the smaller mask; a slighter overlap is only a doubtful border
_SECOND_CHOICE = 0.15
_MERGED = 1.2  # times the usual area of the larger
_REMNANT = 0.3  # what keeps less of its mask than this had taken another object for its own


@dataclass(frozen=True)
class Claim:
    """One object's guesses on a frame, each with its merit."""

    guesses: Sequence[Guess]
    merits: Sequence[float]
    expected: Patch  # where its course leads
    usual_area: float

    @property
    def best(self) -> Guess:
        return self.guesses[int(np.argmax(self.merits))]

    def backed_by(self, other: "Claim") -> "Claim":
        """With the other's guesses to fall back on."""
        merits = [merit - _SECOND_CHOICE for merit in other.merits]
        return replace(
            self, guesses=[*self.guesses, *other.guesses], merits=[*self.merits, *merits]
        )


def settle(
    claims: Mapping[int, Claim],
    taken: Mapping[int, Patch],
    are_rivals: Callable[[int, int], bool],
    strength: Callable[[int, Guess], float],
) -> dict[int, Guess]:
    """What each object keeps; one that is hidden is left out. `taken` is settled already."""
    claims = dict(claims)
    for a, b in combinations(claims, 2):
        if are_rivals(a, b) and _have_merged(claims[a], claims[b]):
            claims[a], claims[b] = _share(claims[a], claims[b]), _share(claims[b], claims[a])
    best = {number: claim.best for number, claim in claims.items()}
    disputing = [
        number
        for number, guess in best.items()
        if any(
            are_rivals(number, other) and _is_disputed(guess.patch, rival.patch)
            for other, rival in best.items()
        )
    ]
    order = [number for number in best if number not in disputing]
    order += sorted(disputing, key=lambda number: -strength(number, best[number]))

    won: dict[int, Guess] = {}
    for number in order:
        held = {**taken, **{other: guess.patch for other, guess in won.items()}}
        rivals = [patch for other, patch in held.items() if are_rivals(number, other)]
        if guess := _what_is_left(claims[number], rivals):
            won[number] = guess
    patches = {**taken, **{number: guess.patch for number, guess in won.items()}}
    bordered = {
        number: guess._replace(
            patch=_up_to_border(
                guess.patch, [p for other, p in patches.items() if are_rivals(number, other)]
            )
        )
        for number, guess in won.items()
    }
    return {number: guess for number, guess in bordered.items() if guess.patch.area}


def _have_merged(first: Claim, second: Claim) -> bool:
    """Whether SAM sees two touching look-alikes as one object, too large to be either."""
    one, other = first.best.patch, second.best.patch
    too_large = min(one.area, other.area) > _MERGED * max(first.usual_area, second.usual_area)
    return too_large and one.iou(other) > 0.7


def _share(own: Claim, other: Claim) -> Claim:
    """The part of a merged mask that is nearer to where this object was heading."""
    patch = own.best.patch

    def depth(claim: Claim) -> np.ndarray:
        inside = (claim.expected.over(patch.box, patch.logits.shape) > 0).view(np.uint8)
        to_edge = [cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside)]
        return to_edge[0].clip(max=1e3) - to_edge[1].clip(max=1e3)

    part = Patch(patch.box, np.minimum(patch.logits, depth(own) - depth(other)))
    return replace(own, guesses=[own.best._replace(patch=part)], merits=[1.0]) if part.area else own


def _is_disputed(first: Patch, second: Patch) -> bool:
    return first.shared_area(second) > _DISPUTED * min(first.area, second.area)


def _what_is_left(claim: Claim, rivals: Sequence[Patch]) -> Guess | None:
    """The best guess, once each has lost the pixels that stronger claims dispute."""
    options = []
    for guess, merit in zip(claim.guesses, claim.merits, strict=True):
        patch = guess.patch
        for rival in rivals:
            if _is_disputed(guess.patch, rival):
                patch = patch.without(rival)
        kept = patch.area / guess.patch.area
        if kept >= _REMNANT:
            options.append((merit - (1 - kept) / 2, guess._replace(patch=patch)))
    return max(options, key=lambda option: option[0])[1] if options else None


def _up_to_border(patch: Patch, rivals: Sequence[Patch]) -> Patch:
    """A pixel that two masks hold goes to the one that is surer of it."""
    logits = patch.logits
    for rival in filter(patch.touches, rivals):
        theirs = rival.over(patch.box, logits.shape)
        logits = np.where(theirs > 0, np.minimum(logits, (logits - theirs).clip(-SURE)), logits)
    return patch if logits is patch.logits else Patch(patch.box, logits)
