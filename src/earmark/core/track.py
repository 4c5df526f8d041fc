"""The one track type that every stage, model and writer speaks."""

import hashlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from earmark.core import rle
from earmark.core.rle import Mask, Rle, Size


def stretches(frames: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of frames."""
    shown = set(frames)
    firsts = sorted(frame for frame in shown if frame - 1 not in shown)
    lasts = sorted(frame for frame in shown if frame + 1 not in shown)
    return list(zip(firsts, lasts, strict=True))


@dataclass(frozen=True)
class Instance:
    """One object. Both mappings are by frame number, and skip frames where it is not visible."""

    masks: Mapping[int, Rle]
    confidence: Mapping[int, float] = field(default_factory=dict)  # 0 to 1; missing means 1

    @cached_property
    def digest(self) -> str:
        """Equal for equal masks, to key what is measured on them."""
        digest = hashlib.sha256()
        for frame in sorted(self.masks):
            digest.update(f"{frame} {self.masks[frame]}\n".encode())
        return digest.hexdigest()

    def on(self, frames: Container[int]) -> "Instance":
        """What shows of it on these frames."""
        if all(frame in frames for frame in self.masks):
            return self
        masks = {frame: self.masks[frame] for frame in self.masks if frame in frames}
        return Instance(masks, {f: sure for f, sure in self.confidence.items() if f in masks})

    def is_from(self, other: "Instance") -> bool:
        """Whether it is the other, or what `on` left of it."""
        return self.digest == other.digest or all(
            other.masks.get(frame) == runs for frame, runs in self.masks.items()
        )

    def appearances(self) -> list[tuple[int, int]]:
        """The first and last frame of each stretch on screen."""
        return stretches(self.masks)


@dataclass(frozen=True)
class Track:
    """Masks for `length` frames. An instance's position in `instances` is its id."""

    size: Size
    length: int
    instances: tuple[Instance, ...] = ()
    merged: bool = False  # the source gave only a union, so its instance may be several objects

    def __post_init__(self) -> None:
        if min(self.size) < 1 or self.length < 1:
            raise ValueError(f"a track cannot have {self.length} frames of size {self.size}")
        for instance in self.instances:
            if instance.masks and not 0 <= min(instance.masks) <= max(instance.masks) < self.length:
                raise ValueError(f"a mask lies outside the track's {self.length} frames")

    @property
    def is_empty(self) -> bool:
        return not any(instance.masks for instance in self.instances)

    def rle(self, frame: int) -> Rle:
        """The union of the instances on one frame."""
        return rle.union([i.masks[frame] for i in self.instances if frame in i.masks], self.size)

    def mask(self, frame: int) -> Mask:
        return rle.decode(self.rle(frame), self.size)

    def check_masks(self) -> None:
        """Check every run. Call this on tracks from outside: a file, a worker, a user's code."""
        for instance in self.instances:
            for frame, runs in instance.masks.items():
                if not rle.is_valid(runs, self.size):
                    raise ValueError(f"the mask on frame {frame} does not have size {self.size}")
