"""Small generated splits of coloured squares, and predictions for them."""

import json
import wave

import numpy as np
from PIL import Image

from earmark.core import rle

SIZE = (48, 80)
FRAMES = ("00000", "00005", "00010", "00015")
COLOURS = {"red": (230, 20, 20), "green": (20, 230, 20), "blue": (20, 20, 230)}
SENTENCES = ("the red square", "the green square", "the blue square")  # the blue one is absent
TONES = dict(zip((400, 800, 1200), SENTENCES, strict=True))  # hertz, standing in for speech


def true_masks(video, expression):
    """Each frame's mask. `video` and `expression` are numbers."""
    masks = np.zeros((len(FRAMES), *SIZE), bool)
    if expression < 2:
        for frame, mask in enumerate(masks):
            top, left = 4 + 24 * expression, 6 + 4 * frame + 2 * video
            mask[top : top + 16, left : left + 16] = True
    return masks


def make_split(folder, videos=2):
    """Videos v0, v1, ... in MeViS's layout, each with the three sentences and their recordings."""
    meta, mask_dict = {}, {}
    for video in range(videos):
        name, expressions = f"v{video}", {}
        pictures = np.full((len(FRAMES), *SIZE, 3), 90, np.uint8)
        for expression, (hertz, sentence) in enumerate(TONES.items()):
            masks = true_masks(video, expression)
            pictures[masks] = COLOURS[sentence.split()[1]]
            ids = [len(mask_dict)] if masks.any() else []
            for id in ids:
                mask_dict[id] = [rle.as_coco(rle.encode(mask), SIZE) for mask in masks]
            kind = "colour" if ids else "absent"
            expressions[expression] = {"exp": sentence, "obj_id": ids, "anno_id": ids, "kind": kind}
            write_tone(folder / f"audio/{name}/{expression}.wav", hertz)
        (folder / "JPEGImages" / name).mkdir(parents=True)
        for frame, picture in zip(FRAMES, pictures, strict=True):
            path = folder / f"JPEGImages/{name}/{frame}.jpg"
            Image.fromarray(picture).save(path, quality=100, subsampling=0)
        meta[name] = {"frames": FRAMES, "expressions": expressions}
    (folder / "meta_expressions.json").write_text(json.dumps({"videos": meta}))
    (folder / "mask_dict.json").write_text(json.dumps(mask_dict))
    return folder


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def write_tone(path, hertz):
    path.parent.mkdir(parents=True, exist_ok=True)
    seconds = np.arange(16_000) / 16_000
    samples = np.sin(2 * np.pi * hertz * seconds) * np.sin(3 * np.pi * seconds) ** 2
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((12_000 * samples).astype("<i2").tobytes())


def write_masks(folder, masks_of=true_masks, videos=2, level=255):
    for video in range(videos):
        for expression in range(len(SENTENCES)):
            query = folder / f"v{video}/{expression}"
            query.mkdir(parents=True)
            for frame, mask in zip(FRAMES, masks_of(video, expression), strict=True):
                Image.fromarray(mask * np.uint8(level)).save(query / f"{frame}.png")
    return folder


def pixels_in(folder):
    """Every visible file's mode and pixels, as Pillow reads them, by path."""
    found = {}
    for path in folder.rglob("[!.]*"):
        if path.is_file():
            with Image.open(path) as image:
                found[path.relative_to(folder).as_posix()] = image.mode, image.tobytes()
    return found
