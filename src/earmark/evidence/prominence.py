"""People mostly mean what is large, central and long in view."""

from collections.abc import Iterator

import numpy as np

from earmark.core.choice import PROMINENCE, Evidence
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject

_LARGE = 0.05  # of the frame; below it, size says more than above


def prominence(subject: Subject) -> Iterator[Evidence]:
    scene, constraints = subject.features.scene, subject.query.constraints
    said = {constraint.value for constraint in constraints}
    may_be_small = bool(said & {"small", "short", "far", "back"})
    is_placed = may_be_small or bool(said & {"left", "right", "top", "bottom"})
    # A video also shows for how long a thing is there and what it does, so size says less.
    kind = "picture" if scene.length == 1 else "video"

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        size, path = np.log(thing.share_of_frame / _LARGE) * (not may_be_small), thing.path
        off_centre = np.linalg.norm(path.centre.mean(0) - (0.5, path.height / 2))
        return {
            f"size in a {kind}": min(size, 0),
            f"bulk in a {kind}": max(size, 0),
            "time": np.log(len(thing.instance.masks) / scene.length),
            "centre": 0 if is_placed else -4 * off_centre,
        }

    yield Evidence(PROMINENCE, measures=subject.measure(measure))
