"""Finding a checkpoint: a local folder, the Hugging Face cache, or a download."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earmark.cache.keys import key_of
from earmark.errors import SetupError

COMMIT = re.compile("[0-9a-f]{40}")
_WANTED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.py"]


@dataclass(frozen=True)
class Checkpoint:
    name: str  # a hub name or a folder
    revision: str | None = None

    @cached_property
    def folder(self) -> Path:
        """The files, downloaded if need be. Once they are here the network is not asked again."""
        return self.local_folder() or self._download()

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the weights do: a hub model's commit, or the dates of a folder's files."""
        if Path(self.name).is_dir():
            files = [(f.name, f.stat().st_mtime_ns) for f in sorted(Path(self.name).glob("*.*"))]
            return f"{self.name}@{key_of(files)[:16]}"
        if COMMIT.fullmatch(self.revision or ""):
            return f"{self.name}@{self.revision}"
        try:
            return f"{self.name}@{self.config_file().parent.name}"  # a snapshot is named by commit
        except (OSError, ValueError):  # it cannot be had, so nothing will be computed with it
            return f"{self.name}@{self.revision}"

    def config_file(self) -> Path:
        """A hub model's config.json, fetched alone if it is not here."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.name, "config.json", revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(self.name, "config.json", revision=self.revision))

    def local_folder(self) -> Path | None:
        if Path(self.name).is_dir():
            return Path(self.name).resolve()
        try:
            folder = self._snapshot(local_files_only=True)
        except (OSError, ValueError):  # not cached, or only in part
            return None
        return folder if any(folder.glob("*.safetensors")) else None

    def _download(self) -> Path:
        try:
            return self._snapshot(local_files_only=False)
        except Exception as error:
            raise SetupError(
                f"could not download {self.name} ({type(error).__name__}). Check the connection "
                "to huggingface.co and try again, or name a folder that holds it in --config."
            ) from error

    def _snapshot(self, local_files_only: bool) -> Path:
        from huggingface_hub import snapshot_download

        return Path(
            snapshot_download(
                self.name,
                revision=self.revision,
                allow_patterns=_WANTED,
                local_files_only=local_files_only,
            )
        )
