"""Stages 2 to 5 on one scene, in order. Each runs for every query before the next begins."""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from earmark.config import Settings
from earmark.core import agreement
from earmark.core.answer import Candidate, Reasons
from earmark.core.correction import Correction, correct
from earmark.core.query import Query
from earmark.core.track import Instance, Track
from earmark.errors import ModelFailure
from earmark.pipeline.decision import decide, with_peers
from earmark.pipeline.roles import Generator, Parts, Proposal, Score
from earmark.pipeline.scene import Scene
from earmark.protocols import Event, Samples


@dataclass(frozen=True)
class Request:
    """A query after stage 1, with the time that it has taken so far."""

    query: Query
    speech: Samples | None = None
    heard: tuple[str, ...] = ()
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - began


@dataclass(frozen=True)
class Finding:
    """One query's answer within one scene."""

    match: Track
    lookalikes: tuple[Instance, ...]
    present: bool
    probability: float
    reasons: Reasons


@dataclass
class _Work:
    request: Request
    proposals: dict[str, Proposal] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


def answer_scene(
    scene: Scene,
    requests: Sequence[Request],
    parts: Parts,
    settings: Settings,
    until: str | None = None,
) -> list[Finding]:
    """With `until`, stop once that generator's or scorer's outputs are stored."""
    works = [_Work(request) for request in requests]
    for name, generator in parts.generators.items():
        for work in _each(scene, works, f"candidate: {name}"):
            query = work.request.query
            with _may_fail(work, name):
                propose = partial(_propose, generator, scene, query)
                key = (name, parts.identities[name], query)
                work.proposals[name] = scene.memo.keep(Proposal, key, propose)
        if name == until:
            return []

    selections = [_select(scene, work, list(parts.generators), settings) for work in works]
    for name in parts.scorers:
        for work, (_, _, correction) in zip(
            _each(scene, works, f"score: {name}"), selections, strict=True
        ):
            if not correction.track.is_empty:
                with _may_fail(work, name):
                    work.scores[name] = _score(scene, parts, name, work.request, correction.track)
        if name == until:
            return []

    scored = with_peers([work.scores for work in works], len(parts.scorers), settings.peers)
    findings = []
    for work, scores, (reasons, lookalikes, correction) in zip(
        works, scored, selections, strict=True
    ):
        notes = tuple(
            f"the {n} score failed: {why}" for n, why in work.failures.items() if n in parts.scorers
        )
        reasons = replace(reasons, notes=notes)
        decision = decide(correction, scores, parts.weights, reasons)
        findings.append(Finding(correction.track, lookalikes, *decision))
    return findings


def _each(scene: Scene, works: Sequence[_Work], stage: str) -> Iterator[_Work]:
    for done, work in enumerate(works):
        scene.progress(Event(stage, done, len(works)))
        yield work


@contextmanager
def _may_fail(work: _Work, name: str) -> Iterator[None]:
    """A failure is noted and never stored, so the next run tries again."""
    with work.request.timing(name):
        try:
            yield
        except (ModelFailure, MemoryError) as error:
            work.failures[name] = str(error) or "ran out of memory"


def _propose(generator: Generator, scene: Scene, query: Query) -> Proposal:
    proposal = generator.propose(scene, query)
    try:
        scene.track([*proposal.instances, *proposal.lookalikes]).check_masks()
    except ValueError as error:
        raise ModelFailure(str(error)) from error
    return replace(proposal, instances=tuple(i for i in proposal.instances if i.masks))


def _score(scene: Scene, parts: Parts, name: str, request: Request, track: Track) -> Score:
    query, speech = request.query, request.speech

    def measure() -> Score:
        score = parts.scorers[name].score(scene, query, track, speech)
        if not all(map(math.isfinite, (score.value, *score.decoys))):
            raise ModelFailure("it is not a number")
        return score

    sound = None if speech is None else hashlib.sha256(speech.tobytes()).hexdigest()
    key = (name, parts.identities[name], query, sound, *(i.digest for i in track.instances))
    return scene.memo.keep(Score, key, measure)


def _select(
    scene: Scene, work: _Work, names: Sequence[str], settings: Settings
) -> tuple[Reasons, tuple[Instance, ...], Correction]:
    """Stages 3 and 4."""
    tracks = {name: scene.track(p.instances, p.merged) for name, p in work.proposals.items()}
    voters = {name: track for name, track in tracks.items() if not track.is_empty}
    if not work.proposals:
        causes = "; ".join(dict.fromkeys(work.failures.values()))
        raise ModelFailure(f"every candidate generator failed: {causes}")
    with work.request.timing("agreement"):
        votes = dict(zip(voters, agreement.agreement(list(voters.values())), strict=True))
        chosen = list(voters)[agreement.choose(list(votes.values()))] if voters else None
    nothing = scene.track([])
    candidates = tuple(
        Candidate(name, tracks.get(name, nothing), votes.get(name), work.failures.get(name))
        for name in names
    )
    with work.request.timing("correction"):
        lookalikes = _lookalikes(scene, work.proposals)
        correction = correct(
            work.request.query,
            voters[chosen] if chosen else nothing,
            lookalikes,
            scene.path,
            wide=settings.correction == "wide",
            everyone=not scene.span.alone,
        )
    return (
        Reasons(candidates=candidates, chosen=chosen, correction=correction.change),
        lookalikes,
        correction,
    )


def _lookalikes(scene: Scene, proposals: Mapping[str, Proposal]) -> tuple[Instance, ...]:
    """Every instance of the subject; failing that, every instance that got a vote."""
    listed = [i for proposal in proposals.values() for i in proposal.lookalikes]
    distinct: list[Instance] = []
    for instance in listed or [i for p in proposals.values() if not p.merged for i in p.instances]:
        if instance.masks and not any(instance.coincides(other, scene.size) for other in distinct):
            distinct.append(instance)
    return tuple(distinct)
