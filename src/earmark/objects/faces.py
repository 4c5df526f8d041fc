"""Every face: detected on each frame, and where a person's is not, their head in its place."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from earmark.cache.keys import code_of
from earmark.core import boxes, rle
from earmark.core.head import head_of
from earmark.core.rle import Box, Rle, Size
from earmark.objects.detect import objects_of
from earmark.objects.scene_features import SceneFeatures
from earmark.objects.spots import Spot, linked, on_every_frame
from earmark.objects.table import ObjectTable
from earmark.protocols import Detection

SURE_FACE = 0.6
_POSSIBLE = 0.35  # a fainter one counts only on a head, and this one only beside a sure one in time
_ON_THE_PERSON = 0.25  # of a face's box
_STANDING = 2.0  # a figure's height over its width
_SMALLEST_TURNED, _TURNED_SIDE = 64, 192  # pixels
_GROWN = 1.3  # the detector's box stops at the brows and the cheeks, and its ellipse sooner


def faces_of(features: SceneFeatures) -> ObjectTable:
    scene = features.scene
    key = "faces", features.models.identity, features.models.faces.identity, scene.tracked_by()
    return scene.memo.keep(ObjectTable, (*key, code_of(__name__)), lambda: _table(features))


def _table(features: SceneFeatures) -> ObjectTable:
    scene, model = features.scene, features.models.faces
    table = objects_of(features, "person", or_nearest=False)
    people = [each.instance for each in table.objects]
    owned, stray = [Spot(person.digest) for person in people], {}
    looks = on_every_frame(
        scene, "finding faces", (model.identity, code_of(__name__)), lambda _, i: model.find_all(i)
    )
    for frame, faces in looks:
        figures = {n: p.masks[frame] for n, p in enumerate(people) if frame in p.masks}
        theirs = _by_owner(faces, figures, scene.size)
        for number, figure in figures.items():
            owned[number].seen[frame] = _head(features, frame, figure, theirs[number])
        heads = [boxes.grown(owned[number].seen[frame].box, _GROWN) for number in figures]
        faces = [f for f in faces if not any(boxes.holds(head, f.box) for head in heads)]
        stray[frame] = [face for face in faces if face.score >= _POSSIBLE]
    others = [s for s in linked(scene, stray) if any(d.score >= SURE_FACE for d in s.seen.values())]

    def outline(box: Box) -> Rle:
        return rle.of_box(boxes.grown(box, _GROWN), scene.size, oval=True)

    found = (spot.as_object(scene, outline) for spot in (*owned, *others) if spot.seen)
    return ObjectTable(tuple(found), table.notes)


def _by_owner(
    faces: Sequence[Detection], figures: dict[int, Rle], size: Size
) -> dict[int, list[Detection]]:
    theirs: dict[int, list[Detection]] = {number: [] for number in figures}
    for face in faces if figures else ():
        runs = rle.of_box(face.box, size)
        shared = {number: rle.shared_area(runs, figure, size) for number, figure in figures.items()}
        owner = max(shared, key=shared.__getitem__)
        if shared[owner] > _ON_THE_PERSON * rle.area(runs, size):
            theirs[owner].append(face)
    return theirs


def _head(
    features: SceneFeatures, frame: int, figure: Rle, faces: Sequence[Detection]
) -> Detection:
    """A sure face on the figure's head, or anywhere on one that is not standing; else the head."""
    size = features.scene.size
    head, (width, height) = head_of(figure, size), boxes.extent(rle.box(figure, size))
    on_head = [f for f in faces if boxes.shared_area(f.box, head) > 0.3 * boxes.area(f.box)]
    if on_head and on_head[0].score >= SURE_FACE:
        return on_head[0]
    if height < _STANDING * width and width >= _SMALLEST_TURNED:
        turned = _by_owner(_turned(features, frame, figure), {0: figure}, size)[0]
        best = max([*faces, *turned], key=lambda face: face.score, default=None)
        if best and best.score >= SURE_FACE:
            return best
    corners = np.array([boxes.grown(head, 1.1 / _GROWN), *(face.box for face in on_head[:1])])
    x0, y0, x1, y1 = np.concatenate([corners[:, :2].min(0), corners[:, 2:].max(0)]).tolist()
    return Detection((x0, y0, x1, y1), max((face.score for face in on_head), default=0.0), "head")


def _turned(features: SceneFeatures, frame: int, figure: Rle) -> list[Detection]:
    """The faces that show when a figure is turned on its side or upside down."""
    box, found = rle.box(figure, features.scene.size), []
    scale = _TURNED_SIDE / (1.1 * boxes.extent(box).max())
    for degrees in (90, 180, 270):
        view = cv2.getRotationMatrix2D(boxes.centre(box).tolist(), degrees, scale)
        view[:, 2] += _TURNED_SIDE / 2 - boxes.centre(box)
        picture = cv2.warpAffine(features.scene.frames[frame], view, (_TURNED_SIDE,) * 2)
        for face in features.models.faces.find_all(np.asarray(picture, np.uint8)):
            corners = cv2.transform(
                np.reshape(face.box, (1, 2, 2)), cv2.invertAffineTransform(view)
            )
            found.append(replace(face, box=tuple(np.sort(corners[0], 0).ravel().tolist())))
    return found
