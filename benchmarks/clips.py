"""The tracker clips: the first frames of benchmark videos, with their true masks."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco

FPS = {"wild": 6, "stills": 24, "natural": 24, "motion": 12}
EASY = {
    "natural": [
        "bmx-bumps",
        "breakdance-flare",
        "horsejump-low",
        "mallard-fly",
        "soccerball",
        "tennis",
    ],
    "motion": ["scene00", "scene01"],
}
EASY_FRAMES, LOOKALIKE_FRAMES = 32, 40
LEAST_PIXELS = 150


@dataclass(frozen=True)
class Clip:
    name: str
    files: list[Path]
    fps: float
    truth: np.ndarray  # objects, frames, height, width
    check: bool  # in the check third, on which nothing is tuned


def easy_clips(bench: Path):
    """One object in each real clip, and every object in the scripted ones."""
    for split, names in EASY.items():
        videos, labels = _read(bench / split, "meta_expressions", "mask_dict")
        for name in names:
            queries = videos["videos"][name]["expressions"].values()
            objects = sorted({int(number) for query in queries for number in query["anno_id"]})
            objects = objects[:1] if split == "natural" else objects
            yield _clip(bench / split, name, [labels[str(n)] for n in objects], EASY_FRAMES)


def lookalike_clips(bench: Path):
    """Every object that shows on the first frame of a `wild` clip."""
    objects, labels = _read(bench / "wild", "objects", "mask_dict")
    for name in sorted(objects):
        tracks = [labels[str(n)] for n in objects[name].values()]
        shown = [track for track in tracks if track[0] and coco.area(track[0]) >= LEAST_PIXELS]
        yield _clip(bench / "wild", name, shown, LOOKALIKE_FRAMES)


SETS = {"easy": easy_clips, "look-alike": lookalike_clips}


def is_check(split: Path, name: str):
    return sorted(path.name for path in (split / "JPEGImages").iterdir()).index(name) % 3 == 2


def frame_files(split: Path, name: str):
    return sorted((split / "JPEGImages" / name).iterdir())


def read_frames(files):
    return [np.asarray(Image.open(file).convert("RGB")) for file in files]


def _read(split, *names):
    return [json.loads((split / f"{name}.json").read_bytes()) for name in names]


def _clip(split, name, tracks, length):
    files = frame_files(split, name)[:length]
    blank = np.zeros(read_frames(files[:1])[0].shape[:2], np.uint8)
    truth = [[coco.decode(rle) if rle else blank for rle in track[:length]] for track in tracks]
    return Clip(name, files, FPS[split.name], np.array(truth, dtype=bool), is_check(split, name))
