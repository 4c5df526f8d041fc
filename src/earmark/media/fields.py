"""Interlaced video, whose every frame holds two moments on alternate rows."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
from av.filter import Graph


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One frame for each, which shows its first moment. Progressive frames pass as they are."""
    runs = groupby(frames, lambda f: (f.interlaced_frame, f.width, f.height, f.format.name))
    for (is_interlaced, *_), run in runs:
        yield from _filtered(run) if is_interlaced else run


def _filtered(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    first, graph = next(frames), Graph()
    source = graph.add_buffer(None, first.width, first.height, first.format, None, first.time_base)
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink"))
    graph.configure()
    waiting: deque[av.VideoFrame] = deque()
    for frame in chain([first], frames, [None]):
        graph.vpush(frame)
        if waiting:  # the filter looks one frame ahead
            done, given = graph.vpull(), waiting.popleft()
            done.opaque, done.colorspace = given.opaque, given.colorspace
            done.color_range = given.color_range
            yield done
        waiting.extend([frame] if frame else [])
