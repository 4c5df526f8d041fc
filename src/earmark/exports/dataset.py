"""What the label formats share: numbered objects and classes, one owner per pixel, the images."""

import logging
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import PIL.Image

from earmark.core import rle
from earmark.exports.job import ExportJob, Target
from earmark.media.pages import Page, is_plain_jpeg
from earmark.media.stills import FrameFiles

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    job: ExportJob
    objects: dict[int, Target]  # by id, from 1
    classes: dict[str, int]  # each name's id, from 1
    every: int = 1  # only these frames are written
    prefix: str = ""  # of its files' names, where they share a folder with other videos'

    @classmethod
    def of(cls, job: ExportJob) -> "Dataset":
        """An object that two queries found under one class name is labelled once."""
        distinct: dict[object, Target] = {}
        for target in job.targets:
            distinct.setdefault((target.label, tuple(target.masks.items())), target)
        names = dict.fromkeys(job.class_name(answer) for answer in job.findings.answers)
        classes = {name: number for number, name in enumerate(names, 1)}
        return cls(job, dict(enumerate(distinct.values(), 1)), classes)

    @property
    def frames(self) -> range:
        return range(0, self.job.length, self.every)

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
        files = [page.path.name for page in self.files]
        return [self.prefix + name for name in files or (f"{n}.jpg" for n in self.job.info.names)]

    def write_images(self, folder: Path) -> None:
        """Labels are no use for training without their frames. No metadata goes with them."""
        if self.job.video is None:
            log.warning("%s: the video is not at hand, so only labels are written", self.job.name)
            return
        folder.mkdir(parents=True, exist_ok=True)
        names, files = self.image_names(), self.files
        if files and all(is_plain_jpeg(files[frame]) for frame in self.frames):
            for frame in self.job.counted(self.frames):
                shutil.copyfile(files[frame].path, folder / names[frame])
            return
        for frame, image in islice(self.job.frames(), 0, None, self.every):
            PIL.Image.fromarray(image).save(folder / names[frame], quality=95, lossless=True)

    @property
    def files(self) -> list[Page]:
        """The frames' own files, whose names and formats are kept."""
        video = self.job.video
        if not isinstance(video, FrameFiles):
            return []
        pages = list(video.pages.values())
        return pages if tuple(page.path.stem for page in pages) == self.job.info.names else []
