"""One query on its way through the stages."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from earmark.core.query import Query
from earmark.errors import ModelFailure
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Proposal, Score
from earmark.protocols import Event, Samples


@dataclass
class Work:
    query: Query
    speech: Samples | None = None
    heard: tuple[str, ...] = ()
    proposals: dict[str, Proposal] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - began

    @contextmanager
    def may_fail(self, name: str) -> Iterator[None]:
        """A failure is noted and never stored, so the next run tries again."""
        with self.timing(name):
            try:
                yield
            except (ModelFailure, MemoryError) as error:
                self.failures[name] = str(error) or "ran out of memory"


def each(scene: Scene, works: Sequence[Work], stage: str) -> Iterator[Work]:
    for done, work in enumerate(works):
        scene.progress(Event(stage, done, len(works)))
        yield work
