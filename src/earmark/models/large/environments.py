"""The virtual environments that workers run in. uv builds them, with the Python that each needs."""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from earmark.errors import SetupError
from earmark.models.runtime import cache_folder


@dataclass(frozen=True)
class Environment:
    name: str  # and that of its script in workers/
    requirements: tuple[str, ...]
    python_version: str = "3.11"

    @property
    def folder(self) -> Path:
        digest = hashlib.sha256(repr(self).encode()).hexdigest()
        return cache_folder() / "environments" / f"{self.name}-{digest[:12]}"

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def is_ready(self) -> bool:
        return (self.folder / "ready").exists() and self.python.exists()

    def create(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.folder}.lock"):
            if not self.is_ready:
                self._uv("venv", "--clear", "--python", self.python_version, self.folder)
                self._uv("pip", "install", "--python", self.python, *self.requirements)
                (self.folder / "ready").touch()

    def _uv(self, *arguments: str | Path) -> None:
        command = [sys.executable, "-P", "-m", "uv", *arguments]
        # Run elsewhere, so that the settings of a project in the current folder do not apply.
        done = subprocess.run(
            command, cwd=self.folder.parent, capture_output=True, text=True, check=False
        )
        if done.returncode:
            cause = " ".join(done.stderr.split())[-400:]
            raise SetupError(f"could not set up the {self.name} environment: {cause}")


_TORCH = ("torch==2.8.0", "torchvision==0.23.0", "einops", "pillow<13")
MOLMO_POINT = Environment(
    "molmo_point",
    (*_TORCH, "transformers==4.57.1", "accelerate>=1.10,<2", "bitsandbytes==0.50.0", "decord2"),
)
SASASA2VA = Environment(
    "sasasa2va",
    (
        *_TORCH,
        "transformers==4.42.3",
        "accelerate==0.32.1",
        "peft==0.11.1",
        "timm==1.0.9",
        "sentencepiece==0.2.0",
        "protobuf<6",
        "scipy",
    ),
)
VLLM = Environment("vllm_chat", ("vllm==0.11.0", "transformers==4.57.1"))
