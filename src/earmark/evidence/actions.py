"""Actions and poses, by contrast with the other things that the subject could be doing."""

from collections.abc import Iterator

import numpy as np

from earmark.core.choice import Evidence
from earmark.core.query import Action
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject
from earmark.language.description import in_words
from earmark.language.lexicon import vocabulary

_ALTERNATIVES = (
    *("standing", "walking", "running", "sitting", "lying down", "jumping", "eating"),
    *("swimming", "flying", "playing", "climbing", "riding", "looking around"),
)
# A picture can rule these out. It cannot rule out "enjoying", "attacking" or "being fed".
_PLAIN_TO_SEE = vocabulary("""
    standing sitting lying laying sleeping kneeling crouching squatting leaning hanging walking
    running jumping climbing crawling swimming diving flying falling rolling riding surfing skiing
    skating dancing eating drinking grazing
""")
_NEARLY = 1.5  # in logits: a moment this near to the clearest one shows the action too


def actions(subject: Subject) -> Iterator[Evidence]:
    for action in subject.query.actions:
        yield _evidence(subject, action)


def contrasts(subject: Subject, action: Action, views: np.ndarray) -> dict[str, np.ndarray]:
    """For each view, by how much the action beats the best alternative, and the average one."""
    noun = subject.noun
    bank = subject.bank(*(f"{noun} {other}" for other in _ALTERNATIVES))
    is_other = [other.split()[0] != action.verb.split()[0] for other in _ALTERNATIVES]
    phrase, verb = subject.texts(f"{noun} {action.words}", f"{noun} {action.verb}") @ views.T
    others = bank[is_other] @ views.T
    return {
        "margin": phrase - others.max(0),
        "centred": phrase - others.mean(0),
        "verb margin": verb - others.max(0),
        "verb centred": verb - others.mean(0),
    }


def shown_on(
    subject: Subject, action: Action, thing: ObjectFeatures
) -> tuple[list[int], np.ndarray]:
    """Two frames a second, and whether each shows the action about as well as any does."""
    masks = thing.instance.masks
    frames = [frame for frame in subject.features.scene.spaced(2) if frame in masks] or [min(masks)]
    views = np.stack([subject.features.portrait(f, masks[f], alone=False) for f in frames])
    values = contrasts(subject, action, views)["centred"] * (-1 if action.negated else 1)
    return frames, values >= np.quantile(values, 0.9) - _NEARLY


def _evidence(subject: Subject, action: Action) -> Evidence:
    def measure(thing: ObjectFeatures) -> dict[str, float]:
        found = contrasts(subject, action, thing.settings)
        # An action may be brief, so the best view counts beside the average.
        return {name: (v.mean() + v.max()).clip(-20, 12) / 4 for name, v in found.items()}

    measures, is_plain = subject.measure(measure), action.verb.split()[0] in _PLAIN_TO_SEE
    return Evidence("action", in_words(action), measures, action.negated, one_sided=not is_plain)
