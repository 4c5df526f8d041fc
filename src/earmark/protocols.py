"""The roles that models and users' own code can fill."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Image, Mask, Rle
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


class Trail(Protocol):
    """One object followed in one direction of time. A sighting is a mask and a confidence."""

    first: tuple[Rle, float] | None  # on the prompted frame

    def advance(
        self, frames: Sequence[Image], tick: Callable[[], None]
    ) -> Iterator[tuple[Rle, float] | None]:
        """Go on through `frames`, whose first is the one where the trail now stands."""

    def lose(self) -> None:
        """A cut comes next, so where the object was says nothing about where it is."""


@runtime_checkable
class StreamingTracker(Protocol):
    """A tracker that needs only a few frames at a time, and so can follow through any length."""

    def trail(self, image: Image, prompt: Prompt) -> Trail: ...


class Store(Protocol):
    """Where stages keep their outputs. Keys are hex digests."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> None: ...
