"""Number plates: on every frame, each vehicle is enlarged and shown to the finder."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import expit

from earmark.cache.keys import code_of
from earmark.core import boxes, rle
from earmark.core.rle import Box, Image, Rle
from earmark.language.privacy import PLATE
from earmark.models.owl import Owl
from earmark.objects.detect import may_be_in_view, objects_of
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.spots import Spot, linked, on_every_frame
from earmark.objects.table import ObjectTable
from earmark.objects.vocabulary import photo_of
from earmark.protocols import Detection

VEHICLES = ("car", "truck", "bus", "motorcycle")
SURE_PLATE = float(expit(-2.3))  # the finder's scores are low, even for a plain one
_POSSIBLE, _PLAIN = float(expit(-3.0)), float(expit(-1.5))
_NAMES = ("license plate", "number plate")
_RIVALS = ("wheel", "headlight", "car window", "car", "car door", "side mirror", "person")
_SHEET, _MOST_ACROSS = 768, 3  # vehicles share one picture, since a pass costs the same for any
_SMALLEST_VEHICLE = 48  # pixels wide; the plate of a smaller one is a dozen, and cannot be read
_MOST_EACH = 2  # its own, and that of a neighbour in the same box
_WIDEST = 0.5  # of a vehicle
_GROWN = 1.15


def plates_of(features: SceneFeatures) -> ObjectTable:
    key = "plates", features.models.identity, features.scene.tracked_by(), code_of(__name__)
    return features.scene.memo.keep(ObjectTable, key, lambda: _table(features, key))


def plates_in(image: Image, vehicles: Sequence[Box], finder: Owl) -> list[Detection]:
    """On these vehicles, and in the whole picture, where one may be seen without its vehicle."""
    size = image.shape[0], image.shape[1]
    large = [box for box in vehicles if boxes.extent(box).max() >= _SMALLEST_VEHICLE]
    parts = [(0, 0, size[1], size[0]), *(boxes.inside(boxes.grown(b, 1.1), size) for b in large)]
    most = _MOST_ACROSS**2
    sheets = (parts[at : at + most] for at in range(0, len(parts), most))
    anywhere, *on_each = (plates for sheet in sheets for plates in _on_sheet(image, sheet, finder))
    found = [plate for plates in on_each for plate in _best(plates)[:_MOST_EACH]]
    found += [
        p
        for p in anywhere
        if p.score >= _PLAIN and not any(boxes.holds(b, p.box) for b in parts[1:])
    ]
    return _best(found)


def _best(plates: list[Detection]) -> list[Detection]:
    return boxes.distinct(plates, lambda plate: (plate.box, plate.score))


def _on_sheet(
    image: Image, parts: Sequence[tuple[int, int, int, int]], finder: Owl
) -> list[list[Detection]]:
    across = int(np.ceil(np.sqrt(len(parts))))
    side, sheet = _SHEET // across, np.full((_SHEET, _SHEET, 3), 128, np.uint8)
    for at, (x0, y0, x1, y1) in enumerate(parts):
        method = cv2.INTER_AREA if x1 - x0 > side else cv2.INTER_CUBIC
        tile = cv2.resize(image[y0:y1, x0:x1], (side, side), interpolation=method)
        sheet[at // across * side :, at % across * side :][:side, :side] = tile
    survey = finder.survey(sheet)
    logits = Owl.logits(survey, finder.embed_bank((*map(photo_of, (*_NAMES, *_RIVALS)),)))
    own, rival = logits[:, : len(_NAMES)].max(1), logits[:, len(_NAMES) :].max(1)
    likely = (expit(own) >= _POSSIBLE) & (own > rival)
    found: list[list[Detection]] = [[] for _ in parts]
    for box, score in zip(Owl.boxes(survey)[likely] / side, expit(own[likely]), strict=True):
        column, row = boxes.centre(box).astype(int)
        if (at := row * across + column) >= len(parts):
            continue
        # What is as wide as the vehicle is more likely its bumper.
        if boxes.extent(box).max() <= _WIDEST or score >= _PLAIN:
            shares = (box.reshape(2, 2) - (column, row)).clip(0, 1)
            x0, y0, x1, y1 = (parts[at][:2] + shares * boxes.extent(parts[at])).ravel().tolist()
            found[at].append(Detection((x0, y0, x1, y1), float(score), PLATE))
    return found


def _table(features: SceneFeatures, key: object) -> ObjectTable:
    scene, kinds = features.scene, [k for k in VEHICLES if may_be_in_view(features, k)]
    tables = [objects_of(features, kind, or_nearest=False) for kind in kinds]
    vehicles = {o.instance.digest: o.instance for table in tables for o in table.objects}
    glances = set(scene.spaced(4))

    def on(frame: int) -> dict[str, Box]:
        shown = {name: v.masks[frame] for name, v in vehicles.items() if frame in v.masks}
        return {name: rle.box(runs, scene.size) for name, runs in shown.items()}

    def detect(frame: int, image: Image) -> list[Detection]:
        if not (shown := on(frame)) and frame not in glances:
            return []
        scale = image.shape[1] / scene.size[1]
        large = [boxes.scaled(box, scale) for box in shown.values()]
        return plates_in(image, large, features.models.finder)

    def with_owner(spot: Spot) -> Spot:
        frame, plate = max(spot.seen.items(), key=lambda seen: seen[1].score)
        runs = outline(plate.box)
        shared = {n: rle.shared_area(runs, vehicles[n].masks[frame], scene.size) for n in on(frame)}
        owner = max(filter(shared.get, shared), key=shared.__getitem__, default=None)
        return replace(spot, owner=owner)

    def outline(box: Box) -> Rle:
        return rle.of_box(boxes.grown(box, _GROWN), scene.size)

    spots = linked(scene, dict(on_every_frame(scene, "finding number plates", key, detect)))
    sure = (spot for spot in spots if any(d.score >= SURE_PLATE for d in spot.seen.values()))
    found = tuple(with_owner(spot).as_object(scene, outline) for spot in sure)
    return ObjectTable(found, tuple(note for table in tables for note in table.notes))
