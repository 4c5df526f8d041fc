"""Cuts a video into scenes: one per shot, or several for a long one."""

from collections.abc import Generator, Iterator
from functools import partial

from pydantic import TypeAdapter

from earmark.config import Settings
from earmark.core.rle import Image, Size
from earmark.media.shots import CutDetector
from earmark.media.source import Video
from earmark.pipeline.memo import Memo
from earmark.pipeline.scene import Scene, Span
from earmark.pipeline.store import key_of
from earmark.protocols import Progress, Store, Tracker

_PLAN = TypeAdapter(list[Span])


def working_size(size: Size, settings: Settings) -> Size:
    scale = min((settings.work_side or max(size)) / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def scenes(
    video: Video, settings: Settings, tracker: Tracker, store: Store, progress: Progress
) -> Iterator[Scene]:
    """Once a video's spans are stored, its frames are decoded only where a model needs them."""
    size = working_size(video.size, settings)

    key = key_of("spans", video.digest, size, settings.span_frames)
    stored = store.get(key)
    if stored:
        found = ((span, list[Image]()) for span in _PLAN.validate_json(stored))
    else:
        found = _split(video.frames(size=size), settings.span_frames)
    plan = []
    for span, frames in found:
        plan.append(span)
        memo = Memo(store, key_of(video.digest, span, size))
        read = partial(_filled, frames, video, span, size)
        yield Scene(span, size, video.fps, read, tracker, memo, progress)
        # What was measured refers back to its scene, so it would wait for a full collection.
        frames.clear()
        memo.forget()
    if not stored:
        store.put(key, _PLAN.dump_json(plan))


def _filled(frames: list[Image], video: Video, span: Span, size: Size) -> list[Image]:
    if not frames:
        frames += video.frames(span.first, span.stop, size)
    return frames


def _split(
    frames: Iterator[Image], most: int | None
) -> Generator[tuple[Span, list[Image]], None, None]:
    """With no limit, the whole clip is one span, cuts and all."""
    cuts, first, continues = CutDetector(), 0, False
    held: list[Image] = []
    for frame in frames:
        cut = bool(most) and cuts.is_cut(frame)
        # A quarter is held back, so that a shot never ends in a span too short to show motion.
        if held and (cut or (most and len(held) == most + most // 4)):
            count = len(held) if cut else most or 0
            done, held = held[:count], held[count:]
            yield Span(first, first + count, continues, alone=False), done
            first, continues = first + count, not cut
        held.append(frame)
    yield Span(first, first + len(held), continues, alone=first == 0), held
