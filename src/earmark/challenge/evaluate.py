"""Scores masks against a split's labels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from earmark.challenge.ablation import (
    Ablation,
    QueryStages,
    TrackScorer,
    ablate,
    score_stages,
    table_of,
)
from earmark.challenge.labels import Labels
from earmark.challenge.predictions import BadMasks, Predictions
from earmark.challenge.run import broken_parts
from earmark.challenge.run_folder import RunFolder
from earmark.challenge.split import Expression, Split, SplitVideo
from earmark.core.metrics import Outcome, Summary, j_and_f, summarise
from earmark.core.track import Track
from earmark.errors import InputError
from earmark.protocols import Event, Progress


@dataclass(frozen=True)
class ScoredQuery:
    video: SplitVideo
    expression: Expression
    outcome: Outcome
    worst_frame: int
    stages: QueryStages | None  # only for the masks of a run folder


@dataclass(frozen=True)
class Evaluation:
    queries: Sequence[ScoredQuery]

    @property
    def overall(self) -> Summary:
        return summarise([query.outcome for query in self.queries])

    @property
    def by_kind(self) -> dict[str, Summary]:
        outcomes = defaultdict(list)
        for query in self.queries:
            if query.expression.kind is not None:
                outcomes[query.expression.kind].append(query.outcome)
        return {kind: summarise(outcomes[kind]) for kind in sorted(outcomes)}

    @property
    def ablation(self) -> Ablation | None:
        stages = [query.stages for query in self.queries if query.stages is not None]
        return ablate(stages) if len(stages) == len(self.queries) else None

    @property
    def broken(self) -> dict[str, str]:
        return broken_parts([query.stages.answer.reasons for query in self.queries if query.stages])

    def as_json(self) -> dict[str, Any]:
        kinds = {kind: asdict(summary) for kind, summary in self.by_kind.items()}
        ablation = self.ablation
        return {
            **asdict(self.overall),
            "by_kind": kinds,
            "broken": self.broken,
            "ablation": None if ablation is None else asdict(ablation),
        }


def evaluate(
    split: Split, labels: Labels, predictions: Predictions, progress: Progress = lambda event: None
) -> Evaluation:
    """Raises `BadMasks` with every missing or wrong-sized mask. Other masks are ignored."""
    problems = [
        problem
        for video, expression in split.queries()
        for problem in predictions.missing((video.name, expression.id), video.frames)
    ]
    if problems:
        raise BadMasks(predictions.path, problems)

    run = _run_of(predictions)
    scored: list[ScoredQuery] = []
    for done, video in enumerate(split.videos):
        progress(Event("scoring", done, len(split.videos)))
        size, scorer = labels.size(video), TrackScorer()
        record = run.record(video.name) if run else None
        answers = record.answers if record and record.frames == video.frames else {}
        table = table_of(answers.values())
        for expression in video.expressions:
            truth = labels.truth(video, expression, size)
            outcome, worst = _score(predictions, video, expression, truth, problems.append)
            answer = answers.get(expression.id)
            stages = score_stages(answer, truth, scorer, table) if answer and not problems else None
            scored.append(ScoredQuery(video, expression, outcome, worst, stages))
    if problems:
        raise BadMasks(predictions.path, problems)
    return Evaluation(scored)


def _run_of(predictions: Predictions) -> RunFolder | None:
    masks = predictions.path.resolve()
    run = RunFolder(masks.parent)
    if masks != run.masks or not run.exists:
        return None
    run.manifest()  # refuses a newer format
    return run


def _score(
    predictions: Predictions,
    video: SplitVideo,
    expression: Expression,
    truth: Track,
    on_problem: Callable[[str], None],
) -> tuple[Outcome, int]:
    """The query's outcome, and its worst frame."""
    js, fs, found = [0.0] * truth.length, [0.0] * truth.length, False
    for frame, name in enumerate(video.frames):
        try:
            guess = predictions.read((video.name, expression.id), name, truth.size).pixels
        except InputError as error:
            on_problem(str(error))
            continue
        js[frame], fs[frame] = j_and_f(truth.mask(frame), guess)
        found = found or bool(guess.max())
    worst = min(range(truth.length), key=lambda frame: js[frame] + fs[frame])
    return Outcome(bool(truth.instances), found, fmean(js), fmean(fs)), worst
