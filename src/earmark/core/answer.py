"""What earmark returns, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from earmark.core.rle import Size
from earmark.core.track import Track


@dataclass(frozen=True)
class VideoInfo:
    """The frames that a result covers. Masks are numbered by position in `names`."""

    source: str | None  # absolute path of the file or folder; None for arrays
    size: Size
    fps: float
    names: tuple[str, ...]  # the stem of each frame's mask file
    times: tuple[float, ...]  # seconds, as the source stamps them
    start: float | None = None  # the range that was asked for, in seconds
    end: float | None = None


@dataclass(frozen=True)
class Candidate:
    """One generator's track. A generator that failed or found nothing has no vote."""

    name: str
    track: Track
    agreement: float | None = None  # None: no vote
    failure: str | None = None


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
    notes: tuple[str, ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    """A person's correction, with what it replaced so that it can be undone."""

    description: str
    match_before: Track
    present_before: bool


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

    @property
    def track(self) -> Track:
        """The masks asked for: all empty when there is no target."""
        return self.match if self.present else Track(self.match.size, self.match.length)


@dataclass(frozen=True)
class Findings:
    """Every answer about one video. `earmark.Result` adds saving and exporting."""

    video: VideoInfo
    answers: tuple[Answer, ...]
