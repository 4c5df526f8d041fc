"""Runs networks in OpenVINO or PyTorch behind one interface: arrays in, arrays out.

A network is described once, by a function that builds a `Graph` of PyTorch modules. For OpenVINO
a child process converts it on first use, so everyday runs never import PyTorch.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from earmark.cache.keys import code_of
from earmark.errors import SetupError
from earmark.models import compiled
from earmark.models.hub import Checkpoint

Network: TypeAlias = Callable[..., tuple[np.ndarray, ...]]


def cache_folder() -> Path:
    return Path(os.environ.get("EARMARK_CACHE") or user_cache_path("earmark"))


@dataclass(frozen=True)
class Runtime:
    device: str = "auto"  # "openvino", or a PyTorch device: "cpu", "cuda", "mps"

    @cached_property
    def backend(self) -> str:
        if self.device != "auto":
            return self.device
        apple = sys.platform == "darwin" and platform.machine() == "arm64"
        if not (apple or shutil.which("nvidia-smi")):
            return "openvino"  # decided without the seconds that importing PyTorch takes
        from earmark.models.graphs.eager import accelerator

        return accelerator() or "openvino"

    @cached_property
    def arithmetic(self) -> str:
        """What the rounding depends on."""
        return compiled.machine() if self.backend == "openvino" else self.backend

    def load(self, checkpoint: Checkpoint, recipe: str) -> Network:
        """`recipe` is "module.function.option…": what in `models.graphs` builds the Graph."""
        if self.backend != "openvino":
            from earmark.models.graphs.eager import run_eagerly

            return run_eagerly(recipe, checkpoint.folder, self.backend)
        return compiled.load(self.converted(checkpoint, recipe))

    def folder_for(self, checkpoint: Checkpoint, recipe: str) -> Path:
        """A cache folder that changes with the weights, the recipe's source and the machine."""
        graphs = Path(__file__).parent / "graphs"
        sources = [
            graphs / f"{name}.py" for name in (recipe.partition(".")[0], "pixels", "convert")
        ]
        weights = [
            (f, f.stat().st_mtime_ns) for f in sorted(checkpoint.folder.glob("*.safetensors"))
        ]
        key = weights, self.arithmetic, *map(Path.read_bytes, sources)
        digest = hashlib.sha256(repr(key).encode())
        return cache_folder() / "models" / f"{recipe}-{digest.hexdigest()[:16]}"

    def converted(self, checkpoint: Checkpoint, recipe: str) -> Path:
        model = self.folder_for(checkpoint, recipe) / "model.blob"
        if not model.exists():
            model = _writable(model.parent) / model.name
            with FileLock(model.with_name("lock")):
                if not model.exists():
                    _convert(checkpoint, recipe, model)
        return model


class Networks:
    """One checkpoint's networks by recipe, each loaded when first asked for."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._checkpoint, self._runtime = checkpoint, runtime
        self._loaded: dict[str, Network] = {}

    def __getitem__(self, recipe: str) -> Network:
        if recipe not in self._loaded:
            self._loaded[recipe] = self._runtime.load(self._checkpoint, recipe)
        return self._loaded[recipe]

    def identity(self, adapter: str, *graphs: str) -> str:
        """Changes with the weights, the arithmetic, and the source of these modules."""
        code = code_of(adapter, *(f"earmark.models.graphs.{name}" for name in (*graphs, "convert")))
        return f"{self._checkpoint.fingerprint} {self._runtime.arithmetic} {code}"

    def prepare(self, recipes: Iterable[str]) -> None:
        """Do now the one-time conversions that first use would do."""
        if self._runtime.backend == "openvino":
            for recipe in recipes:
                self._runtime.converted(self._checkpoint, recipe)


def _writable(folder: Path) -> Path:
    """The folder or, if the cache is read-only, one that lasts as long as this process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").touch()
    except OSError:
        folder = Path(_stand_in().name, folder.name)
        folder.mkdir(exist_ok=True)
    return folder


@cache
def _stand_in() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="earmark-")


def _convert(checkpoint: Checkpoint, recipe: str, model: Path) -> None:
    print(f"Preparing {checkpoint.name} ({recipe}) for this CPU, once.", file=sys.stderr)
    command = [sys.executable, "-P", "-m", "earmark.models.graphs.convert"]
    done = subprocess.run(
        [*command, recipe, checkpoint.folder, model], capture_output=True, text=True, check=False
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise SetupError(f"could not prepare {checkpoint.name}: {cause}")
