"""Refits the cpu preset on all four sets, and scores it: accuracy.py BENCH OUT [SPOKEN_SET...].

Every third video in name order, the check third, is kept out of the fit. The others are scored
out of fold. OUT gets choice-cpu.json and presence-cpu.json, which ship in src/earmark/data/.
fresh_wording.json holds model-written paraphrases of the check third's sentences.
"""

import json
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import choice
import numpy as np
from clips import FPS
from timing import heading, row

import earmark
from earmark.cache.store import FolderStore
from earmark.challenge import calibrate
from earmark.challenge.ablation import QueryStages, TrackScorer, ablate, score_stages, table_of
from earmark.challenge.labels import open_labels
from earmark.challenge.split import read_split
from earmark.config import load_settings
from earmark.core.choice import ALL
from earmark.core.metrics import summarise
from earmark.core.presence import is_present
from earmark.media.video import open_frames
from earmark.models.model_pool import ModelPool
from earmark.pipeline import presets
from earmark.pipeline.decision import reported

SETS = ("wild", "stills", "natural", "motion")
CHECK = "check"  # in place of a fold's number
REGULARISATION = 10
SOURCES = {
    "prominence": ("prominence",),
    "noun": ("noun", "variety", "role", "sex", "child", "adult"),
    "looks": ("colour", "tone", "quality", "worn", "worn colour", "text"),
    "motion": ("motion", "implied motion"),
    "order": ("side", "middle", "depth", "rank", "implied rank", "sequence"),
    "relations": ("relation", "landmark", "scenery"),
    "actions": ("action",),
    "sentence": ("sentence",),
}


@dataclass(frozen=True)
class Scored:
    split: str
    how: str  # typed, spoken or reworded
    video: str
    fold: int | str
    kind: str
    stages: QueryStages

    @property
    def sample(self):
        why, stages = self.stages.answer.reasons, self.stages
        facts = why.features, why.accepted, why.refuted or not why.features
        return calibrate.Sample(self.split, self.video, *facts, stages.corrected, stages.rejected)


class Bench:
    def __init__(self, bench, out):
        self.splits = {name: read_split(bench / name) for name in SETS}
        self.folds = {}
        for split in self.splits.values():
            names = sorted(video.name for video in split.videos)
            fitted = [name for n, name in enumerate(names) if n % 3 != 2]
            self.folds |= dict.fromkeys(names, CHECK)
            self.folds |= {name: n % calibrate.FOLDS for n, name in enumerate(fitted)}
        self._store, self._pool = FolderStore(out / "stages"), ModelPool()

    def engine(self, weights=None):
        parts = presets.assemble(load_settings(), weights, self._pool)
        return earmark.Earmark(parts=parts, store=self._store)

    def examples(self):
        fitted = [name for name, fold in self.folds.items() if fold != CHECK]
        for name, split in self.splits.items():
            yield from choice.examples(self.engine(), split.only(fitted), name)

    def answer(self, name, how, weights):
        split, engines = self.splits[name], {fold: self.engine(w) for fold, w in weights.items()}
        with open_labels(split) as labels:
            for video in split.videos:
                if not (asked := _asked(split, name, video, how)):
                    continue
                fold, size, scorer = self.folds[video.name], labels.size(video), TrackScorer()
                frames = open_frames(video.frame_paths(), FPS[name])
                answers = engines[fold].segment(frames, asked.values()).answers
                for expression, answer in zip(asked, answers, strict=True):
                    truth = labels.truth(video, expression, size)
                    stages = score_stages(answer, truth, scorer, table_of(answers))
                    yield Scored(name, how, video.name, fold, expression.kind, stages)


def _asked(split, name, video, how):
    if how == "spoken":
        folder = split.folder / "audio" / video.name
        return {each: earmark.Speech(folder / f"{each.id}.wav") for each in video.expressions}
    if how == "reworded":
        fresh = json.loads(Path(__file__).with_name("fresh_wording.json").read_bytes())
        fresh = fresh[name].get(video.name, {})
        return {each: fresh.get(each.id, each.text) for each in video.expressions if fresh}
    return {each: each.text for each in video.expressions}


def fit_presence(scored, leave_out):
    seen = [s for s in scored if s.how == "typed" and s.fold not in (CHECK, leave_out)]
    samples = [
        s.sample for s in seen for _ in range(choice.weight_of(s.split, s.sample.has_target))
    ]
    # What stage 4 refutes here also scores low, and is the plainest example of no target.
    samples = [replace(sample, refuted=not sample.features) for sample in samples]
    return calibrate.fit(samples, load_settings().scored_by, REGULARISATION).weights


def decided(scored, weights):
    """The same answer under other presence weights."""
    sample, stages = scored.sample, scored.stages
    probability = weights.probability(sample.features) if sample.features else 0.0
    final = replace(sample, probability=probability).outcome(weights.threshold)
    present = is_present(probability, weights.threshold, sample.accepted, sample.refuted)
    probability = reported(probability, weights.threshold, present, stages.answer.reasons)
    answer = replace(stages.answer, probability=probability)
    return replace(scored, stages=replace(stages, answer=answer, final=final))


def figures(scored):
    found = summarise([s.stages.final for s in scored])
    scores = found.j, found.jf, found.n_acc, found.t_acc, found.final
    return found.queries, *("" if score is None else f"{score:.1f}" for score in scores)


def report_scores(scored):
    groups, kinds = defaultdict(list), defaultdict(list)
    for each in scored:
        for videos in {
            "check" if each.fold == CHECK else "fit",
            CHECK if each.how == "reworded" else "all",
        }:
            groups[SETS.index(each.split), each.how != "typed", each.how, videos].append(each)
        kinds[each.split, each.kind] += [each] * (each.how == "typed")
    heading("Set", "Queries are", "Videos", "Queries", "J", "J&F", "N-acc", "T-acc", "Final")
    for (*_, how, videos), group in sorted(groups.items()):
        row(f"`{group[0].split}`", how, videos, *figures(group))
    heading("Set", "Kind", "Queries", "J", "J&F", "N-acc", "T-acc")
    for (name, kind), group in sorted(kinds.items()):
        row(f"`{name}`", kind, *figures(group)[:-1])


def report_stages(typed):
    found = [ablate([s.stages for s in typed if s.split == name]) for name in SETS]
    heading("J&F", *(f"`{name}`" for name in SETS))
    for stage in found[0].rows():
        row(stage, *(f"{each.rows()[stage].jf:.1f}" for each in found))
    checked = [ablate([s.stages for s in typed if (s.split, s.fold) == (n, CHECK)]) for n in SETS]
    for title, field in (("in the table", "tracked"), ("found for their own query", "shortlisted")):
        pairs = (
            [getattr(each, field) for each in pair] for pair in zip(found, checked, strict=True)
        )
        row(f"Targets {title}", *("{:.1f} ({:.1f})".format(*pair) for pair in pairs))


def report_sources(examples, weights, folds):
    """J of the choice on the fit videos, with one source's weights set to 0."""
    heading("Without", *(f"`{name}`" for name in SETS))
    for title, sources in {"nothing": (), **SOURCES}.items():
        less = {}
        for fold, each in weights.items():
            rank = {n: w for n, w in each.rank[ALL].items() if n.partition(".")[0] not in sources}
            less[fold] = replace(each, rank={ALL: rank})
        js = defaultdict(list)
        for example in (e for e in examples if e.targets):
            js[example.split].append(choice.rough_j(example, less[folds[example.video]]))
        row(title, *(f"{100 * np.mean(js[name]):.1f}" for name in SETS))


def report_calibration(typed):
    """On the sets that have queries with no target."""
    videos = [s.stages for s in typed if s.split != "stills"]
    said = np.array([each.answer.probability for each in videos])
    true = np.array([each.final.has_target for each in videos])
    heading("Probability", "Queries", "Mean", "Share with a target")
    error = 0
    for low, high in zip((0, 0.2, 0.5, 0.8, 0.95), (0.2, 0.5, 0.8, 0.95, 1.001), strict=True):
        if (inside := (low <= said) & (said < high)).any():
            means = said[inside].mean(), true[inside].mean()
            error += inside.mean() * abs(means[0] - means[1])
            row(f"{low:.2f} to {high:.2f}", inside.sum(), *(f"{mean:.2f}" for mean in means))
    print(
        f"\nExpected calibration error {error:.3f}, Brier score {np.mean((said - true) ** 2):.3f}"
    )


def main(bench, out, spoken):
    out.mkdir(parents=True, exist_ok=True)
    bench, folds = Bench(bench, out), (*range(calibrate.FOLDS), CHECK)
    examples = list(bench.examples())
    weights = {f: choice.fit([e for e in examples if bench.folds[e.video] != f]) for f in folds}
    (out / "choice-cpu.json").write_text(json.dumps(asdict(weights[CHECK]), indent=1) + "\n")

    runs = [(name, "typed") for name in SETS] + [(name, "spoken") for name in spoken]
    runs += [("natural", "reworded"), ("motion", "reworded")]
    scored = [each for name, how in runs for each in bench.answer(name, how, weights)]
    presence = {fold: fit_presence(scored, fold) for fold in folds}
    (out / "presence-cpu.json").write_text(presence[CHECK].to_json())

    scored = [decided(each, presence[each.fold]) for each in scored]
    typed = [each for each in scored if each.how == "typed"]
    report_scores(scored)
    report_stages(typed)
    report_sources(examples, weights, bench.folds)
    report_calibration(typed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
