"""Models that cannot share this process's libraries, so each runs in a worker."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from earmark.config import Model
from earmark.core import rle
from earmark.core.rle import Image
from earmark.core.track import Instance
from earmark.errors import ModelFailure, SetupError
from earmark.models.catalogue import checkpoint_of, is_folder
from earmark.models.large import environments
from earmark.models.large.chat import Part, Reply, from_response, plain, to_request
from earmark.models.large.replies import Point
from earmark.models.large.worker import Worker
from earmark.models.runtime import Runtime

TIMEOUT = 600.0
LOAD_TIMEOUT = 1800.0
_SWITCHES = {
    "HF_HUB_OFFLINE": "1",  # so that a checkpoint's code cannot bring in code from another
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",  # one process, so stopping it frees the GPU
}


@dataclass
class Isolated:
    model: Model
    runtime: Runtime

    environment: ClassVar[environments.Environment]
    remote_code: ClassVar[bool] = True  # whether it runs Python that came with the checkpoint

    @classmethod
    def check_consent(cls, role: str, model: Model, trusted: bool) -> None:
        """A checkpoint's own code runs only with consent, and from the hub only at one commit."""
        if not cls.remote_code:
            return
        needs = [] if trusted else ["--trust-remote-code"]
        pinned = re.fullmatch("[0-9a-f]{40}", model.revision or "")
        if not pinned and not is_folder(checkpoint_of(model)):
            needs.append(f"a full commit hash as `revision` under [models.{role}] in --config")
        if needs:
            raise SetupError(f"{model.name} runs its own code, which needs {' and '.join(needs)}")

    @cached_property
    def _worker(self) -> Worker:
        script = Path(__file__).parent / "workers" / f"{self.environment.name}.py"
        python = self.model.python or self.environment.python
        return Worker(
            self.model.name,
            [python, "-E", "-s", script],  # without this process's PYTHONPATH or user packages
            {"folder": str(checkpoint_of(self.model).folder)},
            self.model.timeout or TIMEOUT,
            LOAD_TIMEOUT,
            _SWITCHES | _only_gpu(self.runtime.backend),
        )


class MolmoPoint(Isolated):
    environment = environments.MOLMO_POINT

    def point(self, frames: Sequence[Image], fps: float, text: str) -> list[Point]:
        with _on_disk(frames) as path:
            rows = self._worker.call({"frames": str(path), "fps": fps, "text": plain(text)})
        try:
            return [
                Point(int(thing), min(max(round(seconds * fps), 0), len(frames) - 1), x, y)
                for thing, seconds, x, y in rows
            ]
        except (TypeError, ValueError, OverflowError):
            raise ModelFailure(f"{self.model.name} gave malformed points") from None


class Sasasa2va(Isolated):
    environment = environments.SASASA2VA

    def segment(self, frames: Sequence[Image], text: str) -> Instance:
        """The union of everything that the text names."""
        with _on_disk(frames) as path:
            saved = path.with_name("masks.npy")
            if not self._worker.call(
                {"frames": str(path), "masks": str(saved), "text": plain(text)}
            ):
                return Instance({})
            masks = np.load(saved)
        if masks.shape != (len(frames), *frames[0].shape[:2]):
            raise ModelFailure(f"{self.model.name} gave masks of shape {masks.shape}")
        return Instance({i: rle.encode(mask) for i, mask in enumerate(masks) if mask.any()})


class VllmChat(Isolated):
    """transformers applies AWQ only to linear layers, which leaves out a mixture's experts."""

    environment = environments.VLLM
    remote_code = False

    def ask(self, parts: Sequence[Part], max_tokens: int, weigh: bool = False) -> Reply:
        return from_response(self._worker.call(to_request(parts, max_tokens, weigh)))


@contextmanager
def _on_disk(frames: Sequence[Image]) -> Iterator[Path]:
    """The frames as one .npy file in a folder of its own, written without stacking them."""
    with tempfile.TemporaryDirectory(prefix="earmark-", ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "frames.npy"
        header = {"descr": "|u1", "fortran_order": False, "shape": (len(frames), *frames[0].shape)}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for frame in frames:
                file.write(frame.tobytes())
        yield path


def _only_gpu(device: str) -> dict[str, str]:
    """Workers use their first GPU, so hide all but the chosen one."""
    index = device.partition(":")[2]
    if not index:
        return {}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return {"CUDA_VISIBLE_DEVICES": visible.split(",")[int(index)] if visible else index}
