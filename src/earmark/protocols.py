"""The roles that models and users' own code can fill."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from earmark.core.prompt import Prompt
from earmark.core.rle import Box, Image, Mask, Rle
from earmark.core.track import Instance

Samples: TypeAlias = NDArray[np.float32]  # mono, 16 kHz
Seen: TypeAlias = tuple[Rle, float]  # a mask, and the confidence in it


@dataclass(frozen=True)
class Event:
    """A step of the work. The callback that receives it may raise `Cancelled`."""

    stage: str
    done: int = 0
    total: int | None = None
    text: str | None = None  # a transcript, as soon as there is one
    preview: tuple[Image, Mask] | None = None  # an object, as soon as it is found
    share: float | None = None  # of the whole job, which never goes back
    seconds_left: float | None = None


Progress: TypeAlias = Callable[[Event], None]


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float
    label: str
    also: tuple[str, ...] = ()  # other labels that it may have


class Transcriber(Protocol):
    def transcribe(self, samples: Samples) -> str:
        """The words in English, or "" when there are none."""


class Detector(Protocol):
    def detect(self, image: Image, phrase: str) -> list[Detection]:
        """Boxes round whatever the phrase names, best first."""


class Auditor(Protocol):
    def find(self, kind: str, image: Image) -> list[Box]:
        """The faces or number plates that plainly show. `language.privacy` names the kinds."""


class Matcher(Protocol):
    @property
    def identity(self) -> str: ...

    def embed(self, image: Image, mask: Mask) -> np.ndarray:
        """An object's appearance as a unit vector. `core.identity` says how alike is the same."""


class Tracker(Protocol):
    """Follows one object at a time."""

    @property
    def identity(self) -> str:
        """Changes whenever the masks would; stored tracks are keyed by it."""

    def track(self, frames: Sequence[Image], prompt: Prompt, tick: Callable[[], None]) -> Instance:
        """Follow one object both ways from its prompt, calling `tick` as frames are done."""


@dataclass(frozen=True)
class Frame:
    number: int
    image: Image
    taken: Mapping[int, Rle]  # masks that are settled already, by the number of their object


class Group(Protocol):
    """Numbered objects, followed together in one direction of time."""

    def add(self, number: int, frame: Frame, prompt: Prompt) -> Seen | None:
        """Start an object on the frame where the group stands, or start a known one afresh."""

    def remove(self, number: int) -> None: ...

    def cut(self) -> None:
        """A cut comes next, so where an object was says little about where it is."""

    def advance(self, frames: Sequence[Frame]) -> Mapping[int, Sequence[Seen | None]]:
        """Each object on every frame but the first, which is where the group now stands."""


@runtime_checkable
class GroupTracker(Protocol):
    """Follows objects together, needing only a few frames at a time."""

    stride: int  # how many frames it likes to advance at once

    @property
    def identity(self) -> str: ...

    def outline(self, image: Image, prompt: Prompt) -> Rle | None:
        """The prompted object's mask on this frame alone."""

    def group(
        self, matcher: Matcher, are_rivals: Callable[[int, int], bool], searches: bool
    ) -> Group:
        """Rivals share no pixel. With `searches`, a lost object is sought in the whole frame."""


class Store(Protocol):
    """Where stages keep their outputs. Keys are hex digests."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> None: ...
