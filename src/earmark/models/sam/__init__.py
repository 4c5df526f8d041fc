"""A fast streaming tracker built from SAM 2.1's modules."""

from collections.abc import Callable, Iterator, Sequence

from earmark.core.prompt import Prompt
from earmark.core.rle import Image, Rle, Size
from earmark.core.track import Instance
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime
from earmark.models.sam.effort import EFFORTS, Effort
from earmark.models.sam.follower import Follower, Sighting
from earmark.models.sam.network import Sam
from earmark.models.sam.start import Start, start_from


class SamTracker:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, quality: str | Effort) -> None:
        self._effort = EFFORTS[quality] if isinstance(quality, str) else quality
        self._networks = Networks(checkpoint, runtime)
        self._sam = Sam(self._networks, self._effort.precision)
        self.identity = f"sam {checkpoint} {runtime} {self._effort}"

    def prepare(self) -> None:
        self._networks.prepare(self._sam.recipes(self._effort.sides))

    def track(self, frames: Sequence[Image], prompt: Prompt, tick: Callable[[], None]) -> Instance:
        at = prompt.frame
        masks: dict[int, Rle] = {}
        confidence: dict[int, float] = {}
        start = start_from(self._sam, self._effort, frames[at], prompt)
        for step, onward in ((-1, frames[at::-1]), (1, frames[at:])):
            trail = SamTrail(start, frames[at].shape[:2])
            for distance, seen in enumerate([trail.first, *trail.advance(onward, tick)]):
                if seen:
                    masks[at + step * distance], confidence[at + step * distance] = seen
        return Instance(dict(sorted(masks.items())), dict(sorted(confidence.items())))

    def trail(self, image: Image, prompt: Prompt) -> "SamTrail":
        start = start_from(self._sam, self._effort, image, prompt)
        return SamTrail(start, image.shape[:2])


class SamTrail:
    """One object followed in one direction of time, a stretch of frames at a go."""

    def __init__(self, start: Start | None, size: Size) -> None:
        self._follower, self._size = Follower(start) if start else None, size
        self.first = self._encoded(self._follower.last if self._follower else None)

    def advance(
        self, frames: Sequence[Image], tick: Callable[[], None]
    ) -> Iterator[tuple[Rle, float] | None]:
        sightings = self._follower.advance(frames) if self._follower else [None] * (len(frames) - 1)
        for sighting in sightings:
            tick()
            yield self._encoded(sighting)

    def lose(self) -> None:
        if self._follower:
            self._follower.lose()

    def _encoded(self, sighting: Sighting | None) -> tuple[Rle, float] | None:
        if sighting and (runs := sighting.patch.encoded(self._size)):
            return runs, round(sighting.confidence, 3)
        return None
