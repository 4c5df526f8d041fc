"""Stages 2 to 4 for one query: candidates, their vote, and its correction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from earmark.core import agreement, constraints, correction, identity
from earmark.core.answer import Candidate, Reasons
from earmark.core.correction import Correction
from earmark.core.track import Instance
from earmark.errors import ModelFailure
from earmark.evidence.object_features import path_of
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Parts, Proposal, Revision
from earmark.pipeline.work import Work

CORRECTOR = "corrector"


def propose(scene: Scene, parts: Parts, name: str, work: Work) -> None:
    def checked() -> Proposal:
        proposal = parts.generators[name].propose(scene, work.query)
        try:
            for instance in (*proposal.instances, *proposal.lookalikes, *proposal.objects):
                scene.memo.hold(("checked", instance.digest), scene.track([instance]).check_masks)
        except ValueError as error:
            raise ModelFailure(str(error)) from error
        return replace(proposal, instances=tuple(i for i in proposal.instances if i.masks))

    with work.may_fail(name):
        key = name, parts.identities[name], work.query
        work.proposals[name] = scene.memo.keep(Proposal, key, checked)


def agree(scene: Scene, parts: Parts, work: Work) -> Reasons:
    if not work.proposals:
        causes = "; ".join(dict.fromkeys(work.failures.values()))
        raise ModelFailure(f"every candidate generator failed: {causes}")
    tracks = {name: scene.track(p.instances, p.merged) for name, p in work.proposals.items()}
    voters = {name: track for name, track in tracks.items() if not track.is_empty}
    with work.timing("agreement"):
        votes = dict(zip(voters, agreement.agreement(list(voters.values())), strict=True))
        chosen = list(voters)[agreement.choose(list(votes.values()))] if voters else None
    proposals = work.proposals.values()
    objects = _distinct(scene, (i for p in proposals for i in p.objects))
    return Reasons(
        candidates=tuple(
            Candidate(
                name, tracks.get(name, scene.track([])), votes.get(name), work.failures.get(name)
            )
            for name in parts.generators
        ),
        objects=scene.track(objects or _lookalikes(scene, work)),
        chosen=chosen,
        notes=tuple(dict.fromkeys(note for p in proposals for note in p.notes)),
    )


def correct(scene: Scene, parts: Parts, work: Work, vote: Reasons, wide: bool) -> Correction:
    query = work.query
    agreed = next((c.track for c in vote.candidates if c.name == vote.chosen), scene.track([]))

    path = partial(path_of, scene)

    def verdicts(instances: Sequence[Instance]) -> list[constraints.Verdict]:
        wanted = correction.wanted(query.subject)
        return constraints.judge(query.constraints, [*map(path, instances)], wanted)

    with work.timing("correction"):
        if wide and parts.corrector and not agreed.is_empty:
            key = (
                CORRECTOR,
                parts.identities[CORRECTOR],
                query,
                [i.digest for i in agreed.instances],
            )
            found = scene.memo.keep(
                Revision, key, partial(parts.corrector.correct, scene, query, agreed)
            )
            facts = dict(vars(found))
            return Correction(scene.track(facts.pop("instances")), **facts)
        lookalikes = _lookalikes(scene, work)
        corrected = correction.correct(query, agreed, lookalikes, path, wide)
        if not wide:
            return corrected
        shots = scene.scan.shots
        return correction.at_other_times(query, corrected, lookalikes, verdicts, shots, scene.fps)


def _lookalikes(scene: Scene, work: Work) -> list[Instance]:
    """Every instance of the subject; failing that, every instance that got a vote."""
    proposals = work.proposals.values()
    found = _distinct(scene, (i for p in proposals for i in p.lookalikes))
    return found or _distinct(scene, (i for p in proposals if not p.merged for i in p.instances))


def _distinct(scene: Scene, instances: Iterable[Instance]) -> list[Instance]:
    return identity.distinct({i.digest: i for i in instances}.values(), scene.size)
