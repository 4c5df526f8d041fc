"""Finding a checkpoint: a local folder, the Hugging Face cache, or a download."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earmark.errors import SetupError

_WANTED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.py"]


@dataclass(frozen=True)
class Checkpoint:
    name: str  # a hub name or a folder
    revision: str | None = None

    @cached_property
    def folder(self) -> Path:
        """The files, downloaded if need be. Once they are here the network is not asked again."""
        return self.local_folder() or self._download()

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
