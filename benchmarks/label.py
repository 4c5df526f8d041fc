"""Time and peak memory of `earmark label` on some clips, and on ten times as many.

    python benchmarks/label.py [--clips 8] [--frames 6]

The clips are the demo's, each shifted differently so that nothing comes from a cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import av
import numpy as np

from earmark.media.video import open_video


def write_clips(folder, count, length):
    folder.mkdir()
    frames = np.array(list(open_video(str(files("earmark") / "data/demo/clip.mp4")).frames()))
    for number in range(count):
        shifted = np.roll(frames[:length], 2 * number, axis=2)
        with av.open(str(folder / f"{number}.mp4"), "w") as container:
            stream = container.add_stream(
                "libx264", 6, width=frames.shape[2], height=frames.shape[1]
            )
            for frame in shifted:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            container.mux(stream.encode())
    return folder


def label(clips):
    """Seconds, and megabytes at the peak."""
    command = [sys.executable, "-m", "earmark", "label", clips, "--class", "person"]
    command += ["--out", f"{clips}-out", "--export", "coco", "--export", "yolo"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clips", type=int, default=8)
    parser.add_argument("--frames", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            (count, *label(write_clips(Path(scratch, str(count)), count, options.frames)))
            for count in (options.clips, 10 * options.clips)
        ]
    print("| Clips | Seconds | MB |\n|---|---|---|")
    for row in [*rows, np.divide(rows[1], rows[0])]:
        print("| {:.0f} | {:.2f} | {:.2f} |".format(*row))


if __name__ == "__main__":
    main()
