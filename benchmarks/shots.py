"""Finding cuts and dissolves, beside PySceneDetect: shots.py BENCH. Needs `scenedetect`.

Every real clip is one shot. Edits are made by joining two clips of the same part and rate.
"""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from clips import FPS, frame_files, is_check, read_frames
from scenedetect import AdaptiveDetector, ContentDetector, FrameTimecode
from timing import heading, row

from earmark.media.shots import find_cuts

SHOT_SECONDS = 2.5


def clips(bench, check):
    """`natural` comes at its own rate and, to make its motion fast, at a quarter of it."""
    for split, step in (("wild", 1), ("natural", 1), ("natural", 4)):
        names = sorted(path.name for path in (bench / split / "JPEGImages").iterdir())
        names = [name for name in names if is_check(bench / split, name) == check]
        files = (frame_files(bench / split, name)[::step] for name in names)
        yield (
            FPS[split] / step,
            [[cv2.resize(f, (320, 192)) for f in read_frames(x)] for x in files],
        )


def joined(first, second, fps, seconds):
    """Two shots with a dissolve of this length, and the frames on which a cut counts as found."""
    length, mixed = min(round(SHOT_SECONDS * fps), len(first), len(second)), round(seconds * fps)
    blend = [
        cv2.addWeighted(first[length - mixed + n], 1 - share, second[n], share, 0)
        for n, share in enumerate(np.linspace(0, 1, mixed + 2)[1:-1])
    ]
    return first[: length - mixed] + blend + second[mixed:length], range(length - mixed, length + 1)


def ours(frames, fps):
    return find_cuts((n / fps, frame) for n, frame in enumerate(frames))


def peer(detector):
    def cuts(frames, fps):
        made = detector(min_scene_len=1)
        found = (
            made.process_frame(FrameTimecode(n, fps), f[..., ::-1].copy())
            for n, f in enumerate(frames)
        )
        return [int(cut) for each in found for cut in each]

    return cuts


FINDERS = {
    "earmark": ours,
    "PySceneDetect, content": peer(ContentDetector),
    "PySceneDetect, adaptive": peer(AdaptiveDetector),
}

if __name__ == "__main__":
    heading("Finder", "Videos", "Shots with a false cut", "Cuts found", "0.5 s dissolves", "1 s")
    for check in (False, True):
        groups = list(clips(Path(sys.argv[1]), check))
        for name, find in FINDERS.items():
            counts = [[bool(find(shot, fps)) for fps, shots in groups for shot in shots]]
            for seconds in (0, 0.5, 1):
                edits = (
                    (*joined(*pair, fps, seconds), fps)
                    for fps, shots in groups
                    for pair in pairwise(shots)
                )
                counts.append([any(c in at for c in find(film, fps)) for film, at, fps in edits])
            row(name, "check" if check else "fit", *(f"{sum(c)} of {len(c)}" for c in counts))
