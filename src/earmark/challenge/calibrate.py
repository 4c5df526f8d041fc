"""Fits stage 5 on labelled runs, and measures it on videos that each fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler

from earmark.challenge.ablation import TrackScorer
from earmark.challenge.labels import open_labels
from earmark.challenge.run_folder import RunFolder
from earmark.challenge.split import Split, pick_videos, read_split
from earmark.core.metrics import Outcome, Summary, summarise
from earmark.core.presence import Weights, is_present
from earmark.errors import InputError
from earmark.protocols import Event, Progress

FOLDS = 5
RECALL = 0.97
REGULARISATION = 1.0


@dataclass(frozen=True)
class Sample:
    """One labelled query, and how it scores either way."""

    run: str
    video: str
    features: tuple[float, ...]  # empty when nothing was found, or a score failed
    accepted: bool
    refuted: bool
    kept: Outcome
    rejected: Outcome
    probability: float = 0.0  # out of fold

    @property
    def has_target(self) -> bool:
        return self.kept.has_target

    def outcome(self, threshold: float) -> Outcome:
        present = is_present(self.probability, threshold, self.accepted, self.refuted)
        return self.kept if present else self.rejected

    @property
    def is_open(self) -> bool:
        """Whether the threshold is what decides."""
        return self.outcome(0.0).found != self.outcome(np.inf).found


@dataclass(frozen=True)
class Calibration:
    weights: Weights  # fitted on every sample
    samples: Sequence[Sample]
    folds: int
    recall_reached: bool  # False: it holds only among the targets that the threshold decides
    unanswered: int = 0  # queries of the splits that the runs have no answer to

    def out_of_fold(self, run: str | None = None) -> Summary:
        chosen = [sample for sample in self.samples if run in (None, sample.run)]
        return summarise([sample.outcome(self.weights.threshold) for sample in chosen])

    @property
    def by_run(self) -> dict[str, Summary]:
        return {run: self.out_of_fold(run) for run in dict.fromkeys(s.run for s in self.samples)}


def calibrate(
    runs: Sequence[Path],
    videos: Path | None = None,
    regularisation: float = REGULARISATION,
    progress: Progress = lambda event: None,
) -> Calibration:
    """`videos` is a file that names the ones to fit on."""
    if not 0 < regularisation < np.inf:
        raise InputError("the regularisation must be a number above 0")
    folders = [RunFolder(run.parent if run.name == "masks" else run) for run in runs]
    manifests = [folder.manifest() for folder in folders]
    for folder, manifest in zip(folders, manifests, strict=True):
        if manifest.scored_by != manifests[0].scored_by:
            raise InputError(
                f"{folders[0].path} was scored by {manifests[0].scored_by} but {folder.path} by "
                f"{manifest.scored_by}; weights suit only one set of models"
            )
    splits = pick_videos([read_split(Path(m.split), Path(m.meta)) for m in manifests], videos)
    samples: list[Sample] = []
    for folder, split in zip(folders, splits, strict=True):
        samples += _samples(folder, split, progress)
    calibration = fit(samples, manifests[0].scored_by, regularisation)
    queries = sum(1 for split in splits for _ in split.queries())
    return replace(calibration, unanswered=queries - len(samples))


def _samples(folder: RunFolder, split: Split, progress: Progress) -> list[Sample]:
    samples = []
    with open_labels(split) as labels:
        for done, video in enumerate(split.videos):
            progress(Event(f"scoring {folder.path}", done, len(split.videos)))
            if (record := folder.record(video.name)) is None:
                continue
            size, scorer = labels.size(video), TrackScorer()
            for expression in video.expressions:
                if (answer := record.answers.get(expression.id)) is not None:
                    truth, why = labels.truth(video, expression, size), answer.reasons
                    outcomes = scorer.outcome(truth, answer.match), scorer.rejected(truth)
                    facts = why.features, why.accepted, why.refuted
                    if not why.features:  # no weights can change this answer
                        facts = (), answer.present, not answer.present
                    samples.append(Sample(str(folder.path), video.name, *facts, *outcomes))
    return samples


def fit(samples: Sequence[Sample], models: str, regularisation: float) -> Calibration:
    # A refuted query is rejected whatever it scores, and often scores like a target.
    usable = [i for i, sample in enumerate(samples) if sample.features and not sample.refuted]
    features = np.array([samples[i].features for i in usable])
    targets = np.array([samples[i].has_target for i in usable], bool)
    videos = [samples[i].video for i in usable]  # by name: two runs may share a video
    # The model of every fold must see both kinds of query.
    spread = [
        len({v for v, t in zip(videos, targets, strict=True) if t == kind}) for kind in (0, 1)
    ]
    if min(spread) < 2:
        raise InputError(
            "calibration needs scored queries with a target and without, each in two or more "
            f"videos; these runs have them in {spread[1]} and {spread[0]}"
        )

    folds = min(FOLDS, max(spread))
    samples = list(samples)
    for seen, unseen in StratifiedGroupKFold(folds).split(features, targets, videos):
        weights = _regress(features[seen], targets[seen], models, regularisation)
        for i in (usable[row] for row in unseen):
            samples[i] = replace(samples[i], probability=weights.probability(samples[i].features))
    threshold, recall_reached = choose_threshold(samples)
    weights = replace(_regress(features, targets, models, regularisation), threshold=threshold)
    return Calibration(weights, samples, folds, recall_reached)


def _regress(features: np.ndarray, targets: np.ndarray, models: str, strength: float) -> Weights:
    if targets.all() or not targets.any():
        raise InputError("a fold has only one kind of query; calibrate on more videos")
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(C=1 / strength, class_weight="balanced", max_iter=1000)
    model.fit(scaler.transform(features), targets)
    coefficients = model.coef_[0] / scaler.scale_  # the scaling is folded into the weights
    intercept = model.intercept_[0] - coefficients @ scaler.mean_
    # Balancing takes half of all queries to have no target. This restores their true share.
    intercept += np.log(targets.sum() / (~targets).sum())
    return Weights(tuple(coefficients.tolist()), float(intercept), 0.5, models)


def choose_threshold(samples: Sequence[Sample]) -> tuple[float, bool]:
    """The threshold with the best Final of those that keep the recall, and whether any does."""
    undecided = sorted((s for s in samples if s.is_open), key=lambda sample: sample.probability)
    targets = sum(sample.has_target for sample in samples)
    found = sum(sample.has_target and sample.outcome(0.0).found for sample in samples)
    reached = found >= RECALL * targets
    if not reached:
        targets_that_count = found = sum(sample.has_target for sample in undecided)
    else:
        targets_that_count = targets

    # Raise the threshold past one query after another, adding up the change in Final.
    best, best_gain, gain = 0.0, 0.0, 0.0
    above = [sample.probability for sample in undecided[1:]] + [1.0]
    for sample, next_probability in zip(undecided, above, strict=False):
        if sample.has_target:
            found -= 1
            gain += (sample.rejected.jf - sample.kept.jf - 1) / targets
        else:
            gain += 1 / (len(samples) - targets)
        if found < RECALL * targets_that_count:
            break
        if gain > best_gain and next_probability > sample.probability:
            best, best_gain = (sample.probability + next_probability) / 2, gain
    return best, reached
