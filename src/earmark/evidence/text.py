"""Numbers and words written on an object, against others of their kind."""

from collections.abc import Iterator

import numpy as np

from earmark.core.choice import Evidence
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject

# A blank shirt is about as like one number as another, so writing counts as read only from a clear
# lead, in logits, and then it says much.
_CLEAR_LEAD, _TELLING = 1.0, 6
_WORDS = ("open", "stop", "sale", "police", "london", "exit", "hello", "taxi", "love", "team")


def text(subject: Subject) -> Iterator[Evidence]:
    for mark in subject.query.marks:
        yield _written(subject, mark)


def _written(subject: Subject, mark: str) -> Evidence:
    is_number = mark.isdecimal()
    pattern = f"{subject.noun} with the " + ("number {}" if is_number else 'words "{}"')
    # Numbers that differ in one digit are the hardest to tell from it.
    near = {
        mark[:at] + str(digit) + mark[at + 1 :] for at in range(len(mark)) for digit in range(10)
    }
    others = sorted(near - {mark}) if is_number else [word for word in _WORDS if word != mark]
    said, *instead = subject.texts(*map(pattern.format, [mark, *others]))

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        views = np.transpose(thing.portraits)  # it may face the camera only once
        margins = said @ views - (instead @ views).max(0)
        return {"margin": _TELLING * np.clip(margins.max() - _CLEAR_LEAD, -4, 4)}

    return Evidence(
        "text", f"number {mark}" if is_number else f'"{mark}"', subject.measure(measure)
    )
