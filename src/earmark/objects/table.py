"""The table of a video's objects of one kind, and what it needs of a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from earmark.cache.memo import SharedInstance
from earmark.core.rle import Box, Rle
from earmark.protocols import Detection

SURE = 0.9  # a detection this sure can take pixels from a track, or give it more
CERTAIN = 0.98  # one such detection outweighs any number of misses


class Search(Protocol):
    """Finds one kind of thing."""

    def detect(self, frame: int, novel: Sequence[Box] | None) -> list[Detection]:
        """Best first. Between keyframes, `novel` says where something has appeared."""

    def outline(self, frame: int, detection: Detection) -> Rle | None: ...

    def accepts(self, frame: int, detection: Detection, runs: Rle) -> bool:
        """A closer look, taken only at what would become a new object."""


@dataclass(frozen=True)
class TableObject:
    instance: SharedInstance
    detected: float = 0.0  # the detector's score for it in its clearer moments
    owner: str | None = None  # the digest of the person whose face it is, or of a plate's vehicle


@dataclass(frozen=True)
class ObjectTable:
    objects: tuple[TableObject, ...] = ()  # in the order that they appear; the position is the id
    notes: tuple[str, ...] = ()  # a limit that was reached
