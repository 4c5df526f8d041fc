"""What `earmark run` keeps, so that it can resume and be studied without a model.

run.json               the settings that everything below was made with
masks/<video>/<expression>/<frame>.png
answers/<video>.json   each query's transcript, candidates and scores
stages/                every model's outputs, keyed by their inputs
failures.json          only while some queries have failed
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from earmark.challenge.split import check_name
from earmark.core.answer import Answer
from earmark.errors import InputError
from earmark.files import write_whole
from earmark.media.masks import write_mask

FORMAT = 1


class Manifest(BaseModel):
    format: int
    split: str
    meta: str
    audio: str | None  # the template; None when the queries were read as text
    fps: float | None
    engine: str = ""  # changes with any setting that could change an answer
    scored_by: str = ""


class Record(BaseModel):
    """One video's answers, by expression id. A failed query has none."""

    inputs: str  # a digest of the frames and queries
    frames: tuple[str, ...]
    answers: dict[str, Answer]


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def masks(self) -> Path:
        return self.path / "masks"

    @property
    def stages(self) -> Path:
        return self.path / "stages"

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def manifest(self) -> Manifest:
        try:
            saved = json.loads((self.path / "run.json").read_bytes())
            if saved["format"] > FORMAT:
                raise InputError(f"{self.path} has format {saved['format']}; upgrade earmark")
            return Manifest.model_validate(saved)
        except (OSError, ValueError, TypeError, KeyError):
            raise InputError(f"{self.path} is not a folder that `earmark run` wrote") from None

    @contextmanager
    def claim(self, manifest: Manifest) -> Iterator[None]:
        """Hold the folder for one run. It must be earmark's own, or have none of its names."""
        if self.exists:
            self.manifest()
        elif self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is not a folder")
        else:
            for name in ("masks", "answers", "failures.json", ".partial"):
                if (self.path / name).exists():
                    raise InputError(f"`earmark run` did not write {self.path / name}; move it")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        with lock:
            if not self.exists:
                self.write_manifest(manifest)
            try:
                yield
            finally:
                shutil.rmtree(self.path / ".partial", ignore_errors=True)

    def write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.path / "run.json", manifest.model_dump_json(indent=2).encode())

    def write_failures(self, failures: Mapping[str, str]) -> None:
        if failures:
            write_whole(self.path / "failures.json", json.dumps(failures, indent=2).encode())
        else:
            (self.path / "failures.json").unlink(missing_ok=True)

    def videos(self) -> list[str]:
        return [path.stem for path in (self.path / "answers").glob("*.json")]

    def record(self, video: str) -> Record | None:
        """None when the video has not been answered, or its record is damaged."""
        try:
            return Record.model_validate_json(self._record_path(video).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def has_masks(self, video: str, record: Record) -> bool:
        return all(path.is_file() for path in self._mask_paths(video, record))

    def save(self, video: str, record: Record) -> None:
        """The record goes first, so that every mask on disk is listed in one."""
        self.clear(video)
        (self.path / ".partial").mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=self.path / ".partial")) / "file"

        def place(path: Path) -> None:
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)

        # A long video's masks are in a mapping that is not a dict.
        scratch.write_bytes(record.model_dump_json(fallback=dict, warnings=False).encode())
        place(self._record_path(video))
        for expression, answer in record.answers.items():
            track = answer.track
            for frame, name in enumerate(record.frames):
                write_mask(scratch, track.rle(frame), track.size)
                place(self.masks / video / expression / f"{name}.png")

    def clear(self, video: str) -> None:
        """Remove the video's record and the masks that it lists, and nothing else."""
        if (record := self.record(video)) is not None:
            for path in self._mask_paths(video, record):
                path.unlink(missing_ok=True)
            for expression in (*record.answers, ""):
                with suppress(OSError):  # someone's own file keeps the folder alive
                    (self.masks / video / expression).rmdir()
        self._record_path(video).unlink(missing_ok=True)

    def _record_path(self, video: str) -> Path:
        return self.path / "answers" / f"{video}.json"

    def _mask_paths(self, video: str, record: Record) -> Iterator[Path]:
        for name in (video, *record.answers, *record.frames):
            check_name(name, self._record_path(video))
        for expression in record.answers:
            yield from (self.masks / video / expression / f"{name}.png" for name in record.frames)
