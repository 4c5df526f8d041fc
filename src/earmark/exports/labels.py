"""Label formats that keep every pixel: COCO, YouTube-VIS, DAVIS, MOTS and CVAT."""

import math
import shutil
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image

from earmark import language
from earmark.core import rle
from earmark.core.rle import Rle, Size
from earmark.errors import InputError
from earmark.exports.dataset import Dataset
from earmark.exports.job import ExportJob, printable
from earmark.exports.record import write_json
from earmark.exports.stencil import Stencil
from earmark.language.nouns import kinds
from earmark.media.source import numbered

DAVIS_MAX_OBJECTS = 254  # 255 means void
MOTS_MAX_OBJECTS = 999
MOTS_CLASSES, MOTS_IGNORED = {"car": 1, "person": 2}, 10


def coco_entries(
    data: Dataset, image_ids: Iterator[int], annotation_ids: Iterator[int]
) -> tuple[list[dict[str, object]], list[dict[str, object]]]:
    """The images and their annotations."""
    size, names = data.job.size, data.image_names()
    ids = dict(zip(data.frames, image_ids, strict=False))
    images = [
        {"id": ids[frame], "file_name": names[frame], "width": size[1], "height": size[0]}
        for frame in data.frames
    ]
    annotations = [
        {
            "id": next(annotation_ids),
            "image_id": ids[frame],
            "category_id": data.classes[target.label],
            "track_id": number,
            "segmentation": rle.as_coco(target.masks[frame], size),
            "area": rle.area(target.masks[frame], size),
            "bbox": _bbox(target.masks[frame], size),
            "iscrowd": 0,
            "score": target.confidence(frame),
        }
        for frame in data.frames
        for number, target in data.visible(frame).items()
    ]
    return images, annotations


def coco_header(classes: Mapping[str, int]) -> dict[str, object]:
    categories = [
        {"id": id, "name": name, "supercategory": "object"} for name, id in classes.items()
    ]
    info = {"description": "model-labelled by earmark"}
    return {"info": info, "licenses": [], "categories": categories}


def write_coco(job: ExportJob, folder: Path) -> None:
    images, annotations = coco_entries(data := Dataset.of(job), count(1), count(1))
    _write_annotations(data, folder, images=images, annotations=annotations)
    (folder / "annotations").mkdir()  # Datumaro looks only where COCO itself keeps it
    shutil.copyfile(folder / "annotations.json", folder / "annotations/instances_default.json")
    data.write_images(folder / "images")


def write_ytvis(job: ExportJob, folder: Path) -> None:
    data, (height, width) = Dataset.of(job), job.size
    names = [f"{job.title}/{name}" for name in data.image_names()]
    video = {"id": 1, "width": width, "height": height, "length": job.length, "file_names": names}
    annotations = []
    for number, target in data.objects.items():
        masks = [target.masks.get(frame) for frame in range(job.length)]
        annotations.append(
            {
                "id": number,
                "video_id": 1,
                "category_id": data.classes[target.label],
                "iscrowd": 0,
                "width": width,
                "height": height,
                "score": target.answer.probability,
                "segmentations": [runs and rle.as_coco(runs, job.size) for runs in masks],
                "areas": [runs and rle.area(runs, job.size) for runs in masks],
                "bboxes": [runs and _bbox(runs, job.size) for runs in masks],
            }
        )
    _write_annotations(data, folder, videos=[video], annotations=annotations)
    data.write_images(folder / "JPEGImages" / job.title)


def write_davis(job: ExportJob, folder: Path) -> None:
    data = _at_most(DAVIS_MAX_OBJECTS, job)
    (folder / job.title).mkdir(parents=True)
    palette = _davis_palette()
    for frame, name in enumerate(job.counted(job.info.names)):
        picture = PIL.Image.fromarray(data.owners(frame).astype(np.uint8))
        picture.putpalette(palette)
        picture.save(folder / job.title / f"{name}.png", compress_level=1)
    write_json(folder / "objects.json", {n: data.describe(n) for n in data.objects}, indent=2)


def write_mots(job: ExportJob, path: Path) -> None:
    """Frames count from 1, as in MOTSChallenge."""
    data, (height, width) = _at_most(MOTS_MAX_OBJECTS, job), job.size
    spare = (number for number in count(3) if number != MOTS_IGNORED)
    classes = {name: _mots_class(name) or next(spare) for name in data.classes}
    ids = {number: 1000 * classes[target.label] + number for number, target in data.objects.items()}
    with path.open("w", encoding="ascii", newline="\n") as file:
        for frame in job.counted(range(job.length)):
            owners = data.owners(frame)
            for number in data.visible(frame):
                if (runs := rle.encode(owners == number)) != rle.empty(job.size):
                    print(
                        frame + 1, ids[number], ids[number] // 1000, height, width, runs, file=file
                    )
    write_json(path.with_suffix(".json"), {ids[n]: data.describe(n) for n in ids}, indent=2)


def _mots_class(name: str) -> int | None:
    """The two that MOTS defines."""
    noun = language.parse(name).subject.noun if any(map(str.isalnum, name)) else ""
    return next((n for kind, n in MOTS_CLASSES.items() if kind in (noun, *kinds(noun))), None)


def write_cvat(job: ExportJob, path: Path) -> None:
    """ "CVAT for images 1.1". Mask tracks can break a job, so identity goes in an attribute."""
    data, root = Dataset.of(job), ElementTree.Element("annotations")
    _add(root, "version", "1.1")
    task = _add(_add(root, "meta"), "task")
    # CVAT goes by an image's name, or else by its number in the whole video.
    skipped = (
        job.video.skipped if job.video else math.ceil((job.info.start or 0) * job.info.fps - 1e-6)
    )
    names = data.image_names()
    if job.info.names == numbered(job.length) and not data.files:
        names = [f"frame_{skipped + frame:06}" for frame in range(job.length)]
    _add(task, "size", job.length)
    _add(task, "mode", "annotation")
    labels = _add(task, "labels")
    for name in data.classes:
        label = _add(labels, "label")
        _add(label, "name", name)
        _add(label, "type", "mask")
        attribute = _add(_add(label, "attributes"), "attribute")
        for tag, text in ("name", "track_id"), ("mutable", False), ("input_type", "text"):
            _add(attribute, tag, text)
        _add(attribute, "default_value", "")
        _add(attribute, "values", "")
    for frame, name in enumerate(job.counted(names)):
        image = _add(
            root,
            "image",
            id=skipped + frame,
            name=printable(name),
            width=job.size[1],
            height=job.size[0],
        )
        for number, target in data.visible(frame).items():
            if stencil := Stencil.of_runs(target.masks[frame], job.size):
                mask = _add(
                    image, "mask", label=target.label, group_id=number, **_cvat_mask(stencil)
                )
                _add(mask, "attribute", number, name="track_id")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _cvat_mask(stencil: Stencil) -> dict[str, object]:
    """Runs go row by row inside the box, and start with background."""
    pixels = stencil.pixels.ravel()
    changes = np.flatnonzero(np.diff(pixels, prepend=np.uint8(0)))
    runs = np.diff(changes, prepend=0, append=pixels.size)
    return {
        "source": "auto",
        "occluded": 0,
        "rle": ", ".join(map(str, runs)),
        "left": stencil.where[1].start,
        "top": stencil.where[0].start,
        "width": stencil.pixels.shape[1],
        "height": stencil.pixels.shape[0],
        "z_order": 0,
    }


def _add(
    parent: ElementTree.Element, tag: str, text: object = None, /, **attributes: object
) -> ElementTree.Element:
    child = ElementTree.SubElement(parent, tag, {k: str(v) for k, v in attributes.items()})
    child.text = None if text is None else str(text)
    return child


def _write_annotations(data: Dataset, folder: Path, **lists: object) -> None:
    folder.mkdir()
    write_json(folder / "annotations.json", coco_header(data.classes) | lists)


def _bbox(runs: Rle, size: Size) -> list[float]:
    left, top, right, bottom = rle.box(runs, size)
    return [left, top, right - left, bottom - top]


def _at_most(limit: int, job: ExportJob) -> Dataset:
    data = Dataset.of(job)
    if len(data.objects) > limit:
        raise InputError(f"{job.name} holds {limit} objects, not {len(data.objects)}; use coco")
    return data


def _davis_palette() -> list[int]:
    """The PASCAL VOC colours: an id's bits are dealt out to red, green and blue, highest first."""
    return [
        sum((number >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
        for number in range(256)
        for channel in range(3)
    ]
