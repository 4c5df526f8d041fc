"""The speed targets, each measured beside its peer in this run: targets.py BENCH [PART...].

For the AVX2 figures, cap both sides: ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2
MKL_ENABLE_INSTRUCTIONS=AVX2 targets.py BENCH one_object
"""

import json
import os
import sys
import tempfile
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import tracker
from clips import easy_clips, lookalike_clips, read_frames
from timing import command, heading, row, seconds, write_video

import earmark
from earmark.cache.store import FolderStore
from earmark.config import load_settings
from earmark.media.video import open_video
from earmark.objects.footage import working_size

DEMO = Path(earmark.__file__).parent / "data" / "demo"
SPOKEN = ("bear", "bus", "hike", "lucia", "scooter-gray", "stroller")


def _stock_times(name, frames, masks, counts):
    import stock

    return list(map(stock.seconds_for(name, frames, masks), counts))


def stock_times(*arguments):
    """In a process of its own, so that its memory is not counted as any command's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_stock_times, *arguments).result()


def natural(bench, name, count):
    return read_frames(sorted((bench / "natural" / "JPEGImages" / name).iterdir())[:count])


def stock_times_on_one_object(bench, name, *counts):
    clip = next(easy_clips(bench))
    return stock_times(name, read_frames(clip.files), clip.truth[:, 0], counts)


def tracking_row(what, target, theirs, ours, scores):
    quality = "J {}, J&F {}, {} held".format(*tracker.figures(scores))
    row(
        what,
        target,
        f"{theirs / ours:.1f}x",
        f"{1000 * ours:.0f} against {1000 * theirs:.0f} ms; {quality}",
    )


def one_object(bench, scratch):
    capped = "ONEDNN_MAX_CPU_ISA" in os.environ
    stock_32, stock_72 = stock_times_on_one_object(bench, "stock", 32, 72)
    scores, each = tracker.ours(bench, "easy", "balanced")
    tracking_row("`track`, easy clips", "50x" if capped else "100x", stock_32 / 32, each, scores)

    videos = json.loads((bench / "natural" / "meta_expressions.json").read_bytes())["videos"]
    runs = []
    for name in (SPOKEN[0], *SPOKEN):  # the first run only fills the system's file cache
        video = write_video(scratch / f"{name}.mp4", natural(bench, name, 72), 72)
        query = next(id for id, q in videos[name]["expressions"].items() if q["anno_id"])
        audio = bench / "natural" / "audio" / name / f"{query}.wav"
        runs.append(
            command("segment", video, "--audio", audio, "--out", scratch / name, "--no-cache")
        )
    times, peaks = np.array(runs[1:]).T
    spread = (
        f"{times.mean():.1f} s ({times.min():.1f} to {times.max():.1f}) against {stock_72:.0f} s"
    )
    row(
        "A whole spoken query, 72 frames",
        "20x" if capped else "25x",
        f"{stock_72 / times.mean():.1f}x",
        f"{spread}; {peaks.max():.2f} GB",
    )


def look_alikes(bench, scratch):
    """Stock is timed on a clip with the set's mean number of objects, which share its encoder."""
    clips = list(lookalike_clips(bench))
    usual = np.mean([len(clip.truth) for clip in clips])
    clip = min(clips, key=lambda clip: abs(len(clip.truth) - usual))
    (theirs,) = stock_times("stock-512", read_frames(clip.files), clip.truth[:, 0], (40,))
    scores, each = tracker.ours(bench, "look-alike", "balanced")
    what = "`track`, look-alike clips, against stock-512"
    tracking_row(what, "5x", theirs / 40 / len(clip.truth), each, scores)


def another_query(bench, scratch):
    video = write_video(scratch / "again.mp4", natural(bench, "lucia", 72))
    engine = earmark.Earmark(store=FolderStore(scratch / "store"))
    engine.segment(DEMO / "clip.mp4", "the white van", end=0.3)  # loads the models
    first = seconds(engine.segment, video, "the person walking to the right")
    second = seconds(engine.segment, video, "the woman in a black dress")
    row(
        "Another query, models already loaded",
        "10x",
        f"{first / second:.1f}x",
        f"{second:.2f} against {first:.2f} s",
    )


def long_video(bench, scratch):
    runs = []
    for count in (300, 3000):
        video = write_video(scratch / f"{count}.mp4", natural(bench, "bear", 82), count)
        runs.append(
            command(
                "segment", video, "--text", "the bear", "--out", scratch / str(count), "--no-cache"
            )
        )
    (short, small), (long, large) = runs
    figures = f"{long:.0f} against {short:.0f} s; {large:.2f} against {small:.2f} GB"
    row(
        "3,000 frames against 300",
        "11x time, 1.15x memory",
        f"{long / short:.1f}x, {large / small:.2f}x",
        figures,
    )


def large_frames(bench, scratch):
    frames, text = natural(bench, "hike", 72), "the hiker"
    videos = [
        write_video(scratch / f"{w}.mp4", frames, size=(w, h))
        for w, h in ((854, 480), (3840, 2160))
    ]
    _, peak = command("segment", videos[1], "--text", text, "--out", scratch / "4k", "--no-cache")
    engine = earmark.Earmark(cache=False)
    engine.segment(videos[0], text, end=0.2)

    def net(path):
        video = open_video(path)
        decoding = seconds(
            deque, video.frames(size=working_size(video.size, load_settings().work_side)), 0
        )
        return min(seconds(engine.segment, path, text) for _ in range(2)) - decoding

    small, large = map(net, videos)
    row(
        "4K against 480p, less decoding and writing",
        "1x, 4 GB",
        f"{large / small:.2f}x",
        f"{large:.1f} against {small:.1f} s; {peak:.2f} GB",
    )


PARTS = (long_video, large_frames, one_object, look_alikes, another_query)

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores")
    heading("What", "Target", "Measured", "Figures")
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]), Path(folder))
