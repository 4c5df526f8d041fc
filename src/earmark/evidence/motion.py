"""What each object's own path shows, against the scenery: direction, rest, turns and jumps."""

from collections.abc import Iterator

import numpy as np

from earmark.core import events, ranking
from earmark.core.choice import UNREAD, Evidence, of_fit
from earmark.core.constraints import asked
from earmark.evidence.subject import Subject


def motion(subject: Subject) -> Iterator[Evidence]:
    is_picture = subject.features.scene.length == 1
    for constraint in subject.query.constraints:
        if constraint.kind in ranking.KINDS:
            continue
        if not is_picture:
            fits = np.array([events.fit(constraint, thing.path) for thing in subject.objects])
            source = "implied motion" if constraint.soft else "motion"
            yield Evidence(source, asked(constraint), of_fit(fits), implied=constraint.soft)
        elif not constraint.soft:
            yield Evidence(UNREAD, asked(constraint))
