"""A video with the models that follow things in it. Generators and scorers work on this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from earmark.cache.keys import code_of, key_of
from earmark.cache.memo import SharedInstance
from earmark.core import identity, rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance, Track
from earmark.objects.follow import follow
from earmark.objects.footage import Footage
from earmark.protocols import GroupTracker, Matcher, Tracker


@dataclass(eq=False)
class Scene(Footage):
    """Masks have the scene's `size`, which may be smaller than the video's."""

    tracker: Tracker | GroupTracker
    matcher: Matcher

    def tracked_by(self, tracker: Tracker | GroupTracker | None = None) -> str:
        """All that a track depends on, besides its prompt."""
        return key_of((tracker or self.tracker).identity, self.matcher.identity, code_of(__name__))

    def outline(self, prompt: Prompt) -> Rle | None:
        """A prompt's mask on its own frame, at a small fraction of the cost of tracking it."""

        def compute() -> Rle | None:
            image = self.frames[prompt.frame]
            if isinstance(self.tracker, GroupTracker):
                return self.tracker.outline(image, prompt)
            return self.tracker.track([image], replace(prompt, frame=0), lambda: None).masks.get(0)

        return self.memo.keep(Rle | None, ("outline", self.tracker.identity, prompt), compute)

    def appearance(self, frame: int, runs: Rle) -> np.ndarray:
        return self.memo.keep(
            np.ndarray,
            ("appearance", self.matcher.identity, frame, runs),
            lambda: self.matcher.embed(self.frames[frame], rle.decode(runs, self.size)),
        )

    def follow(self, prompt: Prompt, tracker: Tracker | GroupTracker | None = None) -> Instance:
        """An object's track. It depends on the prompt alone, never on what else is tracked."""
        return self.memo.keep(
            SharedInstance,
            ("track", self.tracked_by(tracker), prompt),
            lambda: follow(self, [prompt], tracker or self.tracker, self.matcher)[0],
        )

    def follow_all(
        self, prompts: Iterable[Prompt], tracker: Tracker | GroupTracker | None = None
    ) -> list[Instance]:
        """One track for each distinct object that the prompts show, in their order."""
        found: list[Instance] = []
        for prompt in prompts:
            if not any(identity.marks(prompt, i.masks.get(prompt.frame), self.size) for i in found):
                found = identity.distinct([*found, self.follow(prompt, tracker)], self.size)
        return found

    def track(self, instances: Iterable[Instance], merged: bool = False) -> Track:
        return Track(self.size, self.length, tuple(instances), merged)

    def enlarged(self, instance: Instance, size: Size) -> Instance:
        """An instance at the video's own size."""

        def compute() -> Instance:
            masks = ((f, rle.resize(runs, self.size, size)) for f, runs in instance.masks.items())
            return self.memo.spill.instance(masks, instance.confidence)

        if size == self.size:
            return instance
        return self.memo.hold(("enlarged", instance.digest, size), compute)
