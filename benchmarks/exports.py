"""Each video export beside a plain re-encode with the same codec, and its peak memory.

    python benchmarks/exports.py [--frames 48] [--height 720] [--repeats 2] [NAME...]

The clip is the demo's, enlarged and played back and forth, with sound. The target is a patterned
ellipse that covers a tenth of the frame and moves across it. An export is timed from the saved
result to the finished file.
The re-encode decodes and encodes with the same encoder and settings, and does nothing else.
Exports with a soft edge are also timed with the matting, which `matting.py` measures, left out.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
import psutil
from av.video.reformatter import VideoReformatter

from earmark import exports
from earmark.core import rle
from earmark.core.answer import Answer, Findings
from earmark.core.track import Instance, Track
from earmark.exports.encode import H264, PRORES, VP9, Codec
from earmark.exports.matting import Cutout, Matting
from earmark.exports.stencil import Stencil
from earmark.media.video import open_video

FPS = 24
LONGER = 4
CODECS = {
    "overlay": H264,
    "gif": Codec("gif", "gif", "rgb8"),
    "matte": H264,
    "prores": PRORES,
    "webm": VP9,
    "crop": H264,
    "crop 9:16": H264,
    "replace colour": H264,
    "replace video": H264,
    "replace blur": H264,
    "clips": H264,
    "blur": H264,
    "blur-others": H264,
}


def options_of(name, folder):
    return {
        "crop 9:16": {"aspect": "9:16"},
        "replace colour": {"background": "green"},
        "replace video": {"background": str(folder / "clip.mp4")},
        "replace blur": {"background": "blur"},
    }.get(name, {})


def export(folder, name):
    exports.export_saved(
        folder, name.split()[:1], options=exports.Options(**options_of(name, folder))
    )


def export_hard_edged(folder, name):
    def cut(matting, image, runs):
        stencil = Stencil.of_runs(runs, image.shape[:2], 0)
        return Cutout(stencil.where, stencil.pixels, image[stencil.where])

    with patch.object(Matting, "cut", cut):
        export(folder, name)


def make_result(folder, count, height):
    """Write a clip, and a result for it, into the folder."""
    size = height, round(height * 8 / 9) * 2
    pictures = list(open_video(str(files("earmark") / "data/demo/clip.mp4")).frames(size=size))
    pictures += pictures[-2:0:-1]
    centre, axes = (size[1] // 2, height // 2), (round(0.1 * size[1]), round(0.32 * height))
    ellipse = cv2.ellipse(np.zeros(size, np.uint8), centre, axes, 10, 0, 360, 1, -1)
    pattern, masks = cv2.flip(pictures[0], 0), {}
    folder.mkdir()
    with av.open(str(folder / "clip.mp4"), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast"})
        stream.height, stream.width = size
        sound = container.add_stream("aac", 48_000, layout="mono")
        for number in range(count):
            shift = round(0.3 * size[1] * np.sin(number / 20))
            mask, target = np.roll(ellipse, shift, axis=1), np.roll(pattern, shift, axis=1)
            picture = cv2.copyTo(target, mask, pictures[number % len(pictures)].copy())
            masks[number] = rle.encode(mask)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        tone = np.sin(np.arange(count * 48_000 // FPS, dtype=np.float32) / 20)[None] / 4
        samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        samples.sample_rate, samples.time_base, samples.pts = 48_000, Fraction(1, 48_000), 0
        container.mux([*stream.encode(None), *sound.encode(samples), *sound.encode(None)])

    video = open_video(folder / "clip.mp4")
    found = Answer(0, "the ellipse", "ellipse", True, 1.0, Track(size, count, (Instance(masks),)))
    exports.save(exports.ExportJob(Findings(video.info(), (found,)), video), folder)
    return folder


def reencode(folder, codec):
    target = folder / f"plain.{codec.container}"
    with av.open(str(folder / "clip.mp4")) as source, av.open(str(target), "w") as container:
        picture, scaler = source.streams.video[0], VideoReformatter()
        stream = container.add_stream(codec.encoder, FPS, dict(codec.options))
        stream.height, stream.width = picture.height, picture.width
        stream.pix_fmt = codec.pixel_format
        picture.thread_type = stream.thread_type = "AUTO"
        for frame in source.decode(picture):
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(scaler.reformat(frame, format=codec.pixel_format)))
        container.mux(stream.encode(None))


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def peak_megabytes(folder, name):
    script = "import earmark.exports as e; e.export_saved({!r}, {!r}, options=e.Options(**{!r}))"
    script = script.format(str(folder), name.split()[:1], options_of(name, folder))
    process, peak = psutil.Popen([sys.executable, "-c", script]), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, name)
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(CODECS))
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    count = options.frames
    with tempfile.TemporaryDirectory() as scratch:
        timed = make_result(Path(scratch, "timed"), count, options.height)
        # Memory is measured on smaller frames, so that the long clip takes seconds.
        lengths = count, LONGER * count
        small = [make_result(Path(scratch, str(n)), n, options.height // 4 * 2) for n in lengths]
        print(f"Time: {count} frames at {options.height}p. Memory: at half that height.\n")
        print("| Export | Seconds | Re-encode | Ratio | Matting aside", end="")
        print(f" | MB, {count} frames | MB, {lengths[1]} |\n|---|---|---|---|---|---|---|")
        for name in options.names:
            is_matted = "choke" in exports.catalogue.find(name.split()[0]).options
            rounds = [
                (
                    seconds(export, timed, name),
                    seconds(export_hard_edged, timed, name) if is_matted else 0,
                    seconds(reencode, timed, CODECS[name]),
                )
                for _ in range(options.repeats)
            ]
            ours, hard, plain = np.min(rounds, axis=0)
            short, long = (peak_megabytes(folder, name) for folder in small)
            times = f"{ours:.2f} | {plain:.2f} | {ours / plain:.2f} | {(hard or ours) / plain:.2f}"
            print(f"| {name} | {times} | {short:.0f} | {long:.0f} |", flush=True)


if __name__ == "__main__":
    main()
