"""Label formats that keep every pixel: COCO, YouTube-VIS, DAVIS, MOTS and CVAT."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import PIL.Image

from earmark.core import rle
from earmark.core.rle import Rle, Size
from earmark.errors import InputError
from earmark.exports.dataset import Dataset
from earmark.exports.job import ExportJob, printable
from earmark.exports.record import write_json
from earmark.exports.stencil import Stencil

DAVIS_MAX_OBJECTS = 254  # 255 means void
MOTS_MAX_OBJECTS = 999


def write_coco(job: ExportJob, folder: Path) -> None:
    data, (height, width) = Dataset.of(job), job.size
    images = [
        {"id": frame + 1, "file_name": name, "width": width, "height": height}
        for frame, name in enumerate(data.image_names())
    ]
    shown = [(f, *each) for f in range(job.length) for each in data.visible(f).items()]
    annotations = [
        {
            "id": serial,
            "image_id": frame + 1,
            "category_id": data.classes[target.label],
            "track_id": number,
            "segmentation": rle.as_coco(target.masks[frame], job.size),
            "area": rle.area(target.masks[frame], job.size),
            "bbox": _bbox(target.masks[frame], job.size),
            "iscrowd": 0,
            "score": target.confidence(frame),
        }
        for serial, (frame, number, target) in enumerate(shown, 1)
    ]
    _write_annotations(data, folder, images=images, annotations=annotations)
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
    # Class 10 means "ignore", so it is passed over.
    classes = {name: number + (number >= 10) for name, number in data.classes.items()}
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


def write_cvat(job: ExportJob, path: Path) -> None:
    """ "CVAT for images 1.1". Mask tracks can break a job, so identity goes in an attribute."""
    data, root = Dataset.of(job), ElementTree.Element("annotations")
    _add(root, "version", "1.1")
    task = _add(_add(root, "meta"), "task")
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
    for frame, name in enumerate(job.counted(data.image_names())):
        image = _add(
            root, "image", id=frame, name=printable(name), width=job.size[1], height=job.size[0]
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
    categories = [
        {"id": number, "name": name, "supercategory": "object"}
        for name, number in data.classes.items()
    ]
    header = {"info": {"description": "model-labelled by earmark"}, "licenses": []}
    folder.mkdir()
    write_json(folder / "annotations.json", {**header, "categories": categories, **lists})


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
