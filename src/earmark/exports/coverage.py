"""Where a blur must go beyond the masks, and which frames a person should check."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from earmark.core import rle
from earmark.core.track import Instance
from earmark.errors import EarmarkError
from earmark.exports.job import ExportJob, Target, printable

BRIDGE_SECONDS = 1.0  # a longer gap is taken to mean that the target has left
LINGER_SECONDS = 0.2  # trackers catch an object late, and drop it early
LOW_CONFIDENCE = 0.5
SHRUNK = 0.6  # a mask this much smaller than those before and after it has lost a part

BRIDGED = "the track has a gap or loses a part; the blur spans it"
UNSEEN = "the target was not seen, and nothing is blurred for it"
EDGE = "the target may be coming or going; the nearest mask is blurred"
DOUBTED = "the tracker has low confidence"
JUMPED = "the mask jumps, perhaps to another subject"


class NothingToBlur(EarmarkError):
    """A copy that only looks anonymised is worse than none."""


@dataclass(frozen=True)
class Coverage:
    """For one target: frames whose masks are blurred on other frames, and frames in doubt."""

    target: Target
    spans: dict[int, tuple[int, ...]]  # the blur on a frame spans the masks of these frames
    doubts: dict[int, str]


def require_targets(job: ExportJob) -> None:
    found = {target.answer.id for target in job.targets}
    missing = [answer for answer in job.findings.answers if answer.id not in found]
    if missing or not found:
        queries = " and ".join(f'query {a.id} ("{printable(a.text)}")' for a in missing)
        raise NothingToBlur(f"no blurred video was written: no target for {queries or 'any query'}")


def cover(job: ExportJob, target: Target) -> Coverage:
    times = job.info.times
    firm = _firm_frames(job, target)
    spans: dict[int, tuple[int, ...]] = {}
    doubts = tracking_doubts(job, target)
    linger = max(1, round(LINGER_SECONDS * job.info.fps))
    for before, after in pairwise([None, *firm, None]):
        gap = range(0 if before is None else before + 1, job.length if after is None else after)
        ends = tuple(end for end in (before, after) if end is not None)
        short = len(ends) == 2 and (
            len(gap) <= 3 or times[gap[-1]] - times[ends[0]] <= BRIDGE_SECONDS + 1e-6
        )
        for frame in gap:
            near = tuple(end for end in ends if short or abs(end - frame) <= linger)
            if near:
                spans[frame] = near
                doubts[frame] = BRIDGED if short else EDGE
            elif frame not in target.masks:
                doubts[frame] = UNSEEN
    return Coverage(target, spans, doubts)


def tracking_doubts(job: ExportJob, target: Target) -> dict[int, str]:
    doubts = {frame: DOUBTED for frame in target.masks if target.confidence(frame) < LOW_CONFIDENCE}
    boxes = {frame: np.array(rle.box(runs, job.size)) for frame, runs in target.masks.items()}
    for before, frame in pairwise(boxes):
        old, new = boxes[before], boxes[frame]
        apart = np.maximum(new[:2] - old[2:], old[:2] - new[2:]).max()
        if frame == before + 1 and apart > 0:
            doubts[frame] = JUMPED
    return doubts


def report(job: ExportJob, doubts: Iterable[tuple[Target, dict[int, str]]]) -> list[str]:
    """One line for each run of frames that share a doubt, in order of time."""
    lines, times = [], job.info.times
    for target, by_frame in doubts:
        frames = defaultdict(list)
        for frame, why in by_frame.items():
            frames[why].append(frame)
        for why in frames:
            lines += [
                (
                    first,
                    f"frames {first}-{last} ({times[first]:.2f}-{times[last]:.2f} s),"
                    f" query {target.answer.id}, instance {target.number}: {why}",
                )
                for first, last in stretches(frames[why])
            ]
    return [line for _, line in sorted(lines)]


def stretches(frames: Iterable[int]) -> list[tuple[int, int]]:
    return Instance(dict.fromkeys(frames, "")).appearances()


def _firm_frames(job: ExportJob, target: Target) -> list[int]:
    """Frames with a mask, less those where it dips far below its size on both sides."""
    frames = list(target.masks)
    areas = np.zeros(job.length)
    areas[frames] = [rle.area(target.masks[frame], job.size) for frame in frames]
    reach = max(2, round(BRIDGE_SECONDS * job.info.fps / 2))
    return [
        frame
        for frame in frames
        if areas[frame]
        >= SHRUNK
        * min(
            areas[max(frame - reach, 0) : frame + 1].max(), areas[frame : frame + reach + 1].max()
        )
    ]
