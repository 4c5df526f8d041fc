"""What `run` and `label` share: jobs, and a worker that does one after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

from earmark.api import Earmark
from earmark.errors import Cancelled, EarmarkError, SetupError
from earmark.protocols import Event, Progress

MakeEngine: TypeAlias = Callable[..., Earmark]  # takes `store=`; must pickle, to reach a worker


@dataclass(frozen=True)
class Setup:
    """What a run needs to know about the workers' engine."""

    identity: str
    scored_by: str
    stages: tuple[str, ...]  # to finish for all videos in turn; empty when the models fit together

    @classmethod
    def of(cls, engine: Earmark) -> Self:
        stages = engine.stages if engine.settings.staged else ()
        return cls(engine.identity, engine.settings.scored_by, stages)


class Job(Protocol):
    """One video's work."""

    @property
    def name(self) -> str: ...

    @property
    def cost(self) -> int:
        """Only its order among the others matters. It is 0 once nothing is left to try."""

    def failed(self, cause: str) -> Self: ...


class Worker(Protocol):
    def setup(self) -> Setup: ...

    def work(self, job: Any, stage: str | None) -> Any:
        """Store one stage's outputs or, with no stage, finish. Failures are noted in the job."""


class Workers(Protocol):
    def setup(self) -> Setup: ...

    def work_through(self, jobs: Sequence[Any], stage: str | None) -> Iterator[Any]:
        """Yield each job as it ends."""


@dataclass(frozen=True)
class InThisProcess:
    worker: Worker

    def setup(self) -> Setup:
        return self.worker.setup()

    def work_through(self, jobs: Sequence[Any], stage: str | None) -> Iterator[Any]:
        return (self.worker.work(job, stage) for job in jobs)


def work_all(workers: Workers, jobs: Sequence[Any], progress: Progress) -> Iterator[Any]:
    """Take all the jobs through each stage, and yield a job whenever a stage of it ends."""
    for stage in (*workers.setup().stages, None):
        name, total, ended = stage or "answering", len(jobs), []
        progress(Event(name, 0, total))
        for job in workers.work_through(jobs, stage):
            yield job
            ended.append(job)
            progress(Event(f"{name}: {len(ended)} of {total} videos", len(ended), total))
        jobs = [job for job in ended if job.cost]


def cause_of(error: Exception) -> str:
    """One odd clip must not end a run of many hours, unless no other would fare better."""
    if isinstance(error, SetupError | Cancelled):
        raise error
    if isinstance(error, EarmarkError):
        return str(error)
    return " ".join([f"{type(error).__name__}:", *str(error).split()])
