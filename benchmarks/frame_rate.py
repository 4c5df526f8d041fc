"""Whether `motion` gets the same answers with each frame repeated: frame_rate.py BENCH [STEP].

The repeated clips are also run with few frames in memory. STEP takes every STEP-th video.
"""

import json
import sys
from pathlib import Path

from clips import FPS, frame_files, read_frames
from timing import heading, row

import earmark

REPEATS = 7

if __name__ == "__main__":
    split = Path(sys.argv[1]) / "motion"
    videos = json.loads((split / "meta_expressions.json").read_bytes())["videos"]
    engines = earmark.Earmark(cache=False), earmark.Earmark(cache=False, span_frames=16)
    same = []
    for name in sorted(videos)[:: int(sys.argv[2]) if sys.argv[2:] else 1]:
        frames = read_frames(frame_files(split, name))
        sentences = [query["exp"] for query in videos[name]["expressions"].values()]
        once = engines[0].segment(frames, sentences, fps=FPS["motion"])
        repeated = [frame for frame in frames for _ in range(REPEATS)]
        often = engines[1].segment(repeated, sentences, fps=REPEATS * FPS["motion"])
        for first, second in zip(once.answers, often.answers, strict=True):
            masks = (
                first.track.rle(n // REPEATS) == second.track.rle(n) for n in range(len(repeated))
            )
            same.append(all(masks))
    heading("Queries", "With the same mask on every frame")
    row(len(same), sum(same))
