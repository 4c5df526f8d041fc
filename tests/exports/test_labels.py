"""Each label format, read back by a reader that earmark does not share code with."""

import csv
import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
import supervision
from mediafiles import (
    SIZE,
    answer,
    difference,
    disc,
    export,
    findings,
    iou,
    rolling_ball,
    save,
    write_clip,
)
from pycocotools import mask as coco
from pycocotools.coco import COCO
from readers import datumaro_items, read, trackeval_pedestrians

from earmark import exports
from earmark.core import rle
from earmark.media.video import open_video

FRAMES, _ = rolling_ball(3)
NOTHING = np.zeros(SIZE, bool)
RING = [disc(40 + n, 50, 30) & ~disc(40 + n, 50, 12) for n in range(3)]
SPLIT = [NOTHING, disc(100, 20, 12) | disc(110, 70, 10), disc(0, 0, 9)]
PART = [disc(20, 50, 6)] * 3  # lies on the ring
VIDEO = open_video(FRAMES, fps=10)
FOUND = findings(
    VIDEO,
    answer(PART, subject='a <"&>: tag'),
    answer(RING, SPLIT, id=1, subject="flower pot"),
    answer(RING, id=2, subject="bear", present=False),
    answer(RING, id=3, subject="flower pot", text="=1+1"),
)
CLASSES = ['a <"&>: tag', "flower pot", "bear"]
OBJECTS = {1: (CLASSES[0], PART), 2: (CLASSES[1], RING), 3: (CLASSES[1], SPLIT)}
SHOWN = {(f, n) for n, (_, masks) in OBJECTS.items() for f in range(3) if masks[f].any()}


def owned(frame, number):
    return OBJECTS[number][1][frame] & ~(PART[frame] & (number != 1))


def test_coco(tmp_path):
    folder = export(FOUND, VIDEO, "coco", tmp_path)
    data = COCO(folder / "annotations.json")
    assert {(a["image_id"] - 1, a["track_id"]) for a in data.anns.values()} == SHOWN
    for entry in data.anns.values():
        name, masks = OBJECTS[entry["track_id"]]
        assert data.cats[entry["category_id"]]["name"] == name
        assert np.array_equal(data.annToMask(entry), masks[entry["image_id"] - 1])
        assert entry["area"] == masks[entry["image_id"] - 1].sum()
        assert entry["bbox"] == coco.toBbox(entry["segmentation"]).tolist()
    dataset = supervision.DetectionDataset.from_coco(
        str(folder / "images"), str(folder / "annotations.json"), force_masks=True
    )
    _, image, detections = dataset[1]
    assert difference(image[..., ::-1], FRAMES[1]) < 3
    assert np.array_equal(detections.mask, [PART[1], RING[1], SPLIT[1]])


def test_ytvis(tmp_path):
    folder = export(FOUND, VIDEO, "ytvis", tmp_path, label="thing")
    data = json.loads((folder / "annotations.json").read_bytes())
    assert [category["name"] for category in data["categories"]] == ["thing"]
    assert [(folder / "JPEGImages" / n).exists() for n in data["videos"][0]["file_names"]] == [
        True
    ] * 3
    for entry, (_, masks) in zip(data["annotations"], OBJECTS.values(), strict=True):
        assert entry["areas"] == [mask.sum() or None for mask in masks]
        assert np.array_equal(
            [coco.decode(s) if s else NOTHING for s in entry["segmentations"]], masks
        )


def test_davis_gives_an_overlap_to_the_smaller_object(tmp_path):
    folder = export(FOUND, VIDEO, "davis", tmp_path)
    for frame in range(3):
        with PIL.Image.open(folder / "video" / f"0000{frame}.png") as picture:
            assert (picture.mode, len(picture.getpalette())) == ("P", 768)
            assert picture.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]
            assert np.array_equal(picture, sum(n * owned(frame, n) for n in OBJECTS))
    assert json.loads((folder / "objects.json").read_bytes())["3"]["instance"] == 1


def test_mots(tmp_path):
    seen = set()
    for line in export(FOUND, VIDEO, "mots", tmp_path).read_text().splitlines():
        *numbers, counts = line.split(" ")
        frame, id, kind, *size = map(int, numbers)
        assert id // 1000 == kind == CLASSES.index(OBJECTS[id % 1000][0]) + 3
        assert np.array_equal(
            coco.decode({"size": size, "counts": counts}), owned(frame - 1, id % 1000)
        )
        seen.add((frame - 1, id % 1000))
    assert seen == SHOWN


def test_trackeval_finds_the_people_in_mots_whatever_was_asked_first(tmp_path):
    subjects = ("dog", PART), ("taxi", SPLIT), ("woman", [disc(90, 45, 9)] * 3)
    found = [answer(masks, id=n, subject=name) for n, (name, masks) in enumerate(subjects)]
    path = export(findings(VIDEO, *found), VIDEO, "mots", tmp_path / "out")
    assert [line.split()[2] for line in path.read_text().splitlines()[-3:]] == ["3", "1", "2"]
    (tmp_path / "earmark").mkdir()
    shutil.copy(path, tmp_path / "earmark")
    truth = (f"{n} 2001 2 96 128 {rle.encode(disc(90, 45, 9))}\n" for n in (1, 2, 3))
    (tmp_path / "mots.txt").write_text("".join(truth))
    assert read(trackeval_pedestrians, tmp_path, 3) == [pytest.approx(1), 3]


def datumaro_reads(path):
    if path.suffix != ".xml":
        return read(datumaro_items, path, "coco_instances")
    (path.parent / "images").mkdir()  # CVAT has the task's frames, and Datumaro wants them too
    for image in ElementTree.parse(path).findall("image"):
        (path.parent / "images" / image.get("name")).touch()
    return read(datumaro_items, path, "cvat")


@pytest.mark.parametrize("name", ["coco", "cvat"])
def test_datumaro_reads_the_masks(tmp_path, name):
    items = datumaro_reads(export(FOUND, VIDEO, name, tmp_path))
    assert [item["shapes"] for item in items] == [
        sorted([name, int(masks[f].sum())] for name, masks in OBJECTS.values() if masks[f].any())
        for f in range(3)
    ]


@pytest.mark.parametrize("suffix", ["mp4", "avi"])
def test_cvat_numbers_frames_as_the_whole_video_does(tmp_path, suffix):
    clip = write_clip(tmp_path / f"a.{suffix}", FRAMES * 4, rate=10)
    video = open_video(clip, start=0.45, end=0.75)
    path = export(findings(video, answer(RING)), video, "cvat", tmp_path)
    items = datumaro_reads(path)
    assert [(i["id"], i["frame"]) for i in items] == [(f"frame_00000{n}", n) for n in (5, 6, 7)]


def test_cvat(tmp_path):
    root = ElementTree.parse(export(FOUND, VIDEO, "cvat", tmp_path)).getroot()
    assert [name.text for name in root.findall("meta/task/labels/label/name")] == CLASSES
    seen = set()
    for frame, image in enumerate(root.findall("image")):
        for shape in image.findall("mask"):
            left, top, width, height = (
                int(shape.get(k)) for k in ("left", "top", "width", "height")
            )
            runs = [int(run) for run in shape.get("rle").split(",")]
            mask = NOTHING.copy()
            pixels = np.repeat(np.arange(len(runs)) % 2, runs).reshape(height, width)
            mask[top : top + height, left : left + width] = pixels
            number = int(shape.findtext("attribute[@name='track_id']"))
            assert shape.get("label") == OBJECTS[number][0]
            assert np.array_equal(mask, OBJECTS[number][1][frame])
            seen.add((frame, number))
    assert seen == SHOWN


def test_yolo_keeps_holes_and_parts_in_one_row_and_says_how(tmp_path, caplog):
    folder = export(FOUND, VIDEO, "yolo", tmp_path)
    paths = (str(folder / name) for name in ("images", "labels", "data.yaml"))
    dataset = supervision.DetectionDataset.from_yolo(*paths, force_masks=True)
    assert dataset.classes == CLASSES
    detections = dataset.annotations[str(folder / "images/00001.jpg")]
    assert detections.class_id.tolist() == [0, 1, 1]
    for mask, (_, masks) in zip(detections.mask, OBJECTS.values(), strict=True):
        assert iou(mask, masks[1]) > 0.95
    assert "holes or separate parts" in caplog.text


def test_frame_files_keep_their_names_and_bytes(tmp_path):
    for number, frame in zip((2, 10, 11), FRAMES, strict=True):
        PIL.Image.fromarray(frame).save(tmp_path / f"shot.{number}.png")
    video = open_video(tmp_path)
    save(replace(FOUND, video=video.info()), tmp_path, video, ["coco", "yolo"], preview=True)
    images = json.loads((tmp_path / "exports/coco/annotations.json").read_bytes())["images"]
    assert [image["file_name"] for image in images] == ["shot.2.png", "shot.10.png", "shot.11.png"]
    copy = tmp_path / "exports/yolo/images/shot.2.png"
    assert copy.read_bytes() == (tmp_path / "shot.2.png").read_bytes()
    assert (tmp_path / "exports/yolo/labels/shot.2.txt").exists()
    assert open_video(tmp_path).info() == video.info()  # writing beside the frames added none


def test_csv(tmp_path):
    with export(FOUND, None, "csv", tmp_path).open(encoding="utf-8", newline="") as file:
        rows = {(r["frame"], r["query"], r["instance"]): r for r in csv.DictReader(file)}
    assert len(rows) == 3 + 3 + 2 + 3
    row = rows["2", "1", "0"]
    measures = [float(row[key]) for key in ("time", "x0", "y0", "x1", "y1", "area", "confidence")]
    assert measures == [0.2, 12, 20, 73, 81, RING[2].sum(), 1]
    assert rows["0", "3", "0"]["text"] == "'=1+1"


def test_arrays_and_detections():
    track = FOUND.answers[1].track
    assert np.array_equal(exports.arrays.instance_masks(track), [RING, SPLIT])
    assert np.array_equal(exports.arrays.masks(track), np.logical_or(RING, SPLIT))
    first, second, _ = exports.arrays.detections(FOUND)
    assert (first.tracker_id.tolist(), second.tracker_id.tolist()) == ([1, 2], [1, 2, 3])
    assert np.array_equal(second.mask, [PART[1], RING[1], SPLIT[1]])
    assert second["class_name"].tolist() == [name for name, _ in OBJECTS.values()]
    assert [len(d) for d in exports.arrays.detections(findings(VIDEO, FOUND.answers[2]))] == [0] * 3


@pytest.mark.parametrize("name", [name for name in exports.EXPORTS if "blur" not in name])
def test_no_target_is_still_an_answer_in_every_format(tmp_path, name):
    video = open_video(write_clip(tmp_path / "a.mp4", FRAMES))
    options = {"background": "white"} if name == "replace" else {}
    path = export(findings(video, FOUND.answers[2]), video, name, tmp_path, **options)
    assert path.exists() and path.parent == tmp_path / "exports" and path.name.startswith(name)
