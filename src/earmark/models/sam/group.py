"""Follows objects together in one direction of time, with bounded state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations

from earmark.core import rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Image
from earmark.models.sam import contest, flow
from earmark.models.sam.effort import Effort
from earmark.models.sam.follower import Follower, Look, Sighting
from earmark.models.sam.network import Guess, Sam
from earmark.models.sam.patch import Patch
from earmark.models.sam.start import start_from
from earmark.protocols import Frame, Matcher, Seen

_LOST_THREAD = 0.5  # carried masks that agree less than this: the stride was too long
_DROP, _GOOD = 0.12, 0.8  # and so it was if confidence drops this far, to below this
_STEADY = 0.45  # the IoU with its expected mask at which an object may skip a frame
_CAREFUL_FRAMES = 3  # an object that has just vanished is looked for on each of these


class SamGroup:
    def __init__(
        self,
        sam: Sam,
        effort: Effort,
        matcher: Matcher,
        are_rivals: Callable[[int, int], bool],
        searches: bool,
    ) -> None:
        self._sam, self._effort, self._matcher = sam, effort, matcher
        self._are_rivals, self._searches = are_rivals, searches
        self._followers: dict[int, Follower] = {}

    def add(self, number: int, frame: Frame, prompt: Prompt) -> Seen | None:
        start = start_from(self._sam, self._effort, frame.image, prompt)
        if start is None:
            return None
        if number in self._followers:
            self._followers[number].restart(start)
        else:
            self._followers[number] = Follower(start, self._matcher)
        return _encoded(self._followers[number].last, frame.image)

    def remove(self, number: int) -> None:
        self._followers.pop(number, None)

    def cut(self) -> None:
        for follower in self._followers.values():
            follower.cut()

    def advance(self, frames: Sequence[Frame]) -> dict[int, list[Seen | None]]:
        step = _Step(frames, self._followers, self._are_rivals, self._effort, self._searches)
        sightings = step.run()
        found: dict[int, list[Seen | None]] = {number: [] for number in sightings}
        for at, frame in enumerate(frames[1:], 1):
            size = frame.image.shape[:2]
            held = {n: runs for n, runs in frame.taken.items() if n not in sightings}
            # Carried masks have not competed, so here the smaller keeps what two still share.
            for number in sorted(
                sightings, key=lambda n: s.patch.area if (s := sightings[n][at]) else 0
            ):
                rivals = [runs for n, runs in held.items() if self._are_rivals(number, n)]
                seen = _encoded(sightings[number][at], frame.image)
                if seen and any(rle.shared_area(seen[0], runs, size) for runs in rivals):
                    rest = rle.without(seen[0], rivals, size, tidy=False)
                    seen = (rest, seen[1]) if rle.area(rest, size) else None
                found[number].append(seen)
                held |= {number: seen[0]} if seen else {}
        return found


class _Step:
    """A few frames. Each object gets a full pass as often as its motion needs, and on the last."""

    def __init__(
        self,
        frames: Sequence[Frame],
        followers: Mapping[int, Follower],
        are_rivals: Callable[[int, int], bool],
        effort: Effort,
        searches: bool,
    ) -> None:
        self._frames, self._followers, self._are_rivals = frames, followers, are_rivals
        self._effort, self._searches, self._end = effort, searches, len(frames) - 1
        self._seen: dict[int, list[Sighting | None]] = {
            number: [None if follower.unseen else follower.last]
            for number, follower in followers.items()
        }

    def run(self) -> dict[int, list[Sighting | None]]:
        for at in range(1, self._end + 1):
            self._slide(at)
            strides = self._strides()
            self._visit([n for n in self._behind(at) if at == self._end or not at % strides[n]], at)
        return self._seen

    def _behind(self, at: int, numbers: Iterable[int] | None = None) -> list[int]:
        return [n for n in numbers or self._seen if len(self._seen[n]) <= at]

    def _slide(self, at: int) -> None:
        for number, follower in self._followers.items():
            if len(self._seen[number]) == at and (
                sighting := follower.slide(self._frames[at].image, 1)
            ):
                self._seen[number].append(sighting)
                follower.move_on(sighting, 1)

    def _strides(self) -> dict[int, int]:
        """Objects that touch are looked for on the same frames, so that they can compete."""
        strides = {number: follower.stride for number, follower in self._followers.items()}
        for (a, first), (b, second) in combinations(self._followers.items(), 2):
            near = first.last.patch.touches(second.last.patch)
            if near and max(first.unseen, second.unseen) < _CAREFUL_FRAMES:
                strides[a] = min(strides[a], second.stride)
                strides[b] = min(strides[b], first.stride)
        return strides

    def _visit(self, numbers: Sequence[int], at: int) -> None:
        image = self._frames[at].image
        gaps = {number: at + 1 - len(self._seen[number]) for number in numbers}
        looks = {n: look for n in numbers if (look := self._look(n, at, gaps[n]))}
        won = self._contest(looks, at, gaps)
        too_far = []
        for number, gap in gaps.items():
            follower, guess = self._followers[number], won.get(number)
            sighting = Sighting.of(guess) if guess else None
            between = self._bridge(number, at, sighting) if gap > 1 else []
            if between is None:
                too_far.append(number)
                continue
            if guess:
                follower.remember(image, looks[number], guess)
            if gap == 1:
                steady = sighting and sighting.patch.iou(follower.expected(1)) >= _STEADY
                follower.stride = 2 if steady and self._effort.stride > 1 else 1
            self._seen[number] += [*between, sighting]
            follower.move_on(sighting, gap)
            if follower.unseen:
                follower.stride = 1 if follower.unseen < _CAREFUL_FRAMES else self._end
        for earlier in range(1, at + 1) if too_far else ():
            self._visit(self._behind(earlier, too_far), earlier)

    def _look(self, number: int, at: int, gap: int) -> Look | None:
        follower, image = self._followers[number], self._frames[at].image
        gone = follower.unseen and (follower.astray or (follower.has_left and not self._searches))
        look = None if gone else follower.look(image, gap)
        if look and follower.believes(image, look, look.claim.best, gap):
            return look
        lost = follower.astray or (follower.unseen and (at == self._end or gap > 1))
        return follower.search(image) if lost and self._searches else None

    def _contest(
        self, looks: Mapping[int, Look], at: int, gaps: Mapping[int, int]
    ) -> dict[int, Guess]:
        if not looks:
            return {}
        frame = self._frames[at]
        size = frame.image.shape[:2]
        taken = {
            number: Patch.of_runs(runs, size)
            for number, runs in frame.taken.items()
            if number not in self._followers
        }
        taken |= {
            n: sighting.patch
            for n, seen in self._seen.items()
            if seen[at:] and (sighting := seen[at])
        }
        return contest.settle(
            {number: look.claim for number, look in looks.items()},
            taken,
            self._are_rivals,
            lambda n, guess: self._followers[n].strength(frame.image, guess, gaps[n]),
        )

    def _bridge(self, number: int, at: int, last: Sighting | None) -> list[Sighting | None] | None:
        """The sightings on the frames that were skipped, or None if each needs its own pass."""
        follower, begin = self._followers[number], len(self._seen[number]) - 1
        first, gap = self._seen[number][-1], at - begin
        if not (first and last):
            return None if first or last else [None] * (gap - 1)
        if last.confidence < min(first.confidence - _DROP, _GOOD):
            return None
        _, agreement = middle = self._carry(begin, at, first, last)
        if agreement < _LOST_THREAD:
            return None
        follower.stride = 2 * follower.stride if agreement >= self._effort.tolerance else gap // 2
        follower.stride = min(max(follower.stride, 2), max(self._effort.stride, self._end))
        return [*self._fill(number, begin, at, first, last, middle)]

    def _fill(
        self,
        number: int,
        begin: int,
        end: int,
        first: Sighting,
        last: Sighting,
        carried: tuple[Patch, float] | None = None,
    ) -> list[Sighting]:
        """Sightings strictly between two known ones, halving the gap each time."""
        if end - begin < 2:
            return []
        half = (begin + end + 1) // 2
        patch, agreement = carried or self._carry(begin, end, first, last)
        middle = Sighting(patch, min(first.confidence, last.confidence))
        if agreement < self._effort.tolerance_for(patch.area):
            expected = patch if patch.area else first.patch
            look = self._followers[number].look(self._frames[half].image, 0, expected)
            if look and (guess := self._contest({number: look}, half, {number: 0}).get(number)):
                middle = Sighting.of(guess)
        before = self._fill(number, begin, half, first, middle)
        return [*before, middle, *self._fill(number, half, end, middle, last)]

    def _carry(self, begin: int, end: int, first: Sighting, last: Sighting) -> tuple[Patch, float]:
        half = (begin + end + 1) // 2
        before, image, after = (self._frames[at].image for at in (begin, half, end))
        fraction = (half - begin) / (end - begin)
        return flow.between((before, first.patch), image, (after, last.patch), fraction)


def _encoded(sighting: Sighting | None, image: Image) -> Seen | None:
    if sighting and (runs := sighting.patch.encoded(image.shape[:2])):
        return runs, round(sighting.confidence, 3)
    return None
