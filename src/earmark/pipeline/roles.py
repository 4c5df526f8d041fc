"""The parts that a preset plugs into the pipeline. Users can pass their own from Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from earmark.cache.memo import SharedInstance
from earmark.core.answer import Check
from earmark.core.presence import Weights
from earmark.core.query import Query
from earmark.core.track import Track
from earmark.objects.scene import Scene
from earmark.protocols import GroupTracker, Matcher, Samples, Tracker, Transcriber


@dataclass(frozen=True)
class Proposal:
    """A generator's answer, in the scene's size and length."""

    instances: tuple[SharedInstance, ...] = ()
    merged: bool = False  # see `Track.merged`
    lookalikes: tuple[SharedInstance, ...] = ()  # every instance of the subject, for stage 4
    objects: tuple[SharedInstance, ...] = ()  # all that it had to choose from
    notes: tuple[str, ...] = ()  # for the user, such as a limit that was reached


@dataclass(frozen=True)
class Revision:
    """A corrector's answer. Its fields are those of `Correction`."""

    instances: tuple[SharedInstance, ...]
    change: str | None = None
    met: bool = False
    refutation: str | None = None
    checks: tuple[Check, ...] = ()
    holds: tuple[tuple[int, int], ...] = ()
    spared: tuple[SharedInstance, ...] | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Score:
    value: float
    decoys: tuple[float, ...] = ()  # the same score for a fixed bank of other sentences
    misfit: str | None = None  # set when the scorer is sure that something does not fit


class Generator(Protocol):
    def propose(self, scene: Scene, query: Query) -> Proposal:
        """Raising `ModelFailure` or `MemoryError` costs this generator its vote."""


class Corrector(Protocol):
    def correct(self, scene: Scene, query: Query, agreed: Track) -> Revision:
        """`agreed` is not empty."""


class Scorer(Protocol):
    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        """How well the chosen track fits the query. `speech` is None for a typed query."""


@dataclass(frozen=True)
class Parts:
    """A preset, built. Building is instant: each model loads when first used."""

    transcriber: Transcriber
    tracker: Tracker | GroupTracker
    matcher: Matcher
    generators: Mapping[str, Generator]  # in the order that breaks ties
    scorers: Mapping[str, Scorer]  # three; or two, and the third is the query's rank by their mean
    weights: Weights | None  # None: not fitted for these models, so a cautious rule decides
    identities: Mapping[str, str]  # by the name of each part; keys its outputs
    release: Callable[[], None]  # drops every loaded model
    visible: Callable[[Scene], list[str]] | None = None  # nouns in view, to settle a mishearing
    corrector: Corrector | None = None  # None: stage 4 goes by paths alone
