"""Loading and running transformers models in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from earmark.errors import ModelFailure, SetupError
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime


def load_model(class_name: str, checkpoint: Checkpoint, runtime: Runtime, half: bool = True) -> Any:
    """The named transformers class on the runtime's device, in 16 bits on a GPU if `half`."""
    import torch

    device = "cpu" if runtime.backend == "openvino" else runtime.backend
    dtype = torch.float32
    if half and device.startswith("cuda"):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if native else torch.float16
    # Loading straight onto the GPU spares a copy of the whole model in main memory.
    placement = {} if device == "cpu" else {"device_map": device}
    model, report = _load(
        class_name, checkpoint, dtype=dtype, output_loading_info=True, **placement
    )
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise SetupError(
            f"{checkpoint.name} lacks weights that {type(model).__name__} needs, "
            f"such as {min(report['missing_keys'])}"
        )
    return model.eval()


def load_processor(checkpoint: Checkpoint) -> Any:
    return _load("AutoProcessor", checkpoint)


@contextmanager
def running(checkpoint: Checkpoint) -> Iterator[None]:
    """Inference, where PyTorch's errors (running out of memory is one) cost only this reply."""
    import torch

    try:
        with torch.inference_mode():
            yield
    except RuntimeError as error:
        short = isinstance(error, torch.OutOfMemoryError)
        fault = "ran out of memory" if short else f"failed: {_first_line(error)}"
        raise ModelFailure(f"{checkpoint.name} {fault}") from None


def _load(class_name: str, checkpoint: Checkpoint, **options: Any) -> Any:
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, class_name).from_pretrained(
            checkpoint.folder, trust_remote_code=False, **options
        )
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise SetupError(f"cannot load {checkpoint.name}: {_first_line(error)}") from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300]
