"""What the label formats share: numbered objects and classes, one owner per pixel, the images."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from earmark.core import rle
from earmark.exports.job import ExportJob, Target
from earmark.media.stills import FrameFiles

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    job: ExportJob
    objects: dict[int, Target]  # by id, from 1
    classes: dict[str, int]  # each name's id, from 1

    @classmethod
    def of(cls, job: ExportJob) -> "Dataset":
        """An object that two queries found under one class name is labelled once."""
        distinct: dict[object, Target] = {}
        for target in job.targets:
            distinct.setdefault((target.label, tuple(target.masks.items())), target)
        names = dict.fromkeys(job.class_name(answer) for answer in job.findings.answers)
        classes = {name: number for number, name in enumerate(names, 1)}
        return cls(job, dict(enumerate(distinct.values(), 1)), classes)

    def visible(self, frame: int) -> dict[int, Target]:
        return {number: target for number, target in self.objects.items() if frame in target.masks}

    def owners(self, frame: int) -> np.ndarray:
        """Each pixel's object id, or 0. The smaller mask wins an overlap; then the lower id."""
        size, ids = self.job.size, np.zeros(self.job.size, np.uint16)
        masks = {number: target.masks[frame] for number, target in self.visible(frame).items()}
        for number in sorted(masks, key=lambda n: (rle.area(masks[n], size), n), reverse=True):
            ids[rle.decode(masks[number], size)] = number
        return ids

    def describe(self, number: int) -> dict[str, object]:
        target = self.objects[number]
        return {"class": target.label, "query": target.answer.id, "instance": target.number}

    def image_names(self) -> list[str]:
        originals = self._originals()
        return [path.name for path in originals] or [f"{name}.jpg" for name in self.job.info.names]

    def write_images(self, folder: Path) -> None:
        """Labels are no use for training without the frames that they describe."""
        if self.job.video is None:
            log.warning("%s: the video is not at hand, so only labels are written", self.job.name)
            return
        folder.mkdir(parents=True)
        if originals := self._originals():
            for path in self.job.counted(originals):
                shutil.copyfile(path, folder / path.name)
            return
        names = self.image_names()
        for frame, image in self.job.frames():
            PIL.Image.fromarray(image).save(folder / names[frame], quality=95)

    def _originals(self) -> list[Path]:
        """Frame files that can be copied as they are. Readers disagree about turned ones."""
        video = self.job.video
        if isinstance(video, FrameFiles) and video.names == self.job.info.names and video.upright:
            return [video.paths[index] for index in video.kept]
        return []
