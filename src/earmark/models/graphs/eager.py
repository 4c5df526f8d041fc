"""Runs a graph in PyTorch, on whichever device it is given."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch

from earmark.models.graphs import build

log = logging.getLogger(__name__)

NEEDED_GB = 4.0  # the small models' weights, and room to run them


@cache
def accelerator() -> str | None:
    """The GPU, if it works and has room. One that is too old fails only when it is used."""
    device = torch.accelerator.current_accelerator(check_available=True)
    if device is None:
        return None
    try:
        probe = torch.ones(1, 2, 4, 4, device=device)
        torch.nn.functional.conv2d(probe, probe).item()
        free = torch.cuda.mem_get_info()[0] / 1e9 if device.type == "cuda" else NEEDED_GB
        if free >= NEEDED_GB:
            return device.type
        fault = f"has {free:.1f} GB free, and {NEEDED_GB:.0f} are needed"
    except RuntimeError as error:
        fault = f"does not work with this PyTorch ({str(error).strip().splitlines()[0]})"
    log.warning("the GPU %s, so the CPU is used; --device %s overrules this", fault, device.type)
    return None


def run_eagerly(recipe: str, folder: Path, device: str) -> Callable[..., tuple[np.ndarray, ...]]:
    """If the GPU runs out of memory, the network goes on from there on the CPU."""
    module = build(recipe, folder).module
    place = None

    def run_on(device: str, inputs: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        nonlocal place
        if place != device:
            module.to(device)
            place = device
        halved = device.startswith("cuda") and torch.cuda.is_bf16_supported(False)
        with (
            torch.inference_mode(),
            torch.autocast("cuda" if halved else "cpu", torch.bfloat16, halved),
        ):
            outputs = module(
                *(torch.tensor(np.ascontiguousarray(x), device=device) for x in inputs)
            )
        return tuple((x.float() if x.is_floating_point() else x).cpu().numpy() for x in outputs)

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        if folder not in _moved_off:
            try:
                return run_on(device, inputs)
            except RuntimeError as error:
                if "out of memory" not in str(error) or device == "cpu":
                    raise
            log.warning("the GPU ran out of memory in %s, which goes on on the CPU", recipe)
            _moved_off.add(folder)
        return run_on("cpu", inputs)

    return run


_moved_off: set[Path] = set()  # a checkpoint's networks share weights, so they move together
