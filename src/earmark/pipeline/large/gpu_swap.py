"""Lets models that do not fit on one GPU together take turns on it."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from earmark.core.query import Query
from earmark.core.track import Track
from earmark.errors import ModelFailure
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Proposal, Score
from earmark.protocols import Samples


@dataclass(frozen=True)
class GpuSwap:
    """A generator or scorer that first frees the models of the other stages.

    It remembers its failures. They are not stored, so each later stage would otherwise ask again
    and swap tens of gigabytes of weights to do it.
    """

    part: Any
    make_room: Callable[[], None]
    failures: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def needs_track(self) -> bool:
        return getattr(self.part, "needs_track", True)

    def propose(self, scene: Scene, query: Query) -> Proposal:
        return self._run(self.part.propose, scene, query)

    def score(self, scene: Scene, query: Query, track: Track, speech: Samples | None) -> Score:
        return self._run(self.part.score, scene, query, track, speech)

    def _run(self, task: Callable[..., Any], scene: Scene, query: Query, *more: Any) -> Any:
        # Every stage builds its own Scene, but those of one span share what is stored.
        key = scene.memo.keep(str, ("tag",), lambda: uuid.uuid4().hex), query.text
        if key not in self.failures:
            self.make_room()
            try:
                return task(scene, query, *more)
            except ModelFailure as error:
                self.failures[key] = str(error)
        raise ModelFailure(self.failures[key])
