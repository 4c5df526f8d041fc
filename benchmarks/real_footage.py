"""Scores on the two hard sets, typed, with the shipped weights: real_footage.py BENCH OUT [STEP].

STEP takes only every STEP-th picture of `stills`. Nothing in these sets fits a weight.
"""

import sys
from pathlib import Path

from clips import FPS
from timing import command, heading, row

from earmark.challenge.evaluate import Evaluation, evaluate
from earmark.challenge.labels import open_labels
from earmark.challenge.predictions import open_predictions
from earmark.challenge.split import pick_videos, read_split


def report(bench, out, name, step):
    names = sorted(video.name for video in read_split(bench / name).videos)
    listing = out / f"{name}.txt"
    listing.write_text("\n".join(names[::step]))
    command(
        "run", bench / name, "--out", out / name, "--fps", FPS[name], "--text", "--videos", listing
    )
    (split,) = pick_videos([read_split(bench / name)], listing)
    with open_labels(split) as labels, open_predictions(out / name / "masks") as masks:
        queries = evaluate(split, labels, masks).queries
    check = [query for query in queries if query.video.name in names[2::3]]
    for videos, part in (("all", Evaluation(queries)), ("check", Evaluation(check))):
        scores, stages = part.overall, part.ablation
        figures = (
            stages.tracked,
            stages.shortlisted,
            scores.j,
            scores.jf,
            scores.n_acc,
            scores.t_acc,
            scores.final,
        )
        row(
            f"`{name}`", videos, scores.queries, *("" if f is None else f"{f:.1f}" for f in figures)
        )


if __name__ == "__main__":
    bench, out = map(Path, sys.argv[1:3])
    out.mkdir(parents=True, exist_ok=True)
    heading(
        "Set",
        "Videos",
        "Queries",
        "In table",
        "For own query",
        "J",
        "J&F",
        "N-acc",
        "T-acc",
        "Final",
    )
    report(bench, out, "wild", 1)
    report(bench, out, "stills", int(sys.argv[3]) if sys.argv[3:] else 1)
