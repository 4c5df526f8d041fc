"""Each network as a PyTorch module of plain tensors, ready to convert or to run as it is."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch


@dataclass(frozen=True)
class Graph:
    module: torch.nn.Module  # its forward takes tensors and returns a tuple of tensors
    example: tuple[np.ndarray, ...]
    free_axes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # by input position
    small_weights: bool = False  # store weights as int8: less to load, the same arithmetic
    calibration: Callable[[], Iterable[tuple[np.ndarray, ...]]] | None = None  # compute in int8
    exact: tuple[str, ...] = ()  # kinds of operation that are left out of int8


def build(recipe: str, folder: Path) -> Graph:
    module, function, *options = recipe.split(".")
    graph = getattr(importlib.import_module(f"{__name__}.{module}"), function)(folder, *options)
    graph.module.eval()
    return graph
