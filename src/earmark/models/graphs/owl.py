"""OWL-ViT's two towers. The picture's half does not depend on the words, so it is kept."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import OwlViTForObjectDetection

from earmark.models.graphs import Graph
from earmark.models.graphs.pixels import Normalise

_CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


class Cells(nn.Module):
    """Per cell: a box, and a row whose product with (text embedding, 1) is the logit."""

    def __init__(self, owl: OwlViTForObjectDetection) -> None:
        super().__init__()
        self.owl, self.normalise = owl, Normalise(*_CLIP)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        tower, head = self.owl.owlvit.vision_model, self.owl.class_head
        x = tower.pre_layernorm(tower.embeddings(self.normalise(pixels[None])))
        for layer in tower.encoder.layers:
            x = layer(x, None)
        x = tower.post_layernorm(x)[0]
        x = self.owl.layer_norm(x[1:] * x[:1])
        rows = torch.cat([functional.normalize(head.dense0(x)), head.logit_shift(x)], -1)
        return self.owl.box_head(x) + self.owl.box_bias, rows * (head.elu(head.logit_scale(x)) + 1)


class Words(nn.Module):
    def __init__(self, owl: OwlViTForObjectDetection) -> None:
        super().__init__()
        self.tower, self.projection = owl.owlvit.text_model, owl.owlvit.text_projection
        length = self.tower.config.max_position_embeddings
        self.causal = nn.Buffer(torch.full((1, 1, length, length), -1e4).triu(1))

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        x = self.tower.embeddings(tokens[None])
        for layer in self.tower.encoder.layers:
            x = layer(x, self.causal)
        # The end-of-text token has the highest id.
        return (
            self.projection(self.tower.final_layer_norm(x)[0, tokens.argmax(0, keepdim=True)])[0],
        )


def picture(folder: Path) -> Graph:
    owl = OwlViTForObjectDetection.from_pretrained(folder)
    side = owl.config.vision_config.image_size
    return Graph(Cells(owl), (np.zeros((side, side, 3), np.uint8),))


def words(folder: Path) -> Graph:
    owl = OwlViTForObjectDetection.from_pretrained(folder)
    tokens = np.zeros(owl.config.text_config.max_position_embeddings, np.int32)
    return Graph(Words(owl), (tokens,), small_weights=True)
