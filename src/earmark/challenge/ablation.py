"""What each candidate and each stage is worth, from the answers that a run kept."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from statistics import fmean

from earmark.core import rle
from earmark.core.agreement import overlap
from earmark.core.answer import Answer
from earmark.core.metrics import Outcome, Summary, j_and_f, percent, summarise
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance, Track
from earmark.errors import InputError

DISAGREE_BELOW = 0.5  # mean IoU; above it, two tracks are taken to show the same thing
GOOD_J = 0.5


class TrackScorer:
    """Scores each pair of masks once: a video's queries and candidates share most of them."""

    def __init__(self) -> None:
        self._frame = cache(_score_frame)
        self._js: dict[tuple[str, str], float] = {}

    def outcome(self, truth: Track, guess: Track) -> Outcome:
        if (truth.size, truth.length) != (guess.size, guess.length):
            raise InputError("the run's answers and the split's labels differ in size or length")
        guesses = [guess.rle(frame) for frame in range(guess.length)]
        scores = [self._frame(truth.rle(t), mask, truth.size) for t, mask in enumerate(guesses)]
        j, f = map(fmean, zip(*scores, strict=True))
        found = any(rle.area(mask, guess.size) for mask in guesses)
        return Outcome(bool(truth.instances), found, j, f)

    def tracked(self, truth: Track, objects: Sequence[Instance]) -> tuple[bool, ...]:
        """For each target, whether one of the objects is a good track of it."""
        return tuple(any(self._j(truth, t, o) >= GOOD_J for o in objects) for t in truth.instances)

    def best_j(self, truth: Track, other: Instance) -> float:
        """An object's J with the target that it matches best."""
        return max((self._j(truth, target, other) for target in truth.instances), default=0.0)

    def _j(self, truth: Track, target: Instance, other: Instance) -> float:
        key, blank = (target.digest, other.digest), rle.empty(truth.size)
        if key not in self._js:
            frames = range(truth.length)
            masks = ([each.masks.get(f, blank) for f in frames] for each in (target, other))
            js = list(map(partial(rle.iou, size=truth.size), *masks))
            # Empty frames count as 1, which would pass any brief track for any brief target.
            meets = any(js[frame] >= GOOD_J for frame in target.masks)
            self._js[key] = fmean(js) * meets
        return self._js[key]

    def rejected(self, truth: Track) -> Outcome:
        return self.outcome(truth, Track(truth.size, truth.length))


def _score_frame(truth: Rle, guess: Rle, size: Size) -> tuple[float, float]:
    return j_and_f(rle.decode(truth, size), rle.decode(guess, size))


@dataclass(frozen=True)
class QueryStages:
    """How one query would have scored had the pipeline stopped early."""

    answer: Answer  # without its masks
    candidates: dict[str, Outcome]
    overlaps: dict[tuple[str, str], float]
    agreed: Outcome
    corrected: Outcome
    final: Outcome
    rejected: Outcome
    tracked: tuple[bool, ...] = ()  # for each target: whether the video's table has a good track
    shortlisted: tuple[bool, ...] = ()  # the same, among the objects found for this query alone

    @property
    def best(self) -> Outcome:
        """With hindsight: the best candidate for a target, and nothing for no target."""
        if not self.rejected.has_target:
            return self.rejected
        return max(self.candidates.values(), key=lambda outcome: outcome.jf, default=self.rejected)


def table_of(answers: Iterable[Answer]) -> list[Instance]:
    """Every object that was found for any of a video's queries."""
    tracks = filter(None, (answer.reasons.objects for answer in answers))
    return list({i.digest: i for track in tracks for i in track.instances}.values())


def score_stages(
    answer: Answer, truth: Track, scorer: TrackScorer, table: Sequence[Instance] = ()
) -> QueryStages:
    tracks = {candidate.name: candidate.track for candidate in answer.reasons.candidates}
    candidates = {name: scorer.outcome(truth, track) for name, track in tracks.items()}
    corrected, rejected = scorer.outcome(truth, answer.match), scorer.rejected(truth)
    tables = table, table_of([answer])
    return QueryStages(
        _without_masks(answer),
        candidates,
        {(a, b): overlap(tracks[a], tracks[b]) for a, b in combinations(tracks, 2)},
        candidates.get(answer.reasons.chosen or "", rejected),
        corrected,
        corrected if answer.present else rejected,
        rejected,
        *(scorer.tracked(truth, objects) for objects in tables if answer.reasons.objects),
    )


def _without_masks(answer: Answer) -> Answer:
    blank = Track(answer.match.size, answer.match.length)
    candidates = tuple(replace(candidate, track=blank) for candidate in answer.reasons.candidates)
    return replace(
        answer, match=blank, reasons=replace(answer.reasons, candidates=candidates, objects=None)
    )


@dataclass(frozen=True)
class Disagreement:
    first: str
    second: str
    percent: float | None  # of the queries that have a target


@dataclass(frozen=True)
class Ablation:
    candidates: dict[str, Summary]  # each one alone
    chosen: dict[str, int]  # how often agreement took each
    agreement: Summary
    correction: Summary
    presence: Summary
    best_choice: Summary
    disagreements: list[Disagreement]
    tracked: float | None  # per cent of targets; None for a run that kept no table
    shortlisted: float | None

    def rows(self) -> dict[str, Summary]:
        return {
            **{f"{name} alone": summary for name, summary in self.candidates.items()},
            "+ agreement": self.agreement,
            "+ correction": self.correction,
            "+ presence": self.presence,
            "best possible choice": self.best_choice,
        }


def ablate(queries: Sequence[QueryStages]) -> Ablation:
    names = dict.fromkeys(name for query in queries for name in query.candidates)
    differs = defaultdict(list)
    for query in queries:
        if query.final.has_target:
            for pair, shared in query.overlaps.items():
                differs[pair].append(shared < DISAGREE_BELOW)
    return Ablation(
        {name: summarise([q.candidates.get(name, q.rejected) for q in queries]) for name in names},
        {name: sum(query.answer.reasons.chosen == name for query in queries) for name in names},
        summarise([query.agreed for query in queries]),
        summarise([query.corrected for query in queries]),
        summarise([query.final for query in queries]),
        summarise([query.best for query in queries]),
        [Disagreement(*pair, percent(flags)) for pair, flags in differs.items()],
        percent([good for query in queries for good in query.tracked]),
        percent([good for query in queries for good in query.shortlisted]),
    )
