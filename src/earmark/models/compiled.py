"""Networks compiled by OpenVINO for this CPU, saved so that they load in a moment."""

import mmap
import os
import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files import write_whole

_ISA_CAP = "ONEDNN_MAX_CPU_ISA"


def machine() -> str:
    """All that a compiled network depends on, besides the network."""
    import openvino

    about = [
        _core().get_property("CPU", p) for p in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    return repr((openvino.__version__, about, _options(), os.environ.get(_ISA_CAP)))


def save(model: Any, path: Path) -> None:
    write_whole(path, _core().compile_model(model, "CPU", _options()).export_model().getvalue())


def load(path: Path) -> Callable[..., tuple[np.ndarray, ...]]:
    import openvino

    with path.open("rb") as file:
        blob = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    tensor = openvino.Tensor(np.frombuffer(blob, np.uint8), shared_memory=True)
    request = _core().import_model(tensor, "CPU", _options()).create_infer_request()
    repacked = False

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        nonlocal repacked
        outputs = request.infer(inputs, share_inputs=True).to_tuple()
        if not repacked and hasattr(mmap, "MADV_DONTNEED"):
            # The first run copies most weights into its own layout; the file's pages can then go.
            blob.madvise(mmap.MADV_DONTNEED)
        repacked = True
        return outputs

    return run


@cache
def _core() -> Any:
    import openvino

    return openvino.Core()


def _options() -> dict[str, Any]:
    options = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    if platform.machine().lower() in ("arm64", "aarch64"):
        # It would take float16, which overflows far sooner than anything that was checked.
        options["INFERENCE_PRECISION_HINT"] = "f32"
    # OpenVINO chooses bfloat16 and VNNI by the hardware, even where oneDNN may not use them.
    if os.environ.get(_ISA_CAP, "").upper() in (
        "SSE41",
        "AVX",
        "AVX2",
        "AVX2_VNNI",
        "AVX512_CORE",
        "AVX512_CORE_VNNI",
    ):
        options |= {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}
    return options
