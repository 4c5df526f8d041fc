"""Runs a graph in PyTorch, on whichever device it is given."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from earmark.models.graphs import build


def accelerator() -> str | None:
    device = torch.accelerator.current_accelerator(check_available=True)
    return device.type if device else None


def run_eagerly(recipe: str, folder: Path, device: str) -> Callable[..., tuple[np.ndarray, ...]]:
    module = build(recipe, folder).module.to(device)
    halved = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        with (
            torch.inference_mode(),
            torch.autocast("cuda" if halved else "cpu", torch.bfloat16, halved),
        ):
            outputs = module(
                *(torch.tensor(np.ascontiguousarray(x), device=device) for x in inputs)
            )
        return tuple((x.float() if x.is_floating_point() else x).cpu().numpy() for x in outputs)

    return run
