"""Which comes first: among look-alikes in place, size, speed or time, and among one's actions."""

from collections.abc import Iterator, Sequence

from earmark.core import ranking
from earmark.core.choice import Evidence
from earmark.core.constraints import asked
from earmark.core.motion import Path
from earmark.core.query import Action, Constraint, Kind
from earmark.evidence.actions import contrasts
from earmark.evidence.object_features import ObjectFeatures
from earmark.evidence.subject import Subject


def order(subject: Subject) -> Iterator[Evidence]:
    paths = [thing.path for thing in subject.objects]
    for constraint in subject.query.constraints:
        if constraint.kind in ranking.KINDS:
            source = _source(constraint, paths)
            standings = ranking.standings(constraint, paths)
            place = (2 * standings.place - 1) * (-1 if constraint.negated else 1)
            measures = {"place" if constraint.rank == 1 else "ranked place": place}
            yield Evidence(source, asked(constraint), measures, False, constraint.soft, standings)
    for action in subject.query.actions:
        if action.when:
            yield _timed(subject, action)


def _source(constraint: Constraint, paths: Sequence[Path]) -> str:
    """Comparisons that are about as reliable share their weights."""
    if constraint.value == "middle":
        return "middle"
    if constraint.kind == Kind.POSITION:
        return "depth" if constraint.value in ("near", "far") else "side"
    if constraint.kind == Kind.ORDER and ranking.common_way(paths) is None:
        return "depth"
    return "implied rank" if constraint.soft else "rank"


def _timed(subject: Subject, action: Action) -> Evidence:
    """ "Crouches and then jumps": the first view should show the one, and the last the other."""

    def measure(thing: ObjectFeatures) -> dict[str, float]:
        values = contrasts(subject, action, thing.settings)["centred"]
        return {"change": (values[-1] - values[0]) / (2 if action.when == "end" else -2)}

    return Evidence("sequence", measures=subject.measure(measure), negated=action.negated)
