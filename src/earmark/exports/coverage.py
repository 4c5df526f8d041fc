"""What a blur must hide beyond the masks, what it must leave, and where the tracks are in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from earmark import language
from earmark.core import rle
from earmark.core.answer import Answer
from earmark.core.query import Query
from earmark.core.rle import Box, Rle
from earmark.core.track import Instance, stretches
from earmark.errors import EarmarkError
from earmark.exports.hiding import Area
from earmark.exports.job import ExportJob, Target, printable
from earmark.language.privacy import FACE, is_whole_class, promised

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


@dataclass(frozen=True, order=True)
class Doubt:
    first: int
    last: int
    why: str
    box: Box | tuple[()] = ()  # where to look, on the first frame


@dataclass
class Plan:
    promised: set[str] = field(default_factory=set)  # kinds of which none may show
    spared: list[Instance] = field(default_factory=list)  # but for these
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By frame: each track that is hidden there, and the frames whose masks its blur spans.
    hidden: dict[int, list[tuple[Mapping[int, Rle], tuple[int, ...]]]] = field(default_factory=dict)

    def areas(self, frame: int) -> Iterator[Area]:
        for masks, spanned in self.hidden.get(frame, ()):
            # A fast subject smears towards where it was and will be, so those masks count too.
            nearby = [other for other in (frame - 1, frame, frame + 1) if other in masks]
            yield Area([masks[other] for other in (*nearby, *spanned)], bool(spanned))


def to_hide(job: ExportJob) -> Plan:
    plan = Plan(notes=_require_targets(job))
    for answer in job.findings.answers:
        query, targets = _query(answer), [t for t in job.targets if t.answer is answer]
        kinds = promised(query) if query else set()
        plan.spared += answer.spared
        # A large model gives the answer to "all but him" without saying who he is.
        if query and not (query.without and answer.reasons.spared is None):
            plan.promised |= kinds
        for target in targets:
            doubts = _cover(job, plan, target.masks)
            if not (kinds and _is_class(query)):  # these come and go, and the audit looks for them
                plan.doubts += _listed(job, target, _tracking_doubts(job, target) | doubts)
        if kinds <= plan.promised and _is_all_private(query):
            for instance in _passed_over(answer):
                _cover(job, plan, instance.masks)
    return plan


def to_show(job: ExportJob) -> Plan:
    plan = Plan({FACE}, [target.instance for target in job.targets], notes=_require_targets(job))
    for target in job.targets:
        plan.doubts += _listed(job, target, _tracking_doubts(job, target))
    return plan


def _query(answer: Answer) -> Query | None:
    return language.parse(answer.text) if answer.reasons.understood else None


def _is_class(query: Query | None) -> bool:
    return query is not None and all(map(is_whole_class, query.branches))


def _is_all_private(query: Query | None) -> bool:
    return query is not None and all(map(promised, query.branches))


def _passed_over(answer: Answer) -> list[Instance]:
    """What was found but seemed too doubtful to be in the answer. It may still be someone."""
    settled = {instance.digest for instance in (*answer.track.instances, *answer.spared)}
    found = answer.reasons.objects.instances if answer.reasons.objects and answer.present else ()
    return [instance for instance in found if instance.digest not in settled]


def _require_targets(job: ExportJob) -> list[str]:
    """Refuse unless each particular target was found. Returns a note for each empty class."""
    found = {target.answer.id for target in job.targets}
    lacking, notes = [], []
    for answer in job.findings.answers:
        query = f'query {answer.id} ("{printable(answer.text)}")'
        if answer.id in found:
            if not answer.edits:
                lacking += [f'"{printable(part)}" in {query}' for part in answer.reasons.missing]
        elif found and _is_class(_query(answer)):
            notes.append(f"Nothing was found for {query}.")
        else:
            lacking.append(query)
    if lacking or not found:
        queries = " and ".join(lacking) or "any query"
        raise NothingToBlur(f"no blurred video was written: no target for {queries}")
    return notes


def _cover(job: ExportJob, plan: Plan, masks: Mapping[int, Rle]) -> dict[int, str]:
    """Add a track to the plan. Returns the frames on which more than its mask is hidden."""
    times, linger = job.info.times, max(1, round(LINGER_SECONDS * job.info.fps))
    spans: dict[int, tuple[int, ...]] = {}
    doubts = {}
    for before, after in pairwise([None, *_firm_frames(job, masks), None]):
        gap = range(0 if before is None else before + 1, job.length if after is None else after)
        ends = tuple(end for end in (before, after) if end is not None)
        short = len(ends) == 2 and (
            len(gap) <= 3 or times[gap[-1]] - times[ends[0]] <= BRIDGE_SECONDS + 1e-6
        )
        for frame in gap if short else (*gap[:linger], *gap[-linger:]):
            if near := tuple(end for end in ends if short or abs(end - frame) <= linger):
                spans[frame], doubts[frame] = near, BRIDGED if short else EDGE
    for frame in {*spans, *(f + step for f in masks for step in (-1, 0, 1))}:
        plan.hidden.setdefault(frame, []).append((masks, spans.get(frame, ())))
    return doubts


def _tracking_doubts(job: ExportJob, target: Target) -> dict[int, str]:
    doubts = {frame: DOUBTED for frame in target.masks if target.confidence(frame) < LOW_CONFIDENCE}
    boxes = {frame: np.array(rle.box(runs, job.size)) for frame, runs in target.masks.items()}
    for before, frame in pairwise(boxes):
        old, new = boxes[before], boxes[frame]
        apart = np.maximum(new[:2] - old[2:], old[:2] - new[2:]).max()
        if frame == before + 1 and apart > 0:
            doubts[frame] = JUMPED
    return doubts


def _listed(job: ExportJob, target: Target, by_frame: dict[int, str]) -> list[Doubt]:
    """One doubt for each run of frames that share it."""
    frames = defaultdict(list)
    for frame, why in by_frame.items():
        frames[why].append(frame)
    runs = [(*run, why) for why in frames for run in stretches(frames[why])]
    if job.name == "blur":
        seen = [(-1, -1), *stretches([*target.masks, *by_frame]), (job.length, job.length)]
        runs += [(a + 1, b - 1, UNSEEN) for (_, a), (b, _) in pairwise(seen) if b - a > 1]
    who, masks = f"query {target.answer.id}, instance {target.number}", target.masks
    return [
        Doubt(
            first, last, f"{who}: {why}", rle.box(masks[first], job.size) if first in masks else ()
        )
        for first, last, why in runs
    ]


def _firm_frames(job: ExportJob, masks: Mapping[int, Rle]) -> list[int]:
    """Frames with a mask, less those where it dips far below its size on both sides."""
    frames = np.array(sorted(masks), int)
    if not frames.size:
        return []
    areas = np.zeros(frames[-1] - frames[0] + 1)
    areas[frames - frames[0]] = [rle.area(masks[frame], job.size) for frame in frames.tolist()]
    span = max(2, round(BRIDGE_SECONDS * job.info.fps / 2)) + 1
    before, after = (
        maximum_filter1d(each, span, mode="constant", origin=(span - 1) // 2)
        for each in (areas, areas[::-1])
    )
    is_firm = areas >= SHRUNK * np.minimum(before, after[::-1])
    return frames[is_firm[frames - frames[0]]].tolist()
