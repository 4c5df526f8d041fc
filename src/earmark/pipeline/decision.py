"""Stage 5 for one query: sets its scores beside their peers, then decides."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from earmark.core import presence
from earmark.core.answer import Reasons
from earmark.core.correction import Correction
from earmark.core.presence import Weights
from earmark.pipeline.roles import Score

UNFITTED = (
    "these models have no fitted presence weights, so a match is kept unless two scores are sure "
    "that it does not fit; fit weights with `earmark calibrate`"
)


def with_peers(
    scores: Sequence[Mapping[str, Score]], scorers: int, peers: str
) -> list[Mapping[str, Score]]:
    """Each query's scores, with a rank where there are two, and with the peers asked for."""
    complete = [found for found in scores if len(found) == scorers]

    def against_video(
        found: Mapping[str, Score], group: Sequence[Mapping[str, Score]]
    ) -> dict[str, Score]:
        others = [other for other in group if other is not found]
        return {n: replace(s, decoys=tuple(o[n].value for o in others)) for n, s in found.items()}

    def compared(group: list[Mapping[str, Score]]) -> list[Mapping[str, Score]]:
        return [against_video(found, group) for found in group] if peers == "video" else group

    ready = compared(complete)
    if scorers == 2:
        ready = compared([{**found, "rank": _rank(found)} for found in ready])
    done = iter(ready)
    return [next(done) if len(found) == scorers else found for found in scores]


def decide(
    correction: Correction, scores: Mapping[str, Score], weights: Weights | None, reasons: Reasons
) -> tuple[bool, float, Reasons]:
    """Whether the target is there, the probability of that, and the reasons filled in."""
    if correction.track.is_empty:
        return False, 0.0, replace(reasons, misfits=("nothing like it was found",))
    misfits = [score.misfit for score in scores.values() if score.misfit]
    refuted = correction.refutation is not None
    accepted = correction.met and not misfits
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
    # Where stage 4 overrules the classifier, the figure must not contradict the answer.
    probability = max(probability, threshold) if present else min(probability, 0.99 * threshold)
    reasons = replace(
        reasons,
        accepted=accepted,
        refuted=refuted,
        scores={name: score.value for name, score in scores.items()},
        features=features,
        misfits=tuple(dict.fromkeys(filter(None, [*misfits, correction.refutation]))),
        notes=notes,
    )
    return present, probability, reasons


def _rank(scores: Mapping[str, Score]) -> Score:
    """The share of peers that the mean of the scores beats, for the query and for each peer."""
    rows = zip(*((score.value, *score.decoys) for score in scores.values()), strict=False)
    means = [fmean(row) for row in rows]
    ranks = [fmean((other < mean) + (other == mean) / 2 for other in means) for mean in means]
    return Score(ranks[0], tuple(ranks[1:]))
