"""Stages 2 to 5 on a whole video, in order. Each runs for every query before the next begins."""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from earmark.config import Settings
from earmark.core import agreement, identity
from earmark.core.answer import Candidate, Reasons
from earmark.core.correction import Correction, at_other_times, correct
from earmark.core.query import Query
from earmark.core.track import Instance, Track
from earmark.errors import ModelFailure
from earmark.evidence.motion import path_of
from earmark.objects.scene import Scene
from earmark.pipeline.decision import decide, with_peers
from earmark.pipeline.roles import Generator, Parts, Proposal, Score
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
class Ruling:
    """One query's answer, at the scene's size."""

    match: Track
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
) -> list[Ruling]:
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
        for work, (_, correction) in zip(
            _each(scene, works, f"score: {name}"), selections, strict=True
        ):
            if not correction.track.is_empty:
                with _may_fail(work, name):
                    work.scores[name] = _score(scene, parts, name, work.request, correction.track)
        if name == until:
            return []

    scored = with_peers([work.scores for work in works], len(parts.scorers), settings.peers)
    rulings = []
    for work, scores, (reasons, correction) in zip(works, scored, selections, strict=True):
        notes = tuple(
            f"the {n} score failed: {why}" for n, why in work.failures.items() if n in parts.scorers
        )
        reasons = replace(reasons, notes=reasons.notes + notes)
        decision = decide(correction, scores, parts.weights, reasons)
        rulings.append(Ruling(correction.track, *decision))
    return rulings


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
        for instance in (*proposal.instances, *proposal.lookalikes, *proposal.objects):
            scene.memo.hold(("checked", instance.digest), scene.track([instance]).check_masks)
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
) -> tuple[Reasons, Correction]:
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
    query, proposals = work.request.query, work.proposals.values()
    wide, path = settings.correction == "wide", partial(path_of, scene)
    with work.request.timing("correction"):
        # Every instance of the subject; failing that, every instance that got a vote.
        voted = _distinct(scene, (i for p in proposals if not p.merged for i in p.instances))
        lookalikes = _distinct(scene, (i for p in proposals for i in p.lookalikes)) or voted
        correction = correct(query, voters[chosen] if chosen else nothing, lookalikes, path, wide)
        if wide:
            shots = scene.scan.shots
            correction = at_other_times(query, correction, lookalikes, path, shots, scene.fps)
    objects = _distinct(scene, (i for p in proposals for i in p.objects)) or lookalikes
    reasons = Reasons(
        candidates=candidates,
        objects=scene.track(objects),
        chosen=chosen,
        correction=correction.change,
        notes=tuple(dict.fromkeys(note for p in proposals for note in p.notes)),
    )
    return reasons, correction


def _distinct(scene: Scene, instances: Iterable[Instance]) -> list[Instance]:
    return identity.distinct({i.digest: i for i in instances}.values(), scene.size)
