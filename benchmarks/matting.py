"""Matting beside the first release's soft edge and PyMatting, on composites with known opacity.

    python benchmarks/matting.py [--seeds 3] [--frames 5]

Errors are summed within 40 pixels of the outline: SAD in thousands, and dtSSD, which measures
flicker. PyMatting solves the closed form and estimates colours in a box round the object, from a
trimap that is unknown from 14 pixels inside the mask to 28 outside. The backgrounds are the demo's
clip. Neither they nor these seeds were used to choose the matting's constants.
"""

import argparse
import subprocess
import time
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pymatting
from composites import KINDS, SIZE, composite

from earmark.core import rle
from earmark.exports.matting import Matting
from earmark.media.video import open_video

FIRST_RELEASE, FIRST_SEED, NEAR = "a1b13da", 1000, 40


def distance(mask):
    inside, outside = (
        cv2.distanceTransform(each.astype(np.uint8), cv2.DIST_L2, 3) for each in (mask, ~mask)
    )
    return outside - inside


def placed(where, alpha):
    whole = np.zeros(SIZE, np.float32)
    whole[where] = alpha
    return whole


def ours():
    matting = Matting(SIZE)

    def solve(frame, mask):
        cutout = matting.cut(frame, rle.encode(mask))
        return placed(cutout.where, cutout.alpha / 255)

    return solve


def first_release():
    command = ["git", "show", f"{FIRST_RELEASE}:src/earmark/exports/edges.py"]
    source, module = subprocess.check_output(command, cwd=Path(__file__).parent, text=True), {}
    exec(source.replace("patch import Patch", "stencil import Stencil as Patch"), module)

    def solve(frame, mask):
        patch = module["soft_patch"](frame, rle.encode(mask), SIZE)
        return placed(patch.where, patch.pixels / 255)

    return solve


def closed_form():
    def solve(frame, mask):
        away = distance(mask)
        x, y, width, height = cv2.boundingRect((away < NEAR).astype(np.uint8))
        where = np.s_[y : y + height, x : x + width]
        image, trimap = frame[where] / 255, np.select([away < -14, away > 28], [1, 0], 0.5)[where]
        alpha = pymatting.estimate_alpha_cf(image, trimap)
        pymatting.estimate_foreground_ml(image, alpha)
        return placed(where, alpha)

    return solve


def measure(method, clip):
    solve, start = method(), time.perf_counter()
    alphas = [solve(*pair) for pair in zip(clip.frames, clip.masks, strict=True)]
    seconds = (time.perf_counter() - start) / len(alphas)
    near = np.array([np.abs(distance(mask)) < NEAR for mask in clip.masks])
    errors = (np.array(alphas) - clip.alphas) * near
    flicker = np.sqrt(np.square(np.diff(errors, axis=0)).sum((1, 2))).mean()
    return np.abs(errors).sum((1, 2)).mean() / 1000, flicker, 1000 * seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=5)
    options = parser.parse_args()
    scenery = list(open_video(str(files("earmark") / "data/demo/clip.mp4")).frames())
    methods = {"earmark": ours, "first release": first_release, "PyMatting": closed_form}
    for method in methods.values():  # PyMatting compiles itself on first use
        measure(method, composite(KINDS[0], scenery[:2], 0))
    print("| Edge | Method | SAD | dtSSD | ms a frame |\n|---|---|---|---|---|")
    figures = {}
    for number, kind in enumerate(KINDS):
        for seed in range(options.seeds):
            backdrops = scenery[seed * options.frames :][: options.frames]
            clip = composite(kind, backdrops, FIRST_SEED + 100 * number + seed)
            for name, method in methods.items():
                measured = measure(method, clip)
                for row in [kind] + ["all but solid"] * (kind != "solid"):
                    figures.setdefault((row, name), []).append(measured)
    for row in (*KINDS, "all but solid"):
        for name in methods:
            sad, flicker, ms = np.mean(figures[row, name], axis=0)
            print(f"| {row} | {name} | {sad:.2f} | {flicker:.1f} | {ms:.0f} |")


if __name__ == "__main__":
    main()
