"""The fitted model that turns evidence into a choice of objects, and says what holds for each.

It is linear in the measures, twice over. One set of weights ranks the objects. Another gives the
log-odds that each predicate holds, and an object fits the sentence if all of them do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from earmark.core.camera import Floats
from earmark.core.ranking import Standings

Measures: TypeAlias = Mapping[str, Floats]  # a value for each object: 0 says nothing, more says yes

ALL = "all"  # the ranking that uses every measure
PROMINENCE, UNREAD = "prominence", "unread"  # sources
HOLDS = "holds.log"  # a measure of every predicate that can fail
# A look-alike that ranks this far below another has an even chance of being compared with it.
_RIVAL_MARGIN = 3.0
_LANDMARK_DOUBT = 2.0  # a landmark's own words are half as sure a guide as the subject's


@dataclass(frozen=True)
class Landmarks:
    sheet: "Sheet"
    fits: Floats  # 0 to 1 at [condition, object, landmark]; "between" has two conditions


@dataclass(frozen=True)
class Evidence:
    """What one source makes of one predicate."""

    source: str
    words: str = ""  # the predicate; empty for what only helps to rank
    measures: Measures = field(default_factory=dict)
    negated: bool = False
    implied: bool = False  # not said in so many words: who walks, moves
    standings: Standings | None = None  # these two give measures only once objects are ranked
    landmarks: tuple[Landmarks, ...] = ()
    one_sided: bool = False  # pictures may bear it out, but their silence proves nothing

    @property
    def is_checked(self) -> bool:
        return bool(self.measures or self.standings or self.landmarks)

    @property
    def can_fail(self) -> bool:
        return bool(self.words) and self.standings is None


@dataclass(frozen=True)
class Sheet:
    """All the evidence about one subject's objects."""

    count: int
    wanted: int | None  # None for an open plural
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class ChoiceWeights:
    """By "source.measure". A source's own name holds its intercept."""

    rank: Mapping[str, Mapping[str, float]]  # for each candidate, and for `ALL`
    hold: Mapping[str, float]
    company: float  # an open plural takes what is at least this likely, beside the likeliest


@dataclass(frozen=True)
class Choice:
    measures: tuple[Measures, ...]  # for each piece of evidence, by "source.measure"
    scores: Floats  # higher is likelier to be meant
    described: Floats  # the same from the words alone, however large or central it is
    chances: Floats  # at [evidence, object], that the predicate holds
    fits: Floats  # that all of them do, comparisons aside
    compared: Floats  # that it has its place in every comparison

    def picks(self, wanted: int | None, company: float) -> list[int]:
        """The likeliest, and as many more as were asked for and are about as good."""
        order = np.argsort(-self.scores, kind="stable").tolist()
        belief = self.fits * self.compared
        # Where a number is stated, only what is plainly something else is left out.
        least = belief[order[0]] * (company if wanted is None else company**3)
        return [n for n in order if belief[n] >= least][:wanted]


def choose(
    sheet: Sheet, weights: ChoiceWeights, ranking: str = ALL, among: np.ndarray | None = None
) -> Choice:
    """`among` marks the objects that are in the running, if not all are."""
    rank, evidence, zeros = weights.rank[ranking], sheet.evidence, np.zeros(sheet.count)

    def total(by: Mapping[str, float], measures: Measures) -> Floats:
        return sum((by.get(name, 0) * values for name, values in measures.items()), zeros)

    measures = [_named(each, {**each.measures, **_related(each, weights)}) for each in evidence]
    chances = np.ones((len(evidence), sheet.count))
    for at, each in enumerate(evidence):
        if each.can_fail:
            odds = weights.hold.get(each.source, 0) + total(weights.hold, measures[at])
            chances[at] = expit(odds.clip(weights.hold.get(UNREAD, 0)) if each.one_sided else odds)
            # Beyond its measures, a sure failure counts against an object however prominent it is.
            measures[at] = {**measures[at], HOLDS: np.log(chances[at] + 0.02)}
    fits, compared = chances.prod(0), zeros + 1

    # Places are counted among what fits the other words: "the second red car from the left".
    parts = [total(rank, each) for each in measures]
    for at, each in enumerate(evidence):
        if each.standings:
            others = sum(parts, zeros) - parts[at]
            rivals = expit(2 * (others[None, :] - others[:, None] + _RIVAL_MARGIN))
            chances[at] = each.standings.fits(
                sheet.wanted, rivals * (1 if among is None else among)
            )
            measures[at] = {**measures[at], **_named(each, of_fit(chances[at]))}
            compared *= 1 if each.implied else chances[at] + 0.01
    parts = [total(rank, each) for each in measures]
    scores = sum(parts, zeros)
    prominence = (part for part, e in zip(parts, evidence, strict=True) if e.source == PROMINENCE)
    return Choice(tuple(measures), scores, scores - sum(prominence), chances, fits, compared)


def of_fit(fit: Floats) -> dict[str, Floats]:
    """A fit from 0 to 1 as measures. The logarithm lets a sure miss outweigh all else."""
    return {"fit": 2 * fit - 1, "log": np.log((fit + 0.02) / 0.52)}


def _named(evidence: Evidence, measures: Measures) -> Measures:
    sign = -1 if evidence.negated else 1
    return {f"{evidence.source}.{name}": sign * values for name, values in measures.items()}


def _related(evidence: Evidence, weights: ChoiceWeights) -> Measures:
    """How well each object stands to the landmark that suits it and the landmark's words best."""
    fits, seen = [], []
    for landmarks in evidence.landmarks:
        choice = choose(landmarks.sheet, weights)
        # An object is not its own landmark; that pair's fit is not a number.
        other = ~np.isnan(landmarks.fits[0])
        meant = np.exp((choice.described - choice.described.max()) / _LANDMARK_DOUBT)
        fits.append((np.nan_to_num(landmarks.fits) * meant).max(2))
        seen.append((other * choice.fits).max(1))
    if not fits:
        return {}
    return of_fit(np.max(fits, 0).min(0)) | {"seen": 2 * np.min(seen, 0) - 1}
