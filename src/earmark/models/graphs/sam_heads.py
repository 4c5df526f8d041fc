"""SAM 2.1's memory attention, mask decoder and memory encoder, at any size of view.

`axis` comes from `View.axis`. Positions are looked up in tables because bfloat16 is too coarse to
compute their angles.
"""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoModel

from earmark.models.graphs import Graph
from earmark.models.sam.view import MOST_CELLS, OLDEST_POINTER, PLACES

_FRACTIONS = torch.arange(PLACES + 1) / PLACES


class SinePosition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        angles = 2 * math.pi * _FRACTIONS[:, None] / 10000 ** (torch.arange(0, width, 4) / width)
        waves = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
        self.by_row = nn.Buffer(functional.pad(waves, (0, width // 2)))
        self.by_column = nn.Buffer(functional.pad(waves, (width // 2, 0)))

    def forward(self, axis: Tensor) -> Tensor:
        return self.by_row[axis[:, 2]][:, None] + self.by_column[axis[:, 2]][None]


class Attend(nn.Module):
    """Conditions a view's features on an object's memories."""

    def __init__(self, sam: Sam2VideoModel) -> None:
        super().__init__()
        attention = sam.memory_attention
        self.layers, self.norm = attention.layers, attention.layer_norm
        self.position = SinePosition(sam.hidden_dim)
        self.age = nn.Buffer(sam.memory_temporal_positional_encoding.detach().flatten(1))

        angles = torch.arange(MOST_CELLS)[:, None] * attention.rotary_emb.inv_freq
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())
        ages = torch.arange(OLDEST_POINTER + 1) / (sam.config.max_object_pointers_in_encoder - 1)
        angles = ages[:, None] / 10000 ** (2 * (torch.arange(128) // 2) / 128)
        waves = torch.cat([angles.sin(), angles.cos()], -1)
        self.pointer_age = nn.Buffer(
            sam.temporal_positional_encoding_projection_layer(waves).detach()
        )

    def forward(
        self,
        features: Tensor,
        axis: Tensor,
        memories: Tensor,  # per token: 64 values, then the same with their position added
        tags: Tensor,  # per token: column, row and age slot
        log_weights: Tensor,  # per token, then per quarter of a pointer
        pointers: Tensor,
        pointer_ages: Tensor,
    ) -> tuple[Tensor]:
        x = (features + 0.1 * self.position(axis)).flatten(0, 1)
        column, row = axis[None, :, 0], axis[:, None, 0]
        here = self._turns(torch.stack([column + 0 * row, row + 0 * column], -1).flatten(0, 1))

        # A pointer is four tokens without a place; cell (0, 0) leaves them unturned.
        pointers = pointers.reshape(-1, 4, 64)
        aged = (pointers + self.pointer_age[pointer_ages][:, None]).flatten(0, 1)
        values = torch.cat([memories[:, :64], pointers.flatten(0, 1)])
        keys = torch.cat([memories[:, 64:] + self.age[tags[:, 2]], aged])
        there = self._turns(
            torch.cat([tags[:, :2], torch.zeros_like(aged[:, :2], dtype=tags.dtype)])
        )

        for layer in self.layers:
            own, cross = layer.self_attn, layer.cross_attn_image
            y = layer.layer_norm1(x)
            query, key = _turned(own.q_proj, y, here, own.scaling), _turned(own.k_proj, y, here)
            x = x + _value_after(own, (query @ key.T).softmax(-1) @ y)
            query = _turned(cross.q_proj, layer.layer_norm2(x), here, cross.scaling)
            key = _turned(cross.k_proj, keys, there)
            x = x + _value_after(cross, (query @ key.T + log_weights).softmax(-1) @ values)
            x = x + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(x))))
        return (self.norm(x).reshape(features.shape),)

    def _turns(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        return self.cos[cells].flatten(1), self.sin[cells].flatten(1)


def _turned(layer: nn.Linear, x: Tensor, turns: tuple[Tensor, Tensor], scale: float = 1) -> Tensor:
    """Project, then apply rotary positions. Queries and keys both list even channels first."""
    even, odd = (
        functional.linear(x, scale * layer.weight[half::2], scale * layer.bias[half::2])
        for half in (0, 1)
    )
    cos, sin = turns
    return torch.cat([even * cos - odd * sin, odd * cos + even * sin], -1)


def _value_after(attention: nn.Module, mixed: Tensor) -> Tensor:
    """Attention weights sum to 1, so the value projection can follow them and join the output's."""
    value, out = attention.v_proj, attention.o_proj
    return functional.linear(mixed, out.weight @ value.weight, out.weight @ value.bias + out.bias)


class Decode(nn.Module):
    """Four masks with their quality and pointers, and whether the object is there."""

    def __init__(self, sam: Sam2VideoModel) -> None:
        super().__init__()
        prompts = sam.prompt_encoder
        self.decoder, self.to_pointer = sam.mask_decoder, sam.object_pointer_proj
        self.embed_hint = prompts.mask_embed
        self.hint_scale = nn.Buffer(sam.mask_downsample.weight.detach().sum())
        self.hint_offset = nn.Buffer(sam.mask_downsample.bias.detach())
        self.no_hint = nn.Buffer(prompts.no_mask_embed.weight.detach())
        self.no_memory = nn.Buffer(sam.no_memory_embedding.detach())
        self.label = nn.Buffer(
            torch.cat([prompts.not_a_point_embed.weight, prompts.point_embed.weight]).detach()
        )
        frequencies = sam.shared_image_embedding.positional_embedding
        angles = 2 * math.pi * (2 * _FRACTIONS[None, :, None] - 1) * frequencies[:, None]
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def forward(
        self,
        fine: Tensor,
        middle: Tensor,
        features: Tensor,
        axis: Tensor,
        points: Tensor,  # per point: x, y and SAM's label
        hint: Tensor,  # a mask from 0 to 1, at the size of `fine`
        switches: Tensor,  # 0 or 1: the hint counts; the features have seen no memory
    ) -> tuple[Tensor, ...]:
        decoder, labels = self.decoder, points[:, 2]
        placed = self._position(points[:, 0], points[:, 1]) * (labels >= 0)[:, None]
        learned = [decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens]
        tokens = torch.cat([*(token.weight for token in learned), placed + self.label[labels + 1]])

        hinted = self.embed_hint((hint * self.hint_scale + self.hint_offset)[None, None])
        dense = switches[0] * hinted[0].permute(1, 2, 0) + (1 - switches[0]) * self.no_hint
        image = features + dense + switches[1] * self.no_memory
        position = self._position(axis[None, :, 1], axis[:, None, 1])
        tokens, mixed = decoder.transformer(
            tokens[None, None], _planes(image), _planes(position), None
        )

        x = decoder.upscale_conv1(_planes(mixed.reshape(features.shape))) + _planes(middle)
        x = decoder.upscale_conv2(functional.gelu(decoder.upscale_layer_norm(x))) + _planes(fine)
        tokens = tokens[0, 0]
        kernels = [
            mlp(tokens[2 + n : 3 + n]) for n, mlp in enumerate(decoder.output_hypernetworks_mlps)
        ]
        masks = torch.cat(kernels) @ functional.gelu(x)[0].flatten(1)
        return (
            masks.reshape(4, hint.shape[0], hint.shape[1]),
            decoder.iou_prediction_head(tokens[1:2])[0],
            self.to_pointer(tokens[2:6]),
            decoder.pred_obj_score_head(tokens[:1])[0],
        )

    def _position(self, x: Tensor, y: Tensor) -> Tensor:
        sin_x, cos_x, sin_y, cos_y = self.sin[0][x], self.cos[0][x], self.sin[1][y], self.cos[1][y]
        return torch.cat([sin_x * cos_y + cos_x * sin_y, cos_x * cos_y - sin_x * sin_y], -1)


class Memorise(nn.Module):
    """One memory token per cell, from a view's features and its mask (0 to 1, in pixels)."""

    def __init__(self, sam: Sam2VideoModel) -> None:
        super().__init__()
        self.encoder, self.position = sam.memory_encoder, SinePosition(sam.mem_dim)
        self.scale = sam.config.sigmoid_scale_for_mem_enc
        self.offset = sam.config.sigmoid_bias_for_mem_enc

    def forward(self, features: Tensor, axis: Tensor, mask: Tensor) -> tuple[Tensor]:
        encoder = self.encoder
        x = encoder.mask_downsampler((mask * self.scale + self.offset)[None, None])
        x = encoder.memory_fuser(x + encoder.feature_projection(_planes(features)))
        memory = encoder.projection(x)[0].permute(1, 2, 0)
        return (torch.cat([memory, memory + self.position(axis)], -1),)


def _planes(grid: Tensor) -> Tensor:
    return grid.permute(2, 0, 1)[None]


def _floats(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


def _integers(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.int32)


_VIEW = _floats(6, 6, 256), _integers(6, 3)


def _graph(
    module: type[nn.Module], folder: Path, example: tuple[np.ndarray, ...], free: tuple[int, ...]
) -> Graph:
    """`free` counts the leading axes of each input that vary."""
    axes = {position: tuple(range(count)) for position, count in enumerate(free)}
    return Graph(module(Sam2VideoModel.from_pretrained(folder)), example, axes)


def attend(folder: Path) -> Graph:
    memories = _floats(9, 128), _integers(9, 3), _floats(17), _floats(2, 256), _integers(2)
    return _graph(Attend, folder, (*_VIEW, *memories), (2, 1, 1, 1, 1, 1, 1))


def decode(folder: Path) -> Graph:
    detail = _floats(24, 24, 32), _floats(12, 12, 64)
    prompt = _integers(2, 3), _floats(24, 24), _floats(2)
    return _graph(Decode, folder, (*detail, *_VIEW, *prompt), (2, 2, 2, 1, 1, 2, 0))


def memorise(folder: Path) -> Graph:
    return _graph(Memorise, folder, (*_VIEW, _floats(96, 96)), (2, 1, 2))
