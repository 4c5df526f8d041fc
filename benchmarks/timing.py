"""What the speed benchmarks share: clocks, generated videos and tables."""

import itertools
import os
import subprocess
import sys
import time

import av
import cv2


def seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def command(*arguments, environment=None):
    """Seconds and peak gigabytes of one `earmark` command, from process start."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "earmark", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | (environment or {}),
    )
    complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(complaints.decode())
    return time.perf_counter() - began, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def write_video(path, frames, count=None, size=None, fps=24):
    """The frames as H.264, played back and forth until there are `count`. `size` is w, h."""
    width, height = size or frames[0].shape[1::-1]
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "crf": "18"}
        stream = container.add_stream("libx264", fps, options, width=width, height=height)
        for frame in itertools.islice(
            itertools.cycle(frames + frames[-2:0:-1]), count or len(frames)
        ):
            picture = av.VideoFrame.from_ndarray(cv2.resize(frame, (width, height)), "rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
