"""The two files that hold a result: result.json for reading, tracks.json for the bulk."""

from itertools import pairwise
from pathlib import PurePath
from typing import Annotated, Self

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, model_validator

from earmark.core.answer import Reasons

FORMAT = 1
MAX_SECONDS = 1e10  # some cameras stamp frames with the date

Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]
TrackNumber = NonNegativeInt  # a position in SavedTracks.tracks


class SavedVideo(BaseModel):
    source: str | None
    sha256: str | None
    width: PositiveInt
    height: PositiveInt
    frames: PositiveInt
    fps: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    start: Seconds | None
    end: Seconds | None


class Appearance(BaseModel):
    first_frame: int
    last_frame: int
    first_time: float
    last_time: float


class InstanceSummary(BaseModel):
    id: int
    on_screen: list[Appearance]


class SavedCandidate(BaseModel):
    name: str
    agreement: float | None
    failure: str | None
    track: TrackNumber


class SavedEdit(BaseModel):
    description: str
    present_before: bool
    track_before: TrackNumber
    spared: TrackNumber | None = None


class SavedQuery(BaseModel):
    id: Annotated[int, Field(ge=0, lt=10**9)]
    text: str
    present: bool
    probability: Share
    subject: str
    instances: list[InstanceSummary]  # for people; the track is what is read back
    holds: list[Appearance] = []  # for people too: when the sentence is true
    track: TrackNumber
    reasons: Reasons
    candidates: list[SavedCandidate]
    edits: list[SavedEdit]
    objects: TrackNumber | None = None
    spared: TrackNumber | None = None
    name: str | None = None


class SavedResult(BaseModel):
    format: int
    video: SavedVideo
    queries: list[SavedQuery]

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({query.id for query in self.queries}) < len(self.queries):
            raise ValueError("two queries have the same id")
        return self


class SavedInstance(BaseModel):
    masks: dict[int, str]
    confidence: dict[int, float]


class SavedTrack(BaseModel):
    instances: tuple[NonNegativeInt, ...]  # positions in SavedTracks.instances
    merged: bool


class SavedTracks(BaseModel):
    format: int
    names: tuple[str, ...]
    times: tuple[Seconds, ...]
    tracks: list[SavedTrack]
    instances: list[SavedInstance]

    @model_validator(mode="after")
    def _frames_make_sense(self) -> Self:
        if len(self.names) != len(self.times) or any(a >= b for a, b in pairwise(self.times)):
            raise ValueError("each frame needs a time, later than the one before")
        if len(set(self.names)) < len(self.names):
            raise ValueError("two frames have the same name")
        for name in self.names:  # they become file names
            if not name or len(name) > 255 or "\0" in name or PurePath(name).name != name:
                raise ValueError(f"a frame cannot be called {name[:40]!r}")
        return self
