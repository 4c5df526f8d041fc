"""What a job will do, with what each step usually costs. `earmark.pace` follows it."""

from collections.abc import Iterator, Sequence

from earmark.core.query import Query
from earmark.language.nouns import is_mover, is_person
from earmark.language.privacy import FACE, PLATE, private_kind
from earmark.pace import Step
from earmark.protocols import Samples

_READING = "reading the video", 0.03
_TABLE = ("finding objects", 1.0), ("looking back", 0.06), ("finding brief objects", 0.22)
_SPOTS = {FACE: ("finding faces", 0.5), PLATE: ("finding number plates", 1.0)}


def of_queries(queries: Sequence[Query | Samples]) -> list[Step]:
    """What is spoken has yet to be heard, and is taken to name one kind of thing."""
    typed = [query for query in queries if isinstance(query, Query)]
    kinds = dict.fromkeys(kind for query in typed for kind in _kinds(query)) or [""]
    steps = [_READING]
    for kind in kinds:
        steps += [_SPOTS[kind]] if kind in _SPOTS else _TABLE
    return [*steps, ("correction", 0.04)]


def of_tracking(first: float, last: float) -> list[Step]:
    """The prompts lie between these shares of the video."""
    return [_READING, ("tracking", 1.01 - first), ("tracking backwards", last + 0.01)]


def _kinds(query: Query) -> Iterator[str]:
    for branch in (*query.without, *query.branches):
        noun, part = branch.subject.noun, private_kind(branch)
        yield "person" if is_person(noun) or part == FACE else "car" if part else noun
        yield from [part] if part else []
        for relation in branch.relations:
            if is_mover(relation.landmark.subject.noun):
                yield from _kinds(relation.landmark)
