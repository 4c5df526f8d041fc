"""Tracks the objects that could be what a query means, and no others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from earmark.core import boxes, cast, rle
from earmark.core.correction import wanted
from earmark.core.query import Query
from earmark.core.track import Instance
from earmark.pipeline.small.leads import Lead, Source, leads
from earmark.pipeline.small.likeness import SIGLIP_SCALE, likeness
from earmark.pipeline.small.sight import Looks, Sight
from earmark.pipeline.small.traits import company, description, traits

MOST_TRACKS = 24
# How many leads are judged before anything is tracked.
_FIRST_LOOKS = {Source.NAMED: 10, Source.PEAK: 5, Source.PLAIN: 4}
_CONVINCING = 2.0
_MOST_LOOKS = 60
_PLAUSIBLE = -1.0  # likeness below which a lead is tracked only as the nearest match
_ALIKE_RANGE = 3.5  # in likeness, below the best
_APPEAL_RANGE = 2.0
_SMALLEST_SHARE = 0.06  # of the likeliest object's area; smaller ones are background


@dataclass(frozen=True)
class Casting:
    sight: Sight
    query: Query

    @classmethod
    def of(cls, sight: Sight, query: Query) -> "Casting":
        return sight.scene.memo.hold(("casting", query), lambda: cls(sight, query))

    def likeness(self, looks: Looks) -> float:
        return likeness(looks, self.query.subjects[0].noun).value

    def trait_fit(self, looks: Looks) -> float:
        return sum(min(trait.fit, 2) for trait in traits(looks, self.query))

    def pictured(self, looks: Looks) -> float:
        """SigLIP's logit for all that the sentence says of the subject's looks."""
        text = self.sight.eyes.embedder.embed_text(description(self.query))
        return SIGLIP_SCALE * float(text @ looks.portrait)

    def appeal(self, looks: Looks) -> float:
        """All that one picture can say. People mostly mean what is large and in plain view."""
        prominence = float(np.log(min(looks.share_of_frame, 0.1)))
        fit = min(self.likeness(looks), 3) + self.trait_fit(looks) + 0.5 * self.pictured(looks)
        return fit + 2 * company(looks, self.query) + prominence

    @cached_property
    def leads(self) -> list[Lead]:
        return leads(self.sight, self.query.subjects[0])

    @cached_property
    def stills(self) -> dict[Lead, Looks]:
        """The first leads of each source, outlined on their own frames."""
        stills: dict[Lead, Looks] = {}
        for source, most in _FIRST_LOOKS.items():
            if source == Source.PLAIN and any(
                self.likeness(s) > _CONVINCING for s in stills.values()
            ):
                break
            first = [lead for lead in self.leads if lead.source == source][:most]
            stills |= {lead: looks for lead in first if (looks := self._still(lead))}
        return stills

    @cached_property
    def members(self) -> list[Looks]:
        """The tracked objects that look like the subject; failing that, the nearest match."""
        if not self.stills:
            return []
        best = max(map(self.likeness, self.stills.values()))
        floor = max(best - _ALIKE_RANGE, min(_PLAUSIBLE, best - 2))
        favourite = max(
            (s for s in self.stills.values() if self.likeness(s) >= floor), key=self.appeal
        )
        most, appeal_range = self._allowance() if best >= _PLAUSIBLE else (1, _APPEAL_RANGE / 3)
        smallest = _SMALLEST_SHARE * max(favourite.areas.values())

        tracked = cast.Cast(self.sight.scene.size)
        untaken = (
            lead
            for lead in self.leads
            if boxes.area(lead.box) >= smallest and not tracked.shows(lead.prompt)
        )
        for lead in islice(untaken, _MOST_LOOKS):
            still = self._still(lead)
            if not still or self.likeness(still) < floor or self._is_part(still, tracked.instances):
                continue
            if self._rivals(lead, still, favourite, appeal_range):
                tracked.admit(self._follow(lead), lead.frame)
                if len(tracked.instances) >= most:
                    break
        return [self.sight.looks(instance) for instance in tracked.instances if instance.masks]

    @cached_property
    def lookalikes(self) -> list[Looks]:
        """The members that are the subject by their whole track too, most appealing first."""
        if not self.members:
            return []
        best = max(map(self.likeness, self.members))
        alike = [
            m
            for m in self.members
            if self.likeness(m) >= max(best - _ALIKE_RANGE, min(_PLAUSIBLE, best))
        ]
        fitting = max(map(self.trait_fit, alike))
        alike = [m for m in alike if self.trait_fit(m) >= min(fitting - 2, 0)]
        return sorted(alike, key=lambda m: -self.appeal(m) - np.log(len(m.areas)))

    def _allowance(self) -> tuple[int, float]:
        """How many objects to track, and how much less appealing than the best they may be."""
        constraints = self.query.constraints
        if wanted(self.query.subjects[0]) != 1 or not all(c.soft for c in constraints):
            return MOST_TRACKS, np.inf
        return (6, 2 * _APPEAL_RANGE) if constraints else (3, _APPEAL_RANGE)

    def _follow(self, lead: Lead) -> Instance:
        instance = self.sight.scene.follow(lead.prompt)
        if instance.masks and self._has_lookalikes:
            return cast.unbroken(instance, lead.frame, self.sight.scene.size)
        return instance

    @cached_property
    def _has_lookalikes(self) -> bool:
        """Whether some keyframe shows two of the subject, apart and of a like size."""
        alike = [lead for lead, still in self.stills.items() if self.likeness(still) > 0]
        return any(
            first.frame == second.frame
            and boxes.iou(first.box, second.box) < 0.2
            and 0.3 < boxes.area(first.box) / boxes.area(second.box) < 3
            for first, second in combinations(alike, 2)
        )

    def _still(self, lead: Lead) -> Looks | None:
        instance = self.sight.still(lead.prompt)
        return self.sight.looks(instance) if instance.masks else None

    def _rivals(self, lead: Lead, still: Looks, favourite: Looks, appeal_range: float) -> bool:
        """Whether a lead is appealing enough to track.

        One object's appeal varies from frame to frame. A lead that may be the favourite on another
        frame gets more room, so that different sentences start the same track.
        """
        if appeal_range == np.inf:
            return True
        appeal = self.appeal(still)
        beside = [self.appeal(s) for other, s in self.stills.items() if other.frame == lead.frame]
        like_sized = 0.4 < still.share_of_frame / favourite.share_of_frame < 2.5
        if like_sized and lead.source == Source.NAMED and appeal >= max(beside, default=np.inf):
            appeal_range *= 3
        return appeal >= self.appeal(favourite) - appeal_range

    def _is_part(self, still: Looks, tracked: list[Instance]) -> bool:
        """Whether a still is mostly part of what is tracked, or has mostly swallowed it."""
        ((frame, runs),), size = still.instance.masks.items(), self.sight.scene.size
        taken = rle.union([i.masks[frame] for i in tracked if frame in i.masks], size)
        shared, area = rle.shared_area(runs, taken, size), rle.area(runs, size)
        swallowed = (rle.area(i.masks[frame], size) for i in tracked if frame in i.masks)
        return shared > 0.6 * area or (shared > 0.25 * area and shared > 0.8 * min(swallowed))
