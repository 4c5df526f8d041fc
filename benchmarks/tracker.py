"""The tracker's quality and time per frame on the tracker clips: tracker.py BENCH [QUALITY...]."""

import sys
import time
from pathlib import Path

import numpy as np
from clips import read_frames, tracker_clips
from timing import heading, row

import earmark
from earmark.core import rle
from earmark.core.metrics import j_and_f
from earmark.media.video import open_frames


def score(truth, masks):
    """J&F of each object, leaving out the prompted frame."""
    return [
        100 * np.mean([j_and_f(*pair) for pair in zip(true[1:], found[1:], strict=True)])
        for true, found in zip(truth, masks, strict=True)
    ]


def ours(bench, quality):
    """Each object's J&F, and the seconds per frame, with objects tracked one at a time."""
    engine, scores, times = earmark.Earmark(cache=False, quality=quality), [], []
    clips = list(tracker_clips(bench))
    for _, files, truth in clips:  # loads every network that the clips need
        engine.track(open_frames(files[:2]), earmark.Prompt(mask=rle.encode(truth[0, 0])))
    for _, files, truth in clips:
        for true in truth:
            began = time.perf_counter()
            result = engine.track(open_frames(files), earmark.Prompt(mask=rle.encode(true[0])))
            times.append((time.perf_counter() - began) / len(files))
            scores += score([true], [result.masks()])
    return scores, np.mean(times)


def peer(bench, name):
    """Each object's J&F with the stock model. That takes half an hour, so its masks are kept."""
    scores = []
    for clip, files, truth in tracker_clips(bench):
        kept = bench / "stock-masks" / f"{name}-{clip}.npz"
        if not kept.exists():
            import stock

            masks, _ = stock.track(stock.variant(name), read_frames(files), truth[:, 0])
            kept.parent.mkdir(exist_ok=True)
            np.savez_compressed(kept, masks=masks)
        scores += score(truth, np.load(kept)["masks"])
    return scores


if __name__ == "__main__":
    bench = Path(sys.argv[1])
    heading("Tracker", "J&F", "ms a frame", "Each object")
    for name in ("stock", "stock-512"):
        scores = peer(bench, name)
        row(name, f"{np.mean(scores):.1f}", "", np.round(scores, 1).tolist())
    for quality in sys.argv[2:] or ("fast", "balanced", "best"):
        scores, each = ours(bench, quality)
        row(quality, f"{np.mean(scores):.1f}", f"{1000 * each:.0f}", np.round(scores, 1).tolist())
