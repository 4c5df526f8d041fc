"""Looks for faces and number plates in the video that was written, as a viewer would get it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from earmark.core import boxes, rle
from earmark.core.rle import Box, Rle
from earmark.core.track import stretches
from earmark.exports.coverage import LINGER_SECONDS, Doubt, Plan
from earmark.exports.hiding import Area
from earmark.exports.job import ExportJob
from earmark.language.privacy import FACE, PLATE
from earmark.media.video import open_video
from earmark.protocols import Event

PLATE_LOOKS = 2  # a second; each takes ten times as long as one for faces
WITHIN = 0.5  # a box with this share of its area in a mask belongs to that mask
GROWN = 1.4  # it stays for a moment, in which the thing may move

ADDED = "a {} that the search missed was found here and hidden; look at the frames beside these"
LEFT = "a {} is still found here"
NOT_ASKED = "a {} shows that no query asked to hide"


class Audit:
    def __init__(self, job: ExportJob, plan: Plan) -> None:
        self._job, self._plan = job, plan
        self.areas: dict[int, list[Area]] = defaultdict(list)  # to be hidden too, by frame
        self.looked: dict[str, set[int]] = {}  # the frames on which each kind was sought
        if job.auditor:
            self.looked[FACE] = set(range(job.length))
        if job.auditor and PLATE in plan.promised:
            step = max(1, round(job.info.fps / PLATE_LOOKS))
            self.looked[PLATE] = {*range(0, job.length, step), job.length - 1}
        self._changed = set(range(job.length))
        self._noted: dict[str, dict[int, Box]] = defaultdict(dict)

    def finds_more(self, video: Path, is_last: bool) -> bool:
        """Whether the video must be written again. Then only what has changed is checked."""
        found, self._changed = list(self._found_in(video)), set()
        for frame, kind, box in found:
            spared = [i.masks[frame] for i in self._plan.spared if frame in i.masks]
            hidden = [runs for area in self._plan.areas(frame) for runs in area.masks]
            is_hidden = self._lies_in(box, hidden)
            # A plate's outline says nothing, but a face that can be detected may be known too.
            if (is_hidden and kind == PLATE) or (self._lies_in(box, spared) and not is_hidden):
                continue
            if not (is_hidden or kind in self._plan.promised):
                self._noted[NOT_ASKED.format(kind)][frame] = box
            elif is_last:
                self._noted[LEFT.format(kind)][frame] = box
            else:
                self._hide(frame, box)
                if not is_hidden and self._job.name == "blur":
                    self._noted[ADDED.format(kind)][frame] = box
        return bool(self._changed)

    @property
    def doubts(self) -> list[Doubt]:
        return [
            Doubt(first, last, why, by_frame[first])
            for why, by_frame in self._noted.items()
            for first, last in stretches(by_frame)
        ]

    def _found_in(self, video: Path) -> Iterator[tuple[int, str, Box]]:
        job = self._job
        if not job.auditor:
            return
        for frame, image in enumerate(open_video(video).frames(0, max(self._changed) + 1)):
            if job.progress:
                job.progress(Event(f"checking {job.name}", frame, job.length))
            for kind, frames in self.looked.items():
                if frame in frames and frame in self._changed:
                    yield from ((frame, kind, box) for box in job.auditor.find(kind, image))

    def _hide(self, frame: int, box: Box) -> None:
        """Under one flat colour, which no detector takes for anything."""
        job = self._job
        area = Area([rle.of_box(boxes.grown(box, GROWN), job.size, oval=True)], blots=1)
        linger = max(1, round(LINGER_SECONDS * job.info.fps))
        for other in range(max(frame - linger, 0), min(frame + linger + 1, job.length)):
            self.areas[other].append(area)
            self._changed.add(other)

    def _lies_in(self, box: Box, masks: list[Rle]) -> bool:
        size = self._job.size
        own = rle.of_box(box, size)
        return rle.shared_area(own, rle.union(masks, size), size) > WITHIN * rle.area(own, size)
