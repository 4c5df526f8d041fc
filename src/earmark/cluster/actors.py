"""Spreads a run's videos over Ray actors, each of which loads the models once."""

import logging
import math
import os
import socket
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self
from unittest.mock import patch
from urllib.parse import urlsplit

from earmark.cluster.workers import Job, Setup, Worker
from earmark.errors import EarmarkError, InputError, SetupError

ATTEMPTS = 3  # a video that kills this many workers is reported as failed

# Ray reads these when it is first imported, and its processes inherit them.
_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` would upload the working folder
    # Despite its name this works on Linux too. A node started here then binds to loopback, and
    # Ray does not find its own address by aiming a socket at a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@dataclass(frozen=True)
class Cluster:
    address: str | None = None  # None starts Ray on this machine
    workers: int | None = None  # None: as many as the GPUs allow, or else one for each node
    gpus: float | None = 0  # for each worker; None: an even share of any that the nodes have

    @classmethod
    def asked(
        cls, address: str | None, workers: int | None, gpus: float | None, device: str
    ) -> Self | None:
        """None where the options ask for no workers."""
        if gpus is None and device != "auto":
            gpus = float(device.startswith("cuda"))
        return cls(address, workers, gpus) if address or workers else None


@contextmanager
def ray_workers(make_worker: Callable[[], Worker], cluster: Cluster) -> Iterator["RayWorkers"]:
    with private_ray() as ray:
        try:
            if cluster.address is None:
                _start_here(cluster.workers or 1)
            else:
                _join(cluster.address)
            yield RayWorkers(make_worker, cluster)
        finally:
            ray.shutdown()


@contextmanager
def private_ray() -> Iterator[ModuleType]:
    """Ray, set so that a node started in this block reaches nothing outside the machine."""
    with patch.dict(os.environ, _PRIVATE):
        try:
            import ray
            from ray._private import node, ray_constants
        except ImportError:
            raise SetupError(
                "--workers and --ray need the extra earmark[ray]: pip install '.[ray]' in a clone"
            ) from None
        # Even with the dashboard and usage reports off, Ray starts an "API server" that asks
        # three clouds' metadata servers where it is. No option stops it, and nothing here needs it.
        with (
            patch.object(node.Node, "start_api_server"),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # if imported earlier
        ):
            yield ray


def _start_here(workers: int) -> None:
    import ray

    ray.init(
        "local",
        num_cpus=max(ray._private.utils.get_num_cpus(), workers),
        resources={"TPU": 0},  # on finding one, Ray would ask a metadata server about it
        object_store_memory=128 << 20,  # only names travel through it
        include_dashboard=False,
        logging_level=logging.ERROR,
    )


def _join(address: str) -> None:
    import ray

    try:
        if address != "auto":  # Ray itself would go on trying a wrong address for many minutes
            head = urlsplit(f"//{address}")
            if not head.hostname or not head.port:
                raise ValueError("give HOST:PORT, or auto")
            socket.create_connection((head.hostname, head.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"cannot join the Ray cluster at {address}: {cause}") from None


class _Actor:
    """Builds its worker on first use, so that an error arrives as itself and not as a death."""

    def __init__(self, make_worker: Callable[[], Worker]) -> None:
        self._make_worker = make_worker

    def start(self) -> Setup:
        self._worker = self._make_worker()
        return self._worker.setup()

    def work(self, job: Job, stage: str | None) -> Job:
        return self._worker.work(job, stage)


class RayWorkers:
    """An actor gets a job only once it has started, so none waits on a node that is gone."""

    def __init__(self, make_worker: Callable[[], Worker], cluster: Cluster) -> None:
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        count, cpus, gpus = share_out(nodes, cluster)
        self._make_worker = make_worker
        self._actor_class = ray.remote(_Actor).options(
            num_cpus=cpus, num_gpus=gpus, scheduling_strategy="SPREAD"
        )
        self._setup: Setup | None = None
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, Job | None]] = {}  # by pending result; no job: starting
        self._false_starts_left = ATTEMPTS * count
        for _ in range(count):
            self._start_actor()

    def setup(self) -> Setup:
        while self._setup is None:
            self._wait()
        return self._setup

    def work_through(self, jobs: Sequence[Job], stage: str | None) -> Iterator[Job]:
        # Longest first, so that the run does not end with one worker on a long video.
        queue = deque(sorted(jobs, key=lambda job: -job.cost))
        deaths: Counter[str] = Counter()
        while queue or any(job for _, job in self._busy.values()):
            while queue and self._idle:
                actor, next_job = self._idle.pop(), queue.popleft()
                self._busy[actor.work.remote(next_job, stage)] = actor, next_job
            job, died = self._wait()
            if job is None:
                continue
            deaths[job.name] += died
            if not died:
                yield job
            elif deaths[job.name] < ATTEMPTS:
                queue.append(job)
            else:
                cause = f"{ATTEMPTS} workers died on this video; they may be out of memory"
                yield job.failed(cause)

    def _start_actor(self) -> None:
        actor = self._actor_class.remote(self._make_worker)
        self._busy[actor.start.remote()] = actor, None

    def _wait(self) -> tuple[Job | None, bool]:
        """The job of the next actor to reply, if it had one, and whether that actor died."""
        import ray

        (ready,), _ = ray.wait(list(self._busy))
        actor, job = self._busy.pop(ready)
        try:
            reply = ray.get(ready)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            ray.kill(actor)  # one that is merely out of reach must not go on writing
            self._false_starts_left -= job is None
            if not self._false_starts_left:
                cause = str(error).strip().rpartition("\n")[2]
                raise EarmarkError(f"Ray's workers keep dying as they start: {cause}") from None
            self._start_actor()
            return job, True
        self._idle.append(actor)
        if job is not None:
            return reply, False
        if self._setup not in (None, reply):
            raise SetupError("the nodes differ in their models or their version of earmark")
        self._setup = reply
        return None, False


def share_out(nodes: Sequence[dict[str, float]], cluster: Cluster) -> tuple[int, int, float]:
    """How many workers to start, and the CPUs and GPUs for each. The CPUs bound its threads."""
    there, gpus = sum(node.get("GPU", 0) for node in nodes), cluster.gpus
    if gpus is None:  # Ray gives no share of two cards, so each card has a whole number of workers
        gpus = there and math.floor(1000 / math.ceil((cluster.workers or there) / there)) / 1000
    nodes = [n for n in nodes if n.get("CPU", 0) >= 1 and n.get("GPU", 0) >= gpus]
    if not nodes:
        wanted = f"{gpus:g} GPU" if gpus else "a CPU"
        raise SetupError(f"no Ray node has {wanted} for a worker; see --gpus-per-worker")
    room = [int(node["GPU"] / gpus if gpus else node["CPU"]) for node in nodes]
    count = cluster.workers or (sum(room) if gpus else len(nodes))
    if count > sum(room):
        kind = "GPUs" if gpus else "CPUs"
        raise SetupError(f"there are {kind} for {sum(room)} workers, not {count}")
    shares = room if gpus else [math.ceil(count / len(nodes))] * len(nodes)
    cpus = min(node["CPU"] // share for node, share in zip(nodes, shares, strict=True))
    return count, max(1, int(cpus)), gpus
