"""DINOv2 on a small picture of one object: what kind of thing it is, and its surface."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import Dinov2Model

from earmark.models.graphs import Graph
from earmark.models.graphs.pixels import IMAGENET, Normalise, calibration_pictures

_SURFACE_LAYER = 3  # early layers know colour and texture, which tell look-alikes apart


class Describe(nn.Module):
    def __init__(self, dino: Dinov2Model, side: int) -> None:
        super().__init__()
        self.dino, self.normalise = dino, Normalise(*IMAGENET)
        pictures = np.stack([picture for (picture,) in calibration_pictures((side, side))])
        with torch.no_grad():
            states = dino(self.normalise(torch.tensor(pictures)), output_hidden_states=True)
            # Early tokens mostly encode their position, which their mean over any pictures holds.
            self.usual = nn.Buffer(states.hidden_states[_SURFACE_LAYER][:, 1:].mean(0))
            self.position = nn.Buffer(
                dino.embeddings.interpolate_pos_encoding(states.hidden_states[0], side, side)
            )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.dino.embeddings
        patches = embeddings.patch_embeddings(self.normalise(pixels[None]))
        x = torch.cat([embeddings.cls_token, patches], 1) + self.position
        for number, layer in enumerate(self.dino.encoder.layer, 1):
            x = layer(x)
            if number == _SURFACE_LAYER:
                surface = x[0, 1:] - self.usual
        return self.dino.layernorm(x)[0, 0], surface


def describe(folder: Path, side: str) -> Graph:
    module = Describe(Dinov2Model.from_pretrained(folder).eval(), int(side))
    return Graph(module, (np.zeros((int(side), int(side), 3), np.uint8),))
