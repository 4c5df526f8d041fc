"""How one box stands to another, from 0 (not at all) to 1. Arrays hold a box in each row."""

import numpy as np
from scipy.special import expit

from earmark.core import boxes
from earmark.core.camera import Floats
from earmark.core.motion import Path, ramp
from earmark.core.query import Link

OF_TRAVEL = (Link.TOWARD, Link.AWAY, Link.FOLLOWING)
COMPARING = (Link.NEAREST, Link.FARTHEST)  # only the best of the objects has such a place
_SIDES = {Link.LEFT: (1, 0), Link.RIGHT: (-1, 0), Link.ABOVE: (0, 1), Link.BELOW: (0, -1)}
_STEEP = 6  # half an object's size to one side leaves no doubt


def placed(link: Link, own: Floats, other: Floats) -> Floats:
    """On one frame."""
    offset, size = _offset(own, other), _size(own, other)
    gap = np.linalg.norm(
        np.maximum(own[:, :2] - other[:, 2:], other[:, :2] - own[:, 2:]).clip(0), axis=1
    )
    near = np.exp(-1.5 * gap / size - 0.2 * np.linalg.norm(offset, axis=1))
    shared = boxes.shared_area(own, other)
    nearer = (own[:, 3] - other[:, 3]) / size + 0.1 * np.log(boxes.area(own) / boxes.area(other))
    match link:
        case Link.LEFT | Link.RIGHT | Link.ABOVE | Link.BELOW:
            return expit(_STEEP * offset @ _SIDES[link]) * np.sqrt(near)
        case Link.BEHIND | Link.FRONT:
            return expit(_STEEP * (nearer if link == Link.FRONT else -nearer)) * np.sqrt(near)
        case Link.NEAREST | Link.FARTHEST:
            distance = np.linalg.norm(offset, axis=1) * size / np.sqrt(boxes.area(other))
            return (1 if link == Link.NEAREST else distance) / (1 + distance)
        case Link.ON:
            touches = ramp(shared / np.minimum(boxes.area(own), boxes.area(other)), -0.05, 0.25)
            return touches * near**0.5 * expit(_STEEP * offset[:, 1] + 2)
        case Link.IN:
            return shared / boxes.area(own)
        case Link.HOLDING:
            return near * ramp(shared / boxes.area(other), -0.5, 0.6)
    return near


def travels(link: Link, own: Floats, other: Floats, paths: tuple[Path, Path]) -> float:
    """Over the frames that show both, in order."""
    mover, landmark = paths
    offset = _offset(own, other)
    distance = np.linalg.norm(offset, axis=1)
    way, its_way = (path.course[-1] - path.course[0] for path in paths)
    if link == Link.FOLLOWING:
        agree = way @ its_way / max(float(np.linalg.norm(way) * np.linalg.norm(its_way)), 1e-9)
        growth = np.log(boxes.area(other) / boxes.area(own)).mean()
        ahead = np.append(offset.mean(0), growth / 2) @ way / max(np.linalg.norm(way), 1e-9)
        both_move = min(mover.mobility, landmark.mobility)
        return float(ramp(agree, 0, 0.7) * expit(_STEEP * ahead) * both_move)
    distance = distance if link == Link.TOWARD else distance[::-1]
    closed = (np.maximum.accumulate(distance) - distance).max()
    # Where the landmark does the walking, the gap closes too.
    share = mover.distances.max() / max(mover.distances.max(), landmark.distances.max(), 1e-9)
    return float(ramp(closed, 0.1, 0.8) * mover.mobility * np.sqrt(share))


def _size(own: Floats, other: Floats) -> Floats:
    return np.sqrt((boxes.area(own) + boxes.area(other)) / 2)


def _offset(own: Floats, other: Floats) -> Floats:
    """From centre to centre, in their mean size."""
    return (other[:, :2] + other[:, 2:] - own[:, :2] - own[:, 2:]) / 2 / _size(own, other)[:, None]
