"""The one rule for "the same object": by place where two masks share a frame, else by looks."""

from collections.abc import Iterable

from earmark.core import boxes, rle
from earmark.core.prompt import Prompt
from earmark.core.rle import Rle, Size
from earmark.core.track import Instance

SAME_PLACE = 0.5  # IoU
# Products of two of the matcher's unit vectors. Look-alikes of one scene average about 0.6, and
# two views of one object about 0.8.
ALIKE = 0.6  # enough, where place and time also speak for it
SAME_LOOKS = 0.75  # enough by itself
AFTER_CUT = 0.8  # a new shot may show anything, even in the same place
_SAMPLES = 16
_ON_IT = 0.35  # of a part's area; a face's ellipse reaches past the head


def same_place(first: Rle, second: Rle, size: Size) -> bool:
    return rle.iou(first, second, size) > SAME_PLACE


def same_object(first: Instance, second: Instance, size: Size) -> bool:
    """Whether two tracks are in the same place on most of the frames that show both."""
    if first.digest == second.digest:
        return True
    both = sorted(set(first.masks).intersection(second.masks))
    sample = both[:: len(both) // _SAMPLES + 1]
    return 2 * sum(same_place(first.masks[f], second.masks[f], size) for f in sample) > len(sample)


def lies_on(part: Instance, whole: Instance, size: Size) -> bool:
    """Whether one track is the other or a part of it, such as its face, most of its time."""
    frames = sorted(part.masks)
    sample = frames[:: len(frames) // _SAMPLES + 1]
    shares = (
        rle.shared_area(part.masks[f], whole.masks[f], size) / max(rle.area(part.masks[f], size), 1)
        for f in sample
        if f in whole.masks
    )
    return 2 * sum(share > _ON_IT for share in shares) > len(sample)


def distinct(instances: Iterable[Instance], size: Size) -> list[Instance]:
    """The first track of each object."""
    kept: list[Instance] = []
    for instance in instances:
        if instance.masks and not any(same_object(instance, other, size) for other in kept):
            kept.append(instance)
    return kept


def marks(prompt: Prompt, runs: Rle | None, size: Size) -> bool:
    """Whether a prompt marks the object that has this mask on the prompt's frame."""
    if runs is None:
        return False
    if prompt.mask:
        return same_place(prompt.mask, runs, size)
    if prompt.box:
        return bool(boxes.iou(prompt.box, rle.box(runs, size)) > SAME_PLACE)
    mask, (height, width) = rle.decode(runs, size), size
    return all(
        mask[min(max(int(click.y), 0), height - 1), min(max(int(click.x), 0), width - 1)]
        for click in prompt.clicks
        if click.on_object
    )
