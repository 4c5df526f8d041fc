"""A busy street: "all the people" on the first 400 frames of vtest.avi: crowd.py BENCH VIDEO."""

import csv
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from timing import command, heading, row

from earmark import Instance, Result
from earmark.core import boxes, rle

FRAMES = 400
COVERED, MATCHED = 0.15, 0.3


def people(bench):
    """Each frame's boxes by id."""
    found = defaultdict(dict)
    with (bench / "vtest_people.csv").open() as file:
        for frame, person, *box in list(csv.reader(file))[1:]:
            x, y, width, height = map(float, box)
            found[int(frame)][person] = x, y, x + width, y + height
    return found


def score(track, truth):
    """The per cent of boxes that are covered, and IDF1."""
    covered, overlaps, guesses = [], Counter(), 0
    for frame in range(FRAMES):
        mask = track.mask(frame)
        whole = {
            person: box
            for person, box in truth[frame].items()
            if min(box) >= 0 and box[2] <= track.size[1] and box[3] <= track.size[0]
        }
        crossing = [box for person, box in truth[frame].items() if person not in whole]
        for x0, y0, x1, y1 in (boxes.inside(box, track.size) for box in whole.values()):
            covered.append(mask[y0:y1, x0:x1].mean() >= COVERED)
        for number, instance in enumerate(track.instances):
            if frame in instance.masks:
                box = rle.box(instance.masks[frame], track.size)
                hits = [person for person in whole if boxes.iou(box, whole[person]) >= MATCHED]
                overlaps.update((person, number) for person in hits)
                # A mask of someone who is left out is left out too.
                guesses += bool(hits) or all(boxes.iou(box, c) < MATCHED for c in crossing)
    ids = sorted({person for person, _ in overlaps})
    table = np.array([[overlaps[p, n] for n in range(len(track.instances))] for p in ids])
    right = table[linear_sum_assignment(table, maximize=True)].sum()
    return 100 * np.mean(covered), 200 * right / (len(covered) + guesses)


def by_visit(track):
    """The labels give a new id to someone who leaves and returns. This does the same."""
    visits = []
    for instance in track.instances:
        frames = np.array(sorted(instance.masks))
        at_side = (
            min(box[0], track.size[1] - box[2]) < 8
            for box in (rle.box(instance.masks[f], track.size) for f in frames)
        )
        left = np.flatnonzero((np.diff(frames) > 5) & np.fromiter(at_side, bool)[:-1]) + 1
        visits += [
            Instance({f: instance.masks[f] for f in part.tolist()})
            for part in np.split(frames, left)
        ]
    return replace(track, instances=tuple(visits))


def run(bench, video, folder):
    options = "--text", "all the people", "--end", FRAMES / 10, "--out", folder, "--no-cache"
    seconds, peak = command("segment", video, *options)
    track, truth = Result.load(folder).answers[0].track, people(bench)
    return (
        seconds,
        peak,
        len(track.instances),
        *score(track, truth),
        score(by_visit(track), truth)[1],
    )


if __name__ == "__main__":
    from targets import stock_times_on_one_object

    bench = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        seconds, peak, count, covered, idf1, visits = run(bench, sys.argv[2], scratch)
    (theirs,) = stock_times_on_one_object(bench, "stock", FRAMES)
    heading(
        "Objects",
        "Covered",
        "IDF1",
        "IDF1 by visit",
        "Seconds",
        "Against stock on one object",
        "GB",
    )
    figures = (
        f"{covered:.1f}%",
        f"{idf1:.1f}",
        f"{visits:.1f}",
        f"{seconds:.0f}",
        f"{theirs / seconds:.1f}x",
    )
    row(count, *figures, f"{peak:.2f}")
