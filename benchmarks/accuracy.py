"""Fits the cpu preset's presence weights and scores both sets: accuracy.py BENCH OUT.

Every third video in name order, the check third, is kept out of the fit. The others are scored
out of fold. OUT/presence.json is what ships as src/earmark/data/presence-cpu.json.
fresh_wording.json holds model-written paraphrases of the check third's sentences.
"""

import json
import os
import shutil
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from clips import FPS
from timing import command, heading, row

from earmark.challenge.calibrate import FOLDS, calibrate, fit
from earmark.challenge.evaluate import evaluate
from earmark.challenge.labels import open_labels
from earmark.challenge.predictions import open_predictions
from earmark.challenge.split import pick_videos, read_split
from earmark.core.metrics import summarise

FITTED = ("natural", "motion")
REGULARISATION = 100
BENCH, OUT = (Path(argument).resolve() for argument in sys.argv[1:])


def metadata(name):
    return json.loads((BENCH / name / "meta_expressions.json").read_bytes())


def listing(part, names=FITTED):
    """A file that names the videos of the "fit" or the "check" part."""
    videos = [enumerate(sorted(metadata(name)["videos"])) for name in names]
    chosen = [v for found in videos for n, v in found if (n % 3 == 2) == (part == "check")]
    path = OUT / f"{'-'.join(names)}-{part}.txt"
    path.write_text("\n".join(chosen))
    return path


def reworded(name):
    meta = metadata(name)
    fresh = json.loads(Path(__file__).with_name("fresh_wording.json").read_bytes())[name]
    meta["videos"] = {video: meta["videos"][video] for video in fresh}
    for video, sentences in fresh.items():
        for number, sentence in sentences.items():
            meta["videos"][video]["expressions"][number]["exp"] = sentence
    path = OUT / f"{name}-reworded.json"
    path.write_text(json.dumps(meta))
    return path


def run(name, how, *options):
    folder, typed = OUT / f"{name}-{how}", OUT / f"{name}-typed"
    if how != "typed" and not folder.exists():  # start from the typed run's tracks
        shutil.copytree(
            typed, folder, copy_function=os.link, ignore=shutil.ignore_patterns("masks", "answers")
        )
    command("run", BENCH / name, "--out", folder, "--fps", FPS[name], *options)
    return folder


def split(name, part):
    return pick_videos([read_split(BENCH / name)], listing(part, [name]))[0]


def out_of_fold(typed, answered):
    """Outcomes under weights and a threshold fitted on the other videos' typed queries."""
    videos = sorted({sample.video for sample in typed.samples})
    folds = [videos[n::FOLDS] for n in range(FOLDS)]
    weights = {}
    for fold in folds:
        others = [sample for sample in typed.samples if sample.video not in fold]
        weights |= dict.fromkeys(fold, fit(others, "", REGULARISATION).weights)
    for sample in answered.samples:
        fitted = weights[sample.video]
        probability = fitted.probability(sample.features) if sample.features else 0
        yield sample.run, replace(sample, probability=probability).outcome(fitted.threshold)


def held_out(name, folder):
    check = split(name, "check")
    with open_labels(check) as labels, open_predictions(folder / "masks") as masks:
        return [query.outcome for query in evaluate(check, labels, masks).queries]


def figures(outcomes):
    found = summarise(outcomes)
    scores = found.jf, found.n_acc, found.t_acc, found.final
    return found.queries, *("" if score is None else f"{score:.1f}" for score in scores)


def main():
    OUT.mkdir(parents=True, exist_ok=True)
    typed = [run(name, "typed", "--text") for name in FITTED]
    fits = {"typed": calibrate(typed, listing("fit"), REGULARISATION)}
    (OUT / "presence.json").write_text(fits["typed"].weights.to_json())
    (OUT / "fitted.toml").write_text('weights = "presence.json"\n')
    fitted = "--config", OUT / "fitted.toml"
    for name in FITTED:
        run(name, "typed", "--text", *fitted)
        run(name, "reworded", "--text", "--meta", reworded(name), *fitted)
    spoken = [run(name, "spoken", *fitted) for name in FITTED]
    fits["spoken"] = calibrate(spoken, listing("fit"), REGULARISATION)

    scored = {how: list(out_of_fold(fits["typed"], fits[how])) for how in fits}
    by_kind = defaultdict(list)
    heading("Set", "Queries are", "Videos", "Queries", "J&F", "N-acc", "T-acc", "Final")
    for name in FITTED:
        for how in fits:
            folder = OUT / f"{name}-{how}"
            inside = [outcome for source, outcome in scored[how] if source == str(folder)]
            check = held_out(name, folder)
            for videos, outcomes in (("all", inside + check), ("fit", inside), ("check", check)):
                row(f"`{name}`", how, videos, *figures(outcomes))
            if how == "typed":
                asked = [*split(name, "fit").queries(), *split(name, "check").queries()]
                for (_, expression), outcome in zip(asked, inside + check, strict=True):
                    by_kind[name, expression.kind].append(outcome)
        fresh = held_out(name, OUT / f"{name}-reworded")
        row(f"`{name}`", "reworded", "check", *figures(fresh))

    heading("Set", "Kind", "Queries", "J&F", "N-acc", "T-acc")
    for (name, kind), outcomes in sorted(by_kind.items()):
        row(f"`{name}`", kind, *figures(outcomes)[:-1])


if __name__ == "__main__":
    main()
