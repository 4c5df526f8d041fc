"""Speed and memory of evaluate, fuse and package, on generated predictions.

    python benchmarks/challenge.py            a twentieth of the challenge's queries
    python benchmarks/challenge.py --share 1  all 444 queries, with 28,415 masks in each source

"scoring" compares J and F with full-frame dilation, "size" runs the commands at 1080p, and
"growth" runs them on tiny frames with ten times the queries. All use one core. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from earmark.challenge.evaluate import evaluate
from earmark.challenge.labels import open_labels
from earmark.challenge.predictions import open_predictions
from earmark.challenge.split import read_split
from earmark.core import rle
from earmark.core.metrics import j_and_f

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plain_scorer import plain_j_and_f

QUERIES, MASKS, QUERIES_PER_VIDEO, FRAMES = 444, 28_415, 9, 64
SOURCES = ("a", "b", "c", "d")
HD, SD, TINY = (1080, 1920), (480, 854), (18, 32)


def blob(size, frame, source=None):
    """A lobed shape over about a tenth of the frame. Each source's is off in its own way."""
    error = 0 if source is None else 1 + SOURCES.index(source)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    radius = 0.22 + 0.05 * np.sin(5 * angles + frame / 9) + 0.006 * error * np.sin(13 * angles)
    x = 0.5 + frame / 90 + 0.004 * error + radius * np.cos(angles)
    outline = np.stack([x, 0.5 + radius * np.sin(angles)], axis=1) * size[0]
    return cv2.fillPoly(np.zeros(size, np.uint8), [outline.astype(np.int32)], 255)


def generate(folder, size, queries, masks):
    """A split and four sources. No two masks of a query are alike; queries share hard links."""
    pool = folder / "pool"
    pool.mkdir(parents=True)
    cv2.imwrite(pool / "frame.jpg", np.zeros(size, np.uint8))
    truth = [rle.as_coco(rle.encode(blob(size, frame)), size) for frame in range(FRAMES)]
    for source in SOURCES:
        for frame in range(FRAMES):
            cv2.imwrite(pool / f"{source}{frame}.png", blob(size, frame, source))

    videos, mask_dict = {}, {}
    short = queries * FRAMES - masks  # this many queries have a video of their own, a frame shorter
    for query in range(queries):
        name, length = f"v{query // QUERIES_PER_VIDEO:04}", FRAMES
        if query < short:
            name, length = f"short{query}", FRAMES - 1
        frames = [f"{frame:05}" for frame in range(length)]
        video = videos.setdefault(name, {"frames": frames, "expressions": {}})
        video["expressions"][query] = {"exp": "the shape", "anno_id": [query]}
        mask_dict[query] = truth[:length]
        for source in SOURCES:
            (folder / source / name / str(query)).mkdir(parents=True)
            for frame, stem in enumerate(frames):
                os.link(
                    f"{pool}/{source}{frame}.png", f"{folder}/{source}/{name}/{query}/{stem}.png"
                )
    for name in videos:
        (folder / "split/JPEGImages" / name).mkdir(parents=True)
        os.link(pool / "frame.jpg", folder / "split/JPEGImages" / name / "00000.jpg")
    (folder / "split/meta_expressions.json").write_text(json.dumps({"videos": videos}))
    (folder / "split/mask_dict.json").write_text(json.dumps(mask_dict))
    return folder


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def scoring(folder, size):
    generate(folder, size, 1, FRAMES)
    pairs = [(blob(size, frame), blob(size, frame, "c")) for frame in range(FRAMES)]
    runs = [rle.encode(truth) for truth, _ in pairs]
    split = read_split(folder / "split")

    def plain_from_files():
        for truth, path in zip(runs, sorted(folder.glob("c/*/*/*.png")), strict=True):
            plain_j_and_f(rle.decode(truth, size), cv2.imread(path, cv2.IMREAD_GRAYSCALE))

    def ours_from_files():
        with open_labels(split) as labels, open_predictions(folder / "c") as predictions:
            evaluate(split, labels, predictions)

    assert np.allclose(j_and_f(*pairs[9]), plain_j_and_f(*pairs[9]), rtol=0, atol=1e-9)
    for name, plain, ours in [
        (
            "arrays",
            lambda: [plain_j_and_f(*p) for p in pairs],
            lambda: [j_and_f(*p) for p in pairs],
        ),
        ("files", plain_from_files, ours_from_files),
    ]:
        plain, ours = (1000 * seconds(work) / FRAMES for work in (plain, ours))
        print(
            f"scoring {size[0]}p from {name}: plain {plain:.2f} ms a mask, "
            f"earmark {ours:.2f} ms, {plain / ours:.1f}x faster"
        )


# A child's own high-water mark; getrusage would include the parent's, from before the fork.
MEASURED = """
import atexit, sys
from earmark.cli import main
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak()))
main()
"""


def measure(folder, command):
    start = time.perf_counter()
    arguments = [sys.executable, "-c", MEASURED, *command.split()]
    done = subprocess.run(arguments, cwd=folder, check=True, capture_output=True, text=True)
    elapsed = time.perf_counter() - start
    print(f"  {command:<52}{elapsed:7.1f} s{int(done.stdout.split()[-1]) / 1024:7.0f} MB")
    return elapsed


def commands(folder, size, queries, masks):
    print(f"{queries} queries, {masks} masks, {size[1]}x{size[0]}, four sources")
    generate(folder, size, queries, masks)
    measure(folder, "package d --split split --out d.zip")
    measure(folder, "evaluate split d.zip")
    return measure(folder, "fuse a b c d.zip --out fused")


def challenge_size(folder, share):
    queries = max(1, round(QUERIES * share))
    masks = MASKS if queries == QUERIES else queries * FRAMES
    fusing = commands(folder, HD, queries, masks)

    def read_and_write():
        for frame in range(FRAMES):
            read = [
                cv2.imread(folder / f"pool/{s}{frame}.png", cv2.IMREAD_UNCHANGED) for s in SOURCES
            ]
            cv2.imwrite(folder / f"pool/copy{frame}.png", read[0])

    # Every query holds the same PNGs, so one query's time stands for each.
    floor = seconds(read_and_write) * masks / FRAMES
    print(
        f"  fuse takes {fusing / floor:.2f}x OpenCV's time to read and write them ({floor:.1f} s)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--share", type=float, default=0.05, help="of the challenge's queries")
    parser.add_argument("--only", choices=["scoring", "size", "growth"])
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only in (None, "scoring"):
            for size in (HD, SD):
                scoring(Path(scratch, f"scoring{size[0]}"), size)
        if options.only in (None, "size"):
            challenge_size(Path(scratch, "size"), options.share)
        if options.only in (None, "growth"):
            queries = max(1, round(QUERIES * options.share))
            for count in (queries, 10 * queries):
                commands(Path(scratch, f"growth{count}"), TINY, count, count * FRAMES)


if __name__ == "__main__":
    main()
