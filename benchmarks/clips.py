"""The tracker clips: the first frames of eight benchmark videos, with their true masks."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco

FRAMES = 32
CLIPS = {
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


def tracker_clips(bench: Path):
    """Yield each clip's name, frame files and truth as (objects, frames, height, width)."""
    for split, names in CLIPS.items():
        videos = json.loads((bench / split / "meta_expressions.json").read_bytes())["videos"]
        labels = json.loads((bench / split / "mask_dict.json").read_bytes())
        for name in names:
            queries = videos[name]["expressions"].values()
            objects = sorted({int(number) for query in queries for number in query["anno_id"]})
            if split == "natural":
                objects = objects[:1]
            files = sorted((bench / split / "JPEGImages" / name).iterdir())[:FRAMES]
            blank = np.zeros(read_frames(files[:1])[0].shape[:2], np.uint8)
            truth = [
                [coco.decode(rle) if rle else blank for rle in labels[str(n)][:FRAMES]]
                for n in objects
            ]
            yield name, files, np.array(truth, dtype=bool)


def read_frames(files):
    return [np.asarray(Image.open(file).convert("RGB")) for file in files]
