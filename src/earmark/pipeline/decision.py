"""Stage 5: scores each query's track, sets the scores beside their peers, and decides."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from earmark.config import Settings
from earmark.core import presence
from earmark.core.answer import Reasons
from earmark.core.correction import Correction
from earmark.core.presence import Weights
from earmark.core.track import Track
from earmark.errors import ModelFailure
from earmark.objects.scene import Scene
from earmark.pipeline.roles import Parts, Score
from earmark.pipeline.work import Work

UNFITTED = (
    "these models have no fitted presence weights, so a match is kept unless two scores are sure "
    "that it does not fit; fit weights with `earmark calibrate`"
)


@dataclass(frozen=True)
class Ruling:
    """One query's answer, at the scene's size."""

    work: Work
    match: Track
    present: bool
    probability: float
    reasons: Reasons


def score(scene: Scene, parts: Parts, name: str, work: Work, track: Track, peers: str) -> None:
    query, speech, scorer = work.query, work.speech, parts.scorers[name]

    def measure() -> Score:
        found = scorer.score(scene, query, track, speech)
        if not all(map(math.isfinite, (found.value, *found.decoys))):
            raise ModelFailure("it is not a number")
        return found

    # Where the video's queries are each other's peers, one with no track is scored where it can be.
    if not track.is_empty or (peers == "video" and not getattr(scorer, "needs_track", True)):
        sound = None if speech is None else hashlib.sha256(speech.tobytes()).hexdigest()
        key = name, parts.identities[name], query, sound, *(i.digest for i in track.instances)
        with work.may_fail(name):
            work.scores[name] = scene.memo.keep(Score, key, measure)


def decide_all(
    works: Sequence[Work],
    votes: Sequence[Reasons],
    corrections: Sequence[Correction],
    parts: Parts,
    settings: Settings,
) -> list[Ruling]:
    scored = with_peers([work.scores for work in works], [*parts.scorers], settings.peers)
    rulings = []
    for work, scores, vote, correction in zip(works, scored, votes, corrections, strict=True):
        failed = {name: why for name, why in work.failures.items() if name in parts.scorers}
        spared = correction.spared
        reasons = replace(
            vote,
            heard=work.heard,
            correction=correction.change,
            checks=correction.checks,
            holds=correction.holds,
            spared=None if spared is None else replace(correction.track, instances=spared),
            missing=correction.missing,
            notes=(
                *vote.notes,
                *(f"the {name} score failed: {why}" for name, why in failed.items()),
            ),
        )
        decision = decide(correction, scores, parts.weights, reasons, settings.correction == "wide")
        rulings.append(Ruling(work, correction.track, *decision))
    return rulings


def with_peers(
    scores: Sequence[Mapping[str, Score]], names: Sequence[str], peers: str
) -> list[Mapping[str, Score]]:
    """Each query's scores, with a rank where there are two, and with the peers asked for.

    A query that lacks a score gets no features, but is a peer of the others, at the least value.
    """
    least = {n: Score(min([0, *(found[n].value for found in scores if n in found)])) for n in names}

    def against_video(
        found: Mapping[str, Score], group: Sequence[Mapping[str, Score]]
    ) -> dict[str, Score]:
        others = [other for other in group if other is not found]
        return {n: replace(s, decoys=tuple(o[n].value for o in others)) for n, s in found.items()}

    def compared(group: list[Mapping[str, Score]]) -> list[Mapping[str, Score]]:
        return [against_video(found, group) for found in group] if peers == "video" else group

    ready = compared([{**least, **found} for found in scores])
    if len(names) == 2:
        ready = compared([{**found, "rank": _rank(found)} for found in ready])
    pairs = zip(scores, ready, strict=True)
    return [done if len(found) == len(names) else found for found, done in pairs]


def decide(
    correction: Correction,
    scores: Mapping[str, Score],
    weights: Weights | None,
    reasons: Reasons,
    may_veto: bool = True,
) -> tuple[bool, float, Reasons]:
    """Whether the target is there, the probability of that, and the reasons filled in."""
    if correction.track.is_empty:
        return False, 0.0, replace(reasons, misfits=("nothing like it was found",))
    misfits = [score.misfit for score in scores.values() if score.misfit]
    refuted = correction.refutation is not None
    accepted = correction.met and not (misfits and may_veto)
    features: tuple[float, ...] = ()
    if len(scores) == 3:
        values = [score.value for score in scores.values()]
        features = presence.features(values, [(s.value, *s.decoys) for s in scores.values()])

    notes = reasons.notes
    if weights and features:
        probability, threshold = weights.probability(features), weights.threshold
    else:
        probability, threshold = 0.9 - 0.3 * min(len(misfits), 3), 0.5
        notes += () if weights else (UNFITTED,)
    present = presence.is_present(probability, threshold, accepted, refuted)
    reasons = replace(
        reasons,
        accepted=accepted,
        refuted=refuted,
        scores={name: score.value for name, score in scores.items()},
        features=features,
        misfits=tuple(dict.fromkeys(filter(None, [*misfits, correction.refutation]))),
        notes=notes,
    )
    return present, reported(probability, threshold, present, reasons), reasons


def reported(probability: float, threshold: float, present: bool, reasons: Reasons) -> float:
    """The classifier's figure, made to contradict neither the answer nor the reasons beside it."""
    if present:
        return threshold if reasons.misfits else max(probability, threshold)
    failed = [c.probability for c in reasons.checks if c.state == "fails" and reasons.refuted]
    return min(probability, 0.99 * threshold, *failed)


def _rank(scores: Mapping[str, Score]) -> Score:
    """The share of peers that the mean of the scores beats, for the query and for each peer."""
    rows = zip(*((score.value, *score.decoys) for score in scores.values()), strict=False)
    means = [fmean(row) for row in rows]
    ranks = [fmean((other < mean) + (other == mean) / 2 for other in means) for mean in means]
    return Score(ranks[0], tuple(ranks[1:]))
