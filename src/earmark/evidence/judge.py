"""A vision-language model's belief that an outlined object is what a sentence describes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from earmark.core.choice import Evidence
from earmark.core.track import Instance
from earmark.evidence.pictures import CLIP_FRAMES, clip
from earmark.evidence.subject import Subject
from earmark.models.large import replies
from earmark.models.large.chat import Chat, Part, plain
from earmark.objects.footage import spread
from earmark.objects.scene import Scene

INTRODUCTION = "These are frames of one video."
# No server was at hand to fit these on, so its log-odds are taken at their word.
UNFITTED_WEIGHTS = {"judge.belief": 1.0, "judge": 2.0}
_SUREST = 0.98
_ASKED_ABOUT = 4  # beyond the number that the sentence wants
_MOST_ASKED = 24
_MAX_TOKENS = 4  # room for "**Yes**"


def judge(subject: Subject, chat: Chat, scores: np.ndarray, wanted: int | None) -> Evidence:
    """It is asked about the likeliest objects. The others count as the worst of those."""
    asked = np.argsort(-scores)[: wanted + _ASKED_ABOUT if wanted else _MOST_ASKED]
    scene, text = subject.features.scene, subject.query.text
    beliefs = [fits(chat, scene, [subject.objects[n].instance], text) for n in asked]
    values = np.full(len(scores), min(beliefs))
    values[asked] = beliefs
    return Evidence(
        "judge", "the whole sentence", {"belief": logit(values.clip(1 - _SUREST, _SUREST))}
    )


def fits(chat: Chat, scene: Scene, instances: Sequence[Instance], text: str) -> float:
    on_screen = sorted({frame for instance in instances for frame in instance.masks})
    shown = spread(on_screen or range(scene.length), CLIP_FRAMES)
    pictures = clip(scene.frames, scene.fps, shown, instances)
    return belief(
        chat,
        [*pictures, f'{INTRODUCTION} Someone describes "{plain(text)}".'],
        "Is that what is outlined in red, in both looks and movement?",
        "Does what is outlined in red differ from that?",
    )


def belief(chat: Chat, context: Sequence[Part], question: str, opposite: str) -> float:
    reply = chat.ask([*context, f" {question} Answer yes or no."], _MAX_TOKENS, weigh=True)
    if (probability := replies.yes_probability(reply)) is not None:
        return probability
    # A bare word does not say how sure the model is. Its answer to the opposite question does.
    check = chat.ask([*context, f" {opposite} Answer yes or no."], _MAX_TOKENS)
    return (replies.says_yes(reply) + (not replies.says_yes(check))) / 2
