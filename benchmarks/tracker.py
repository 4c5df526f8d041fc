"""The tracker's quality and time on the tracker clips: tracker.py BENCH [TRACKER...].

A tracker is one of earmark's qualities, `stock`, `stock-512`, or `large`. Stock's masks take
half an hour to compute, so they are kept, and its time is measured by targets.py.
"""

import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from clips import SETS, read_frames
from timing import heading, row

import earmark
from earmark.config import PRESETS, load_settings
from earmark.core import rle
from earmark.core.metrics import j_and_f
from earmark.media.video import open_frames
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.models.sam.effort import Effort
from earmark.pipeline.presets import assemble

PEERS = {"easy": ("stock", "stock-512"), "look-alike": ("stock-512",)}
QUALITIES = ("fast", "balanced", "best", "large")


@dataclass(frozen=True)
class Scored:
    """One object. The prompted frame is left out."""

    j: float
    jf: float
    held: bool
    check: bool


def score(clip, masks):
    for true, found in zip(clip.truth, masks, strict=True):
        j, f = np.array([j_and_f(*pair) for pair in zip(true[1:], found[1:], strict=True)]).T
        yield Scored(100 * j.mean(), 50 * (j + f).mean(), (j >= 0.5).mean() >= 0.9, clip.check)


def engine_for(quality):
    """`large` is the gpu preset's checkpoint at `balanced`, not quantised, as a GPU runs it."""
    if quality != "large":
        return earmark.Earmark(cache=False, quality=quality)
    checkpoint = Checkpoint(PRESETS["gpu"]["models"]["tracker"]["name"])
    tracker = SamTracker(checkpoint, Runtime(), Effort(precision="float"))
    return earmark.Earmark(cache=False, parts=replace(assemble(load_settings()), tracker=tracker))


def ours(bench, name, quality):
    """Each object's scores, and the seconds per object and frame.

    Easy objects are tracked one at a time, and a clip's look-alikes together.
    """
    engine, clips = engine_for(quality), list(SETS[name](bench))

    def track(clip, length=None):
        prompts = [earmark.Prompt(mask=rle.encode(true[0])) for true in clip.truth]
        for group in [[prompt] for prompt in prompts] if name == "easy" else [prompts]:
            yield engine.track(open_frames(clip.files[:length], clip.fps), group)

    for clip in clips:  # loads the networks that the clips need
        list(track(clip, 2))
    scores, seconds = [], 0
    for clip in clips:
        began = time.perf_counter()
        results = list(track(clip))
        seconds += time.perf_counter() - began
        scores += score(clip, [r.masks(answer.id) for r in results for answer in r.answers])
    return scores, seconds / sum(np.prod(clip.truth.shape[:2]) for clip in clips)


def peer(bench, name, variant):
    scores = []
    for clip in SETS[name](bench):
        kept = bench / "stock-masks" / f"{variant}-{clip.name}.npz"
        if not kept.exists():
            import stock

            frames = read_frames(clip.files)
            masks, _ = stock.track(stock.variant(variant), frames, clip.truth[:, 0])
            kept.parent.mkdir(exist_ok=True)
            np.savez_compressed(kept, masks=masks)
        scores += score(clip, np.load(kept)["masks"])
    return scores


def figures(scores):
    """J, J&F and objects held, each with the check third in brackets."""
    parts = scores, [each for each in scores if each.check]
    means = ([np.mean([getattr(s, name) for s in part]) for part in parts] for name in ("j", "jf"))
    held = (f"{sum(s.held for s in part)} of {len(part)}" for part in parts)
    return *("{:.1f} ({:.1f})".format(*pair) for pair in means), "{} ({})".format(*held)


if __name__ == "__main__":
    bench = Path(sys.argv[1])
    heading("Clips", "Tracker", "J", "J&F", "Held", "ms an object and frame")
    for name in SETS:
        for tracker in (*PEERS[name], *QUALITIES):
            if (sys.argv[2:] and tracker not in sys.argv[2:]) or (name, tracker) == (
                "easy",
                "large",
            ):
                continue
            if tracker in QUALITIES:
                scores, each = ours(bench, name, tracker)
                row(name, f"`{tracker}`", *figures(scores), f"{1000 * each:.0f}")
            else:
                row(name, tracker, *figures(peer(bench, name, tracker)), "")
