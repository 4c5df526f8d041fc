"""Finding a checkpoint: a local folder, the Hugging Face cache, or a download."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from earmark.cache.keys import key_of
from earmark.errors import SetupError

COMMIT = re.compile("[0-9a-f]{40}")
_WEIGHTS, _INDEX = "*.safetensors", "model.safetensors.index.json"
# What earmark opens by itself. Other kinds of model are loaded by transformers.
_READ_BY_KIND = {
    "whisper": ("tokenizer.json", "generation_config.json"),
    "owlvit": ("vocab.json", "merges.txt"),
    "siglip": ("tokenizer.json",),
}
_WANTED = ["*.json", _WEIGHTS, "*.txt", "*.model", "*.jinja", "*.py"]


@dataclass(frozen=True)
class Checkpoint:
    name: str  # a hub name or a folder
    revision: str | None = None

    @cached_property
    def folder(self) -> Path:
        """The files, downloaded if need be. Once they are here the network is not asked again."""
        folder = self.local_folder() or self._download()
        if lacking := _lacking(folder):
            raise SetupError(f"{self.name} is incomplete: {lacking[0]} is missing or cut short")
        return folder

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
        """None if a download is needed, or has yet to finish."""
        if Path(self.name).is_dir():
            return Path(self.name).resolve()
        try:
            folder = self._snapshot(local_files_only=True)
        except (OSError, ValueError):
            return None
        return None if _lacking(folder) else folder

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download

        with _downloading(self.name):
            folder = self._snapshot(local_files_only=False)
            for name in _lacking(folder):
                if (folder / name).exists():  # cut short, as by a copy that was stopped
                    hf_hub_download(self.name, name, revision=self.revision, force_download=True)
        return folder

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


def hub_file(name: str, file: str) -> Path:
    """One file of a model, downloaded if need be."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    with _downloading(name):
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SetupError(
            f"could not download {name} ({type(error).__name__}). Check the connection "
            "to huggingface.co and try again, or name a folder that holds it in --config."
        ) from error


def _lacking(folder: Path) -> list[str]:
    """The files that are missing or cut short."""
    config, index = (_json(folder / name) for name in ("config.json", _INDEX))
    weights = {*index.get("weight_map", {}).values()} or {f.name for f in folder.glob(_WEIGHTS)}
    needed = ["config.json", *_READ_BY_KIND.get(config.get("model_type", ""), ())]
    needed += sorted(weights) or ["model.safetensors"]
    if "-of-" in needed[-1]:  # a shard
        needed.append(_INDEX)
    return [name for name in needed if not _is_whole(folder / name)]


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "numpy"):  # it checks the size against the header
                return True
        with path.open("rb") as file:
            file.seek(max(file.seek(0, 2) - 16, 0))
            return file.read().rstrip().endswith(b"}" if path.suffix == ".json" else b"")
    except (OSError, SafetensorError):
        return False


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if _is_whole(path) else {}
