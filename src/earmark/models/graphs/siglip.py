"""SigLIP's two towers."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn
from transformers import SiglipTextModel, SiglipVisionModel

from earmark.models.graphs import Graph
from earmark.models.graphs.pixels import Normalise


class Picture(nn.Module):
    def __init__(self, tower: SiglipVisionModel) -> None:
        super().__init__()
        self.tower, self.normalise = tower, Normalise((0.5,) * 3, (0.5,) * 3)

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        return (self.tower(self.normalise(pixels[None])).pooler_output[0],)


class Words(nn.Module):
    def __init__(self, tower: SiglipTextModel) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        x = self.tower.embeddings(tokens[None])
        for layer in self.tower.encoder.layers:
            x = layer(x, None)
        return (self.tower.head(self.tower.final_layer_norm(x)[:, -1])[0],)


def picture(folder: Path) -> Graph:
    tower = SiglipVisionModel.from_pretrained(folder)
    side = tower.config.image_size
    return Graph(Picture(tower), (np.zeros((side, side, 3), np.uint8),))


def words(folder: Path) -> Graph:
    tower = SiglipTextModel.from_pretrained(folder)
    tokens = np.zeros(tower.config.max_position_embeddings, np.int32)
    return Graph(Words(tower), (tokens,), small_weights=True)
