"""The two presence scores of the large presets. Each is a model's probability of answering yes."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.core.query import Query
from earmark.core.track import Track
from earmark.models.large import replies
from earmark.models.large.chat import Chat, Part, Sound, plain
from earmark.objects.scene import Scene
from earmark.pipeline.large.pictures import clip, spread
from earmark.pipeline.roles import Score
from earmark.protocols import Samples

SURE_MISFIT = 0.1
# Few, since each costs a pass through the model.
DECOYS = ("the camel walking to the left", "two helicopters taking off", "the child on a swing")
_INTRODUCTION = "These are frames of one video."
_YES_OR_NO = "Answer yes or no."
_MAX_TOKENS = 4  # room for "**Yes**"


@dataclass(frozen=True)
class VisualScorer:
    """Whether the chosen track, outlined on the frames, is what the sentence describes."""

    chat: Chat
    with_decoys: bool

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        on_screen = sorted({frame for instance in track.instances for frame in instance.masks})
        shown = spread(on_screen or range(scene.length))
        pictures = clip(scene.frames, scene.fps, shown, track.instances)

        def fits(text: str) -> float:
            return _belief(
                self.chat,
                [*pictures, f'{_INTRODUCTION} Someone describes "{plain(text)}".'],
                "Is that what is outlined in red, in both looks and movement?",
                "Does what is outlined in red differ from that?",
            )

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

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        pictures = clip(scene.frames, scene.fps, spread(range(scene.length)))

        def shows(said: str | Sound) -> float:
            description = said if isinstance(said, Sound) else f'"{plain(said)}".'
            return _belief(
                self.chat,
                [*pictures, f"{_INTRODUCTION} Someone describes this:", description],
                "Does the video show what they describe?",
                "Is what they describe absent from the video?",
            )

        said = Sound(speech) if self.hears and speech is not None else query.text
        decoys = DECOYS if self.with_decoys else ()
        misfit = "nothing in the clip fits the description"
        return _score(shows(said), [shows(decoy) for decoy in decoys], misfit)


def _belief(chat: Chat, context: Sequence[Part], question: str, opposite: str) -> float:
    reply = chat.ask([*context, f" {question} {_YES_OR_NO}"], _MAX_TOKENS, weigh=True)
    if (probability := replies.yes_probability(reply)) is not None:
        return probability
    # A bare word does not say how sure the model is. Its answer to the opposite question does.
    check = chat.ask([*context, f" {opposite} {_YES_OR_NO}"], _MAX_TOKENS)
    return (replies.says_yes(reply) + (not replies.says_yes(check))) / 2


def _score(value: float, decoys: list[float], misfit: str) -> Score:
    return Score(value, tuple(decoys), misfit if value < SURE_MISFIT else None)
