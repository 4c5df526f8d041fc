"""A fast streaming tracker built from SAM 2.1's modules."""

from collections.abc import Callable
from functools import cached_property

from earmark.core.prompt import Prompt
from earmark.core.rle import Image, Rle
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime
from earmark.models.sam.effort import EFFORTS, Effort
from earmark.models.sam.group import SamGroup
from earmark.models.sam.network import Sam
from earmark.models.sam.start import start_from
from earmark.protocols import Matcher


class SamTracker:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, quality: str | Effort) -> None:
        self._effort = EFFORTS[quality] if isinstance(quality, str) else quality
        self._networks = Networks(checkpoint, runtime)
        self._sam = Sam(self._networks, self._effort.precision)
        self.stride = self._effort.stride

    @cached_property
    def identity(self) -> str:
        return f"{self._networks.identity(__name__, 'sam_encoder', 'sam_heads')} {self._effort}"

    def prepare(self) -> None:
        self._networks.prepare(self._sam.recipes(self._effort.sides))

    def outline(self, image: Image, prompt: Prompt) -> Rle | None:
        start = start_from(self._sam, self._effort, image, prompt)
        return start.guess.patch.encoded(image.shape[:2]) if start else None

    def group(
        self, matcher: Matcher, are_rivals: Callable[[int, int], bool], searches: bool
    ) -> SamGroup:
        return SamGroup(self._sam, self._effort, matcher, are_rivals, searches)
