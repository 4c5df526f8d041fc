"""Works through many videos with one set of models a worker, in this process or on Ray."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from earmark.cluster.actors import Cluster, ray_workers
from earmark.cluster.workers import (
    InThisProcess,
    MakeEngine,
    Setup,
    Worker,
    Workers,
    cause_of,
    work_all,
)

__all__ = ["Cluster", "MakeEngine", "Setup", "cause_of", "start_workers", "work_all"]


@contextmanager
def start_workers(make_worker: Callable[[], Worker], cluster: Cluster | None) -> Iterator[Workers]:
    if cluster is None:
        yield InThisProcess(make_worker())
    else:
        with ray_workers(make_worker, cluster) as workers:
            yield workers
