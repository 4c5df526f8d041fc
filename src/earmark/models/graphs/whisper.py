"""Whisper as two graphs. Both take a bias for each audio position, so one can stand for many."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu
from transformers import WhisperForConditionalGeneration

from earmark.models.graphs import Graph

HEAD = 64  # the width of an attention head in every size of Whisper


def _heads(x: Tensor) -> Tensor:
    return x.reshape(x.shape[0], x.shape[1], -1, HEAD).transpose(1, 2)


def _attend(
    block: torch.nn.Module, x: Tensor, keys: Tensor, values: Tensor, bias: Tensor
) -> Tensor:
    queries = _heads(block.q_proj(x))
    mixed = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, bias)
    return block.out_proj(mixed.transpose(1, 2).flatten(2))


def _feed_forward(layer: torch.nn.Module, x: Tensor) -> Tensor:
    return layer.fc2(gelu(layer.fc1(layer.final_layer_norm(x))))


class Encoder(torch.nn.Module):
    """A spectrogram in; out, the keys and values that each decoder layer reads."""

    def __init__(self, whisper: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = whisper.encoder
        self.readers = torch.nn.ModuleList(layer.encoder_attn for layer in whisper.decoder.layers)

    def forward(self, mel: Tensor, positions: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        x = gelu(self.encoder.conv2(gelu(self.encoder.conv1(mel)))).transpose(1, 2)
        x = x + self.encoder.embed_positions(positions)
        for layer in self.encoder.layers:
            block, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            keys, values = _heads(block.k_proj(normed)), _heads(block.v_proj(normed))
            x = x + _attend(block, normed, keys, values, bias)
            x = x + _feed_forward(layer, x)
        x = self.encoder.layer_norm(x)
        return tuple(_heads(part(x)) for r in self.readers for part in (r.k_proj, r.v_proj))


class Decoder(torch.nn.Module):
    """Next-token logits for a row of tokens, and their keys and values for later calls.

    `sees` says which earlier tokens each may attend to. Rival sentences thus share one row, and
    whatever they have in common is computed once.
    """

    def __init__(self, whisper: torch.nn.Module) -> None:
        super().__init__()
        self.decoder = whisper.decoder

    def forward(
        self, tokens: Tensor, positions: Tensor, sees: Tensor, bias: Tensor, *memory: Tensor
    ) -> tuple[Tensor, ...]:
        audio, past = memory[: len(memory) // 2], memory[len(memory) // 2 :]
        x = self.decoder.embed_tokens(tokens) + self.decoder.embed_positions.weight[positions]
        present = []
        for n, layer in enumerate(self.decoder.layers):
            block, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            keys = torch.cat([past[2 * n], _heads(block.k_proj(normed))], 2)
            values = torch.cat([past[2 * n + 1], _heads(block.v_proj(normed))], 2)
            present += [keys, values]
            x = x + _attend(block, normed, keys, values, sees)
            normed = layer.encoder_attn_layer_norm(x)
            x = x + _attend(layer.encoder_attn, normed, audio[2 * n], audio[2 * n + 1], bias)
            x = x + _feed_forward(layer, x)
        logits = self.decoder.layer_norm(x) @ self.decoder.embed_tokens.weight.T
        return logits, *present


def _load(folder: Path) -> torch.nn.Module:
    return WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32).model


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


def encoder(folder: Path) -> Graph:
    whisper = _load(folder)
    example = (_zeros(1, whisper.config.num_mel_bins, 40), np.arange(20), _zeros(1, 1, 1, 20))
    return Graph(Encoder(whisper), example, {0: (2,), 1: (0,), 2: (3,)}, small_weights=True)


def decoder(folder: Path) -> Graph:
    whisper = _load(folder)
    count, heads = 2 * whisper.config.decoder_layers, whisper.config.decoder_attention_heads
    memory = [_zeros(1, heads, length, HEAD) for length in (20, 5) for _ in range(count)]
    row = np.arange(3)[None]
    example = (row, row, _zeros(1, 1, 3, 8), _zeros(1, 1, 1, 20), *memory)
    free = {0: (1,), 1: (1,), 2: (2, 3), 3: (3,)} | {4 + n: (2,) for n in range(len(memory))}
    return Graph(Decoder(whisper), example, free, small_weights=True)
