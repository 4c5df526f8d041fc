"""Follows prompted objects through a video of any length, a chunk of frames at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice, pairwise

import numpy as np

from earmark.core import rle
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Image, Rle, Size
from earmark.core.track import Instance
from earmark.errors import InputError
from earmark.media.shots import CutDetector
from earmark.media.source import Video
from earmark.pipeline.spill import SpilledMasks, SpillFile
from earmark.protocols import Event, Progress, StreamingTracker, Tracker, Trail

_CHUNK = 32

Chunk = tuple[range, list[Image]]  # frame numbers and frames, in the order of travel


def follow(
    video: Video, size: Size, prompts: Sequence[Prompt], tracker: Tracker, progress: Progress
) -> list[Instance]:
    """One instance for each prompt, in the video's own size. Models see frames at `size`."""
    prompts = [_scaled(prompt, video.size, size) for prompt in prompts]
    spill, done = SpillFile(), count(1)
    found = [(SpilledMasks(spill), dict[int, float]()) for _ in prompts]

    def tick() -> None:
        progress(Event("tracking", next(done), video.length_hint * len(prompts)))

    def record(number: int, frame: int, seen: tuple[Rle, float] | None) -> None:
        masks, confidence = found[number]
        if seen and frame not in masks:
            masks.add(frame, rle.resize(seen[0], size, video.size))
            confidence[frame] = seen[1]

    if isinstance(tracker, StreamingTracker):
        starts = [prompt.frame for prompt in prompts]
        for chunks in (_forwards(video, size, min(starts)), _backwards(video, size, max(starts))):
            for sighting in _travel(_read_ahead(chunks), prompts, tracker, tick, progress):
                record(*sighting)
    else:
        frames = list(video.frames(size=size))
        for number, prompt in enumerate(prompts):
            instance = tracker.track(frames, prompt, tick)
            for frame, runs in instance.masks.items():
                record(number, frame, (runs, instance.confidence.get(frame, 1)))
    return [Instance(masks, dict(sorted(confidence.items()))) for masks, confidence in found]


def check(prompt: Prompt, video: Video) -> None:
    height, width = video.size
    frame = f"the {width}x{height} frame"
    if prompt.frame < 0 or not list(video.frames(prompt.frame, prompt.frame + 1, (2, 2))):
        raise InputError(f"there is no frame {prompt.frame}; frames are numbered from 0")
    if prompt.mask is not None and not rle.is_valid(prompt.mask, video.size):
        raise InputError(f"the mask does not have the size of {frame}")
    for click in prompt.clicks:
        if not (0 <= click.x < width and 0 <= click.y < height):
            raise InputError(f"the point {click.x:g},{click.y:g} lies outside {frame}")
    if prompt.box:
        x0, y0, x1, y1 = prompt.box
        if not (
            np.isfinite(prompt.box).all()
            and max(x0, 0) < min(x1, width)
            and max(y0, 0) < min(y1, height)
        ):
            raise InputError(
                f"the box {x0:g},{y0:g},{x1:g},{y1:g} covers nothing of {frame}; give X0,Y0,X1,Y1"
            )
    marked = prompt.mask and rle.area(prompt.mask, video.size)
    if not (marked or prompt.box or any(click.on_object for click in prompt.clicks)):
        raise InputError("a prompt needs a box, a point on the object, or a mask that is not empty")


def _travel(
    chunks: Iterator[Chunk],
    prompts: Sequence[Prompt],
    tracker: StreamingTracker,
    tick: Callable[[], None],
    progress: Progress,
) -> Iterator[tuple[int, int, tuple[Rle, float] | None]]:
    """Each object's sightings in one direction of time. Chunks overlap by a frame."""
    trails: dict[int, Trail] = {}
    detector = CutDetector()
    for position, (numbers, frames) in enumerate(chunks):
        cuts = [at for at in range(min(position, 1), len(frames)) if detector.is_cut(frames[at])]
        for number, prompt in enumerate(prompts):
            at = 0
            if number not in trails:
                if prompt.frame not in numbers:
                    continue
                at = numbers.index(prompt.frame)
                trails[number] = tracker.trail(frames[at], prompt)
                if first := trails[number].first:
                    mask = rle.decode(first[0], frames[at].shape[:2])
                    progress(Event("tracking", preview=(frames[at], mask)))
                yield number, prompt.frame, first
            edges = [at + 1, *(cut for cut in cuts if cut > at + 1), len(frames)]
            for begin, stop in pairwise(edges):
                if begin in cuts:
                    trails[number].lose()
                seen = trails[number].advance(frames[begin - 1 : stop], tick)
                for frame, sighting in zip(numbers[begin:stop], seen, strict=True):
                    yield number, frame, sighting


# Chunks lie on a fixed grid, so that an object's masks do not depend on the other prompts.
def _forwards(video: Video, size: Size, start: int) -> Iterator[Chunk]:
    first = start - start % _CHUNK
    stream = video.frames(first, size=size)
    frames = list(islice(stream, _CHUNK + 1))
    yield range(first, first + len(frames)), frames
    while more := list(islice(stream, _CHUNK)):
        first, frames = first + _CHUNK, [frames[-1], *more]
        yield range(first, first + len(frames)), frames


def _backwards(video: Video, size: Size, start: int) -> Iterator[Chunk]:
    for first in reversed(range(0, start, _CHUNK)):
        frames = list(video.frames(first, first + _CHUNK + 1, size))
        yield range(first, first + len(frames))[::-1], frames[::-1]


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Decode the next chunk while the models work on this one."""
    with ThreadPoolExecutor(1) as reader:
        pending = reader.submit(next, chunks, None)
        while chunk := pending.result():
            pending = reader.submit(next, chunks, None)
            yield chunk


def _scaled(prompt: Prompt, size: Size, new_size: Size) -> Prompt:
    x, y = new_size[1] / size[1], new_size[0] / size[0]
    box = prompt.box
    return replace(
        prompt,
        box=box
        and (
            max(box[0], 0) * x,
            max(box[1], 0) * y,
            min(box[2], size[1]) * x,
            min(box[3], size[0]) * y,
        ),
        clicks=tuple(Click(click.x * x, click.y * y, click.on_object) for click in prompt.clicks),
        mask=prompt.mask and rle.resize(prompt.mask, size, new_size),
    )
