"""DETR at any picture size. The caller supplies positions, which bfloat16 would blur."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from earmark.models.detr import positions
from earmark.models.graphs import Graph
from earmark.models.graphs.pixels import IMAGENET, Normalise, calibration_pictures

_BLOCKS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
# The checkpoints name timm's ResNet. transformers has the same network, and needs no torchvision.
_RENAMES = [
    (r"model\.conv1", "model.embedder.embedder.convolution"),
    (r"model\.bn1", "model.embedder.embedder.normalization"),
    (r"model\.layer(\d)\.", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers."),
    (r"\.conv(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.normalization."),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
]


class Detect(nn.Module):
    def __init__(self, detr: DetrForObjectDetection) -> None:
        super().__init__()
        self.detr, self.normalise = detr, Normalise(*IMAGENET)

    def forward(self, pixels: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        model, positions = self.detr.model, positions[None]
        features = model.backbone.model(self.normalise(pixels[None])).feature_maps[-1]
        x = model.input_projection(features).flatten(2).transpose(1, 2)
        for layer in model.encoder.layers:
            x = layer(x, None, spatial_position_embeddings=positions)
        slots = model.query_position_embeddings.weight[None]
        y = torch.zeros_like(slots)
        for layer in model.decoder.layers:
            y = layer(y, None, positions, slots, encoder_hidden_states=x)
        y = model.decoder.layernorm(y)[0]
        return self.detr.class_labels_classifier(y), self.detr.bbox_predictor(y)


def detector(folder: Path) -> Graph:
    settings = json.loads((folder / "config.json").read_bytes())
    weights = load_file(folder / "model.safetensors")
    if not settings.get("backbone_config"):
        depths = _BLOCKS[settings.pop("backbone")]
        settings["backbone_config"] = ResNetConfig(depths=depths, out_features=["stage4"])
        weights = {_renamed(name): weight for name, weight in weights.items()}
    detr, report = DetrForObjectDetection.from_pretrained(
        None, config=DetrConfig(**settings), state_dict=weights, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"the checkpoint lacks {min(report['missing_keys'])}")
    example = np.zeros((64, 96, 3), np.uint8), np.zeros((6, detr.config.d_model), np.float32)

    def calibration() -> Iterator[tuple[np.ndarray, ...]]:
        for (picture,) in calibration_pictures((384, 512)):
            yield picture, positions(12, 16, detr.config.d_model)

    return Graph(
        Detect(detr),
        example,
        {0: (0, 1), 1: (0,)},
        calibration=calibration,
        exact=("MatMul", "ScaledDotProductAttention"),
    )


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
    return name
