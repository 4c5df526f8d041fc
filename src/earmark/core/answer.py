"""What earmark returns, and why."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from earmark.core.track import Instance, Track, stretches
from earmark.core.video_info import VideoInfo
from earmark.errors import InputError

State: TypeAlias = Literal["holds", "fails", "not checked"]


@dataclass(frozen=True)
class Candidate:
    """One generator's track. A generator that failed or found nothing has no vote."""

    name: str
    track: Track
    agreement: float | None = None  # None: no vote
    failure: str | None = None


@dataclass(frozen=True)
class Check:
    """What became of one part of the sentence. Evidence that tells neither way is no check."""

    words: str
    state: State
    probability: float


@dataclass(frozen=True)
class Reasons:
    """Each stage's part in an answer. An answer to a box, point or mask has only `seconds`."""

    heard: tuple[str, ...] = ()  # readings of the speech, likeliest first; empty when typed
    understood: Mapping[str, str] = field(default_factory=dict)
    candidates: tuple[Candidate, ...] = ()
    objects: Track | None = None  # the table's objects that the candidates chose from
    chosen: str | None = None  # the candidate that agreement took
    correction: str | None = None  # what stage 4 changed, in words
    accepted: bool = False  # the safeguard: the subject matched and its constraint is met
    refuted: bool = False  # every instance confidently fails the constraint
    scores: Mapping[str, float] = field(default_factory=dict)
    features: tuple[float, ...] = ()  # the 21 presence features; empty when nothing was found
    misfits: tuple[str, ...] = ()  # what did not fit, in words
    checks: tuple[Check, ...] = ()
    holds: tuple[tuple[int, int], ...] = ()  # see `Answer.holds`
    spared: Track | None = None  # what "except" took away, where that is known
    missing: tuple[str, ...] = ()  # of "A and B", the particular things that were not found
    cuts: tuple[int, ...] = ()  # the frames that begin a shot, apart from the first
    notes: tuple[str, ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    """A person's correction, with what it replaced so that it can be undone."""

    description: str
    match_before: Track
    present_before: bool
    spared: Track | None = None  # what it took out on purpose


@dataclass(frozen=True)
class Answer:
    id: int
    text: str
    subject: str  # a class name for label formats
    present: bool
    probability: float
    match: Track  # the best match, which is kept even when it was rejected
    reasons: Reasons = Reasons()
    edits: tuple[Edit, ...] = ()
    name: str | None = None  # a person's own, which is then the class name too

    @property
    def track(self) -> Track:
        """The masks asked for: all empty when there is no target."""
        return self.match if self.present else Track(self.match.size, self.match.length)

    @property
    def is_by_hand(self) -> bool:
        """Whether a person marked or corrected it."""
        return bool(self.edits) or not self.reasons.understood

    @property
    def spared(self) -> list[Instance]:
        """What was left out on purpose, by the sentence or by a correction."""
        tracks = self.reasons.spared, *(edit.spared for edit in self.edits)
        wanted = {instance.digest for instance in self.track.instances}
        return [i for track in tracks if track for i in track.instances if i.digest not in wanted]

    @property
    def on_screen(self) -> list[tuple[int, int]]:
        """The first and last frame of each stretch that shows any of its objects."""
        return stretches(frame for instance in self.track.instances for frame in instance.masks)

    @property
    def holds(self) -> list[tuple[int, int]]:
        """The same for the stretches in which the sentence is true: while the dog jumps."""
        is_timed = self.present and self.reasons.holds and not self.edits
        return list(self.reasons.holds) if is_timed else self.on_screen


@dataclass(frozen=True)
class Findings:
    """Every answer about one video. `earmark.Result` adds saving and exporting."""

    video: VideoInfo
    answers: tuple[Answer, ...]

    def only(self, queries: Iterable[int] | None) -> "Findings":
        """The answers with these ids; with none given, all."""
        wanted, known = set(queries or ()), sorted(answer.id for answer in self.answers)
        if unknown := sorted(wanted.difference(known)):
            raise InputError(f"there is no query {unknown[0]}; the result has {known}")
        return Findings(self.video, tuple(a for a in self.answers if a.id in wanted or not wanted))
