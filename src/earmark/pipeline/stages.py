"""The method's five stages. Each runs for every query before the next, so models load once."""

from collections.abc import Sequence

from earmark.config import Settings
from earmark.core.query import Query
from earmark.objects.scene import Scene
from earmark.pipeline.candidates import agree, correct, propose
from earmark.pipeline.decision import Ruling, decide_all, score
from earmark.pipeline.hearing import HEARING, transcribe
from earmark.pipeline.roles import Parts
from earmark.pipeline.work import each
from earmark.protocols import Samples


def answer_scene(
    scene: Scene,
    queries: Sequence[Query | Samples],
    parts: Parts,
    settings: Settings,
    until: str | None = None,
) -> list[Ruling]:
    """With `until`, stop once that transcriber's, generator's or scorer's outputs are stored."""
    # 1. Speech becomes text, once.
    works = transcribe(scene, queries, parts)
    if until == HEARING:
        return []

    # 2. Each generator proposes a whole track.
    for name in parts.generators:
        for work in each(scene, works, f"candidate: {name}"):
            propose(scene, parts, name, work)
        if name == until:
            return []

    # 3. The track that the others agree with most is taken.
    votes = [agree(scene, parts, work) for work in works]

    # 4. It is corrected for direction, count and, where that can be judged, all else.
    corrections = [
        correct(scene, parts, work, vote, wide=settings.correction == "wide")
        for work, vote in zip(each(scene, works, "correction"), votes, strict=True)
    ]

    # 5. Three scores decide whether the target is there at all.
    for name in parts.scorers:
        for work, correction in zip(each(scene, works, f"score: {name}"), corrections, strict=True):
            score(scene, parts, name, work, correction.track, settings.peers)
        if name == until:
            return []
    return decide_all(works, votes, corrections, parts, settings)
