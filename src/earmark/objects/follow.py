"""Follows objects through a video of any length: one pass forwards, then one backwards."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias

from earmark.cache.spill import SpilledMasks
from earmark.core import rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Rle
from earmark.core.track import Instance
from earmark.objects.footage import Footage
from earmark.protocols import Event, Frame, Group, GroupTracker, Matcher, Seen, Tracker

Stop: TypeAlias = Callable[[int], None]

_STEP_SECONDS = 0.125  # at high frame rates a step takes more frames than the tracker's stride
_BLOCK = 64
_REJOINED = 0.85  # the IoU at which a track that is being redone has met its old self
_NESTED = 0.5  # of the smaller mask: prompts that share more mark a thing and its part


def follow(
    footage: Footage,
    prompts: Sequence[Prompt],
    tracker: Tracker | GroupTracker,
    matcher: Matcher,
    within: range | None = None,
) -> list[Instance]:
    """One instance for each prompt, sought again wherever it is lost, but only `within` frames."""
    if not isinstance(tracker, GroupTracker):
        found = [_follow_alone(footage, prompt, tracker) for prompt in prompts]
        return [instance.on(within) if within else instance for instance in found]
    sweep = Sweep(footage, tracker, matcher, patience=None, within=within)
    waiting = defaultdict(list)
    for number, prompt in enumerate(prompts):
        waiting[footage.scan.picture(prompt.frame)].append(number)
    started: dict[int, int] = {}

    def start_prompted(frame: int) -> None:
        for number in waiting[frame]:
            started[number] = sweep.start(frame, prompts[number], nests=True)

    sweep.run(sorted(waiting), start_prompted)
    return [sweep.instance(started[number]) for number in range(len(prompts))]


def _follow_alone(footage: Footage, prompt: Prompt, tracker: Tracker) -> Instance:
    done = count(1)
    instance = tracker.track(
        footage.frames,
        prompt,
        lambda: footage.progress(Event("tracking", next(done), footage.length)),
    )
    if runs := instance.masks.get(prompt.frame):
        _preview(footage, prompt.frame, runs)
    return instance


@dataclass
class _Trail:
    origin: int  # the frame that it was first prompted on
    masks: SpilledMasks
    confidence: dict[int, float] = field(default_factory=dict)
    last_seen: int = 0


class Sweep:
    """Objects that are followed together, and so compete for pixels. They are numbered from 0."""

    def __init__(
        self,
        footage: Footage,
        tracker: GroupTracker,
        matcher: Matcher,
        patience: float | None,
        within: range | None = None,
    ) -> None:
        """An object is given up once it is unseen for `patience` seconds; with None, never."""
        self._footage, self._tracker, self._matcher = footage, tracker, matcher
        self._patience, self._within = patience, within or range(footage.length)
        self._trails: list[_Trail] = []
        self._nested: set[frozenset[int]] = set()
        self._active: set[int] = set()
        self._splits: dict[int, list[int]] = defaultdict(list)  # who lost a part, by frame
        self._blocks: dict[int, set[int]] = defaultdict(set)  # who is in each block of frames
        self._group = self._new_group()

    def __len__(self) -> int:
        return len(self._trails)

    def run(
        self, stops: Sequence[int], at_stop: Stop, on_return: Stop = lambda frame: None
    ) -> None:
        """`at_stop` may start objects on each of these frames, as the forward pass reaches it.

        The backward pass takes each object on from where it was started, and calls `on_return`.
        The objects of an earlier run stay as they are, and keep their pixels.
        """
        settled = len(self._trails)
        self._group, self._active = self._new_group(), set()
        self._travel(1, stops, at_stop)
        origins, self._splits = self._splits, defaultdict(list)
        for number, trail in enumerate(self._trails[settled:], settled):
            if trail.origin:
                origins[trail.origin].append(number)

        def turn_back(frame: int) -> None:
            if self._active:
                on_return(frame)
            for number in origins[frame]:
                if runs := self._trails[number].masks.get(frame):
                    self.restart(number, frame, runs)

        self._group, self._active = self._new_group(), set()
        self._travel(-1, stops[::-1], turn_back)

    def start(self, frame: int, prompt: Prompt, nests: bool = False) -> int:
        """With `nests`, it does not compete with objects that it overlaps on this frame."""
        number, size = len(self._trails), self._footage.size
        others = self.masks_on(frame)
        self._trails.append(_Trail(frame, SpilledMasks(self._footage.memo.spill)))
        if seen := self._add(number, frame, prompt):
            _preview(self._footage, frame, seen[0])
            for other, runs in others.items() if nests else ():
                smaller = min(rle.area(runs, size), rle.area(seen[0], size))
                if rle.shared_area(runs, seen[0], size) > _NESTED * smaller:
                    self._nested.add(frozenset((number, other)))
        return number

    def restart(self, number: int, frame: int, runs: Rle) -> None:
        """Follow a known object on from this mask."""
        self._add(number, frame, Prompt(frame, mask=runs))

    def split(self, number: int, frame: int, rest: Rle) -> None:
        """A track held two objects. It keeps `rest`, and is redone back to where they met."""
        self.restart(number, frame, rest)
        self._splits[frame].append(number)

    def stop(self, number: int, forget: bool = False) -> None:
        """With `forget`, its masks so far are dropped too."""
        self._group.remove(number)
        self._active.remove(number)
        if forget:
            self._trails[number] = _Trail(0, SpilledMasks(self._footage.memo.spill))

    def masks_on(self, frame: int) -> dict[int, Rle]:
        masks = ((n, self._trails[n].masks) for n in sorted(self._blocks[frame // _BLOCK]))
        return {number: each[frame] for number, each in masks if frame in each}

    def is_following(self, number: int) -> bool:
        return number in self._active

    def instance(self, number: int) -> Instance:
        trail = self._trails[number]
        return Instance(trail.masks, dict(sorted(trail.confidence.items())))

    def _new_group(self) -> Group:
        def are_rivals(first: int, second: int) -> bool:
            return first != second and frozenset((first, second)) not in self._nested

        return self._tracker.group(self._matcher, are_rivals, searches=self._patience is None)

    def _add(self, number: int, frame: int, prompt: Prompt) -> Seen | None:
        if seen := self._group.add(number, Frame(frame, self._footage.frames[frame], {}), prompt):
            self._active.add(number)
            self._record(number, frame, seen)
        return seen

    def _travel(self, way: int, stops: Sequence[int], at_stop: Stop) -> None:
        footage = self._footage
        end = footage.scan.picture(self._within[-1] if way > 0 else self._within[0])
        stage = "tracking" if way > 0 else "tracking backwards"
        for stop, next_stop in zip(stops, [*stops[1:], end], strict=False):
            at_stop(stop)
            for step in self._steps(stop, next_stop, way):
                if not self._active:
                    break
                self._advance(step, way)
                footage.progress(Event(stage, abs(step[-1] - stops[0]), abs(end - stops[0])))

    def _steps(self, first: int, last: int, way: int) -> Iterator[list[int]]:
        """Pictures to advance by. Steps overlap by one, and a cut is a step of its own."""
        scan, fps = self._footage.scan, self._footage.fps
        step = [first]
        for at in range(scan.position(first) + way, scan.position(last) + way, way):
            frame = scan.pictures[at]
            cut = scan.shot(frame) != scan.shot(step[-1])
            if cut and len(step) > 1:
                yield step
                step = step[-1:]
            step.append(frame)
            full = len(step) > self._tracker.stride and abs(frame - step[0]) >= _STEP_SECONDS * fps
            if cut or full or frame == last:
                yield step
                step = [frame]

    def _advance(self, step: Sequence[int], way: int) -> None:
        footage = self._footage
        if footage.scan.shot(step[0]) != footage.scan.shot(step[-1]):
            self._group.cut()
        frames = [
            Frame(frame, footage.frames.read(frame, backwards=way < 0), self.masks_on(frame))
            for frame in step
        ]
        for number, sightings in self._group.advance(frames).items():
            known, last = frames[-1].taken.get(number), sightings[-1]
            rejoined = known and last and rle.iou(known, last[0], footage.size) > _REJOINED
            for frame, seen in zip(step[1:], sightings, strict=True):
                if seen:
                    self._record(number, frame, seen)
            unseen = abs(step[-1] - self._trails[number].last_seen) / footage.fps
            if rejoined or (self._patience is not None and unseen > self._patience):
                self.stop(number)

    def _record(self, number: int, picture: int, seen: Seen) -> None:
        trail = self._trails[number]
        trail.last_seen = picture
        for frame in self._footage.scan.showing(picture):
            trail.masks.add(frame, seen[0])
            self._blocks[frame // _BLOCK].add(number)
            trail.confidence.setdefault(frame, seen[1])


def _preview(footage: Footage, frame: int, runs: Rle) -> None:
    preview = footage.frames[frame], rle.decode(runs, footage.size)
    footage.progress(Event("tracking", frame, footage.length, preview=preview))
