"""The two presence scores of the large presets. Each is a model's probability of answering yes."""

from dataclasses import dataclass
from functools import partial

from earmark.core.query import Query
from earmark.core.track import Track
from earmark.evidence import judge
from earmark.evidence.pictures import CLIP_FRAMES, clip, film
from earmark.models.large.chat import Chat, Sound, plain
from earmark.objects.footage import spread
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Score
from earmark.protocols import Samples

SURE_MISFIT = 0.1
# Few, since each costs a pass through the model.
DECOYS = ("the camel walking to the left", "two helicopters taking off", "the child on a swing")


@dataclass(frozen=True)
class VisualScorer:
    """Whether the chosen track, outlined on the frames, is what the sentence describes."""

    chat: Chat
    with_decoys: bool

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        fits = partial(judge.fits, self.chat, scene, track.instances)
        decoys = DECOYS if self.with_decoys else ()
        misfit = "the best match does not look or move as described"
        return _score(fits(query.text), [fits(decoy) for decoy in decoys], misfit)


@dataclass(frozen=True)
class DirectScorer:
    """Whether the clip shows the target at all, with no track to go by.

    A model that `hears` gets the recording, so a wrong transcript cannot mislead it. It reads the
    sentence when the query was typed.
    """

    chat: Chat
    with_decoys: bool
    hears: bool
    needs_track = False

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        shown = spread(range(scene.length), CLIP_FRAMES)
        pictures = (
            [film(scene.frames, scene.fps)] if self.hears else clip(scene.frames, scene.fps, shown)
        )

        def shows(said: str | Sound) -> float:
            description = said if isinstance(said, Sound) else f'"{plain(said)}".'
            return judge.belief(
                self.chat,
                [*pictures, f"{judge.INTRODUCTION} Someone describes this:", description],
                "Does the video show what they describe?",
                "Is what they describe absent from the video?",
            )

        said = Sound(speech) if self.hears and speech is not None else query.text
        decoys = DECOYS if self.with_decoys else ()
        misfit = "nothing in the clip fits the description"
        return _score(shows(said), [shows(decoy) for decoy in decoys], misfit)


def _score(value: float, decoys: list[float], misfit: str) -> Score:
    return Score(value, tuple(decoys), misfit if value < SURE_MISFIT else None)
