"""What `earmark label` keeps.

label.json      the classes and the clips
clips/<name>/   each clip's result, as `segment` writes one
exports/        the dataset
review.html
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from earmark import exports
from earmark.errors import InputError
from earmark.exports.folder import RESULT, OutputFolder
from earmark.labelling.doubt import doubt_of
from earmark.result import Result

FORMAT = 1
MANIFEST = "label.json"


class Entry(BaseModel, frozen=True):
    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")]
    source: str
    split: Annotated[str, Field(pattern="^(train|val)$")] = "train"
    failure: str | None = None


class Manifest(BaseModel):
    format: int = FORMAT
    classes: dict[str, str]  # each name's sentence
    every: PositiveInt
    clips: list[Entry]


def is_project(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and not (folder / RESULT).exists()


@dataclass(frozen=True)
class Clip:
    """One clip's result, as it was when this was made."""

    folder: Path
    written: int

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(
            folder, (folder / RESULT).stat().st_mtime_ns if (folder / RESULT).exists() else 0
        )

    def load(self) -> Result:
        return Result.load(self.folder)

    def saved(self, result: Result) -> Self:
        with OutputFolder(self.folder).locked():
            if self.at(self.folder) != self:
                raise InputError(
                    "this clip has been changed elsewhere; open it again from the review"
                )
            result.save(self.folder)
            return replace(self, written=self.at(self.folder).written)


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def load(cls, folder: Path) -> Self:
        project = cls(folder.absolute())
        project.manifest()
        return project

    def manifest(self) -> Manifest:
        path = self.folder / MANIFEST
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] > FORMAT:
                raise InputError(f"{path} has format {saved['format']}; upgrade earmark")
            return Manifest.model_validate(saved)
        except (OSError, ValidationError, ValueError, TypeError, KeyError):
            raise InputError(f"{path} is not what `earmark label` wrote") from None

    def write(self, name: str, text: str) -> Path:
        with OutputFolder(self.folder).writing(lambda path: path == name) as scratch:
            (scratch / name).write_text(text, "utf-8", "backslashreplace")
        return self.folder / name

    def folder_of(self, name: str) -> Path:
        return self.folder / "clips" / name

    def finished(self) -> Iterator[Entry]:
        entries = (entry for entry in self.manifest().clips if not entry.failure)
        return (entry for entry in entries if (self.folder_of(entry.name) / RESULT).exists())

    def clip(self, name: str) -> Clip:
        if name not in (entry.name for entry in self.finished()):
            raise InputError(f"this dataset has no clip {name!r}")
        return Clip.at(self.folder_of(name))

    def most_doubtful(self) -> str:
        names = (entry.name for entry in self.finished())
        return max(names, key=lambda n: doubt_of(exports.load(self.folder_of(n))).score, default="")
