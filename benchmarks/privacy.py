"""Compares "all faces" with deface, side by side: privacy.py DEFACE_BIN_FOLDER VIDEO...

DEFACE_BIN_FOLDER is that of an environment with `pip install deface onnx onnxruntime av`. A box of
deface's is hidden if nine tenths of its middle are the solid style's colour.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import command, heading, row, seconds

from earmark.exports.hiding import SOLID
from earmark.media.video import open_video

THRESHOLDS = (0.2, 0.5)  # deface's default, and one above which most of its boxes are faces
DETECT = """
import json, sys, av
from deface.centerface import CenterFace
find, frames = CenterFace(), av.open(sys.argv[1]).decode(video=0)
print(json.dumps([find(frame.to_ndarray(format="rgb24"), 0.2)[0].tolist() for frame in frames]))
"""


def run(*arguments):
    quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    return subprocess.run(arguments, capture_output=True, check=True, env=quiet).stdout


def hidden(solid, found):
    """Each box's score, and whether it is hidden."""
    for image, boxes in zip(open_video(solid).frames(), found, strict=True):
        for x0, y0, x1, y1, score in boxes:
            dx, dy = 0.15 * (x1 - x0), 0.15 * (y1 - y0)
            middle = image[int(y0 + dy) : int(y1 - dy) + 1, int(x0 + dx) : int(x1 - dx) + 1]
            yield score, (np.abs(middle.astype(int) - SOLID).max(2) < 10).mean() >= 0.9


def measure(deface, video, out):
    theirs = seconds(run, deface / "deface", video, "-o", out / "deface.mp4")
    asked = "--text", "all faces", "--export", "blur", "--no-cache"
    ours, _ = command("segment", video, "--out", out, *asked)
    command("export", out, "blur", "--style", "solid")
    found = json.loads(run(deface / "python", "-c", DETECT, video).splitlines()[-1])
    return np.reshape(list(hidden(out / "exports/blur.mp4", found)), (-1, 2)), ours, theirs


def report(name, boxes, ours, theirs):
    above = (boxes[boxes[:, 0] >= threshold, 1] for threshold in THRESHOLDS)
    shares = (f"{each.sum():.0f} of {len(each)}" for each in above)
    row(name, *shares, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}x")


if __name__ == "__main__":
    heading("Video", *(f"Hidden, from {t}" for t in THRESHOLDS), "earmark, s", "deface, s", "Ratio")
    results = []
    for video in map(Path, sys.argv[2:]):
        with tempfile.TemporaryDirectory() as out:
            results.append(measure(Path(sys.argv[1]), video, Path(out)))
        report(video.stem, *results[-1])
    boxes, ours, theirs = zip(*results, strict=True)
    report("All", np.vstack(boxes), sum(ours), sum(theirs))
