"""The roles that models and users' own code can fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Image, Mask
from earmark.core.track import Instance

Samples: TypeAlias = NDArray[np.float32]  # mono, 16 kHz


@dataclass(frozen=True)
class Event:
    """A step of the work. The callback that receives it may raise `Cancelled`."""

    stage: str
    done: int = 0
    total: int | None = None
    text: str | None = None  # a transcript, as soon as there is one
    preview: tuple[Image, Mask] | None = None  # a first mask, as soon as there is one


Progress: TypeAlias = Callable[[Event], None]


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float
    label: str


class Transcriber(Protocol):
    def transcribe(self, samples: Samples) -> str:
        """The words in English, or "" when there are none."""


class Detector(Protocol):
    def detect(self, image: Image, phrase: str) -> list[Detection]:
        """Boxes round whatever the phrase names, best first."""


class Tracker(Protocol):
    identity: str  # changes whenever the masks would; stored tracks are keyed by it

    def track(self, frames: Sequence[Image], prompt: Prompt, tick: Callable[[], None]) -> Instance:
        """Follow one object both ways from its prompt, calling `tick` as frames are done."""


class Store(Protocol):
    """Where stages keep their outputs. Keys are hex digests."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> None: ...
