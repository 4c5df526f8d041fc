"""SAM 2.1's image encoder at any square size, from uint8 pixels to channels-last features."""

from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoModel

from earmark.models.graphs import Graph
from earmark.models.graphs.pixels import IMAGENET, Normalise, calibration_pictures

# A checkpoint's encoders of every size share one copy of these, which are nearly all its weights.
_BLOCKS: WeakValueDictionary[str, nn.ModuleList] = WeakValueDictionary()


class Encoder(nn.Module):
    def __init__(self, sam: Sam2VideoModel, side: int) -> None:
        super().__init__()
        backbone = sam.vision_encoder.backbone
        self.normalise = Normalise(*IMAGENET)
        self.patches, self.ends = backbone.patch_embed, backbone.stage_ends
        self.blocks = _BLOCKS.setdefault(sam.name_or_path, backbone.blocks)
        # A small view gets the middle of the trained position map. Shrinking the whole map to
        # fit, as the stock model does at other sizes, costs several points of J&F.
        trained = sam.image_size // 4
        first = (trained - side // 4) // 16 * 8
        middle_part = slice(first, first + side // 4)
        position = backbone._get_pos_embed((trained, trained)).detach()
        self.position = nn.Buffer(position[:, middle_part, middle_part].contiguous())
        self.windows = [block.window_size for block in self.blocks]  # 0 is the whole grid
        if side != sam.image_size:
            # The last two stages' windows would be mostly padding here, and the nearest that tile
            # do as well. A stage's first block has the window of the stage before.
            window = next(n for n in (16, 14, 12, 20, 10, 8) if side // 16 % n == 0)
            for number in range(self.ends[1] + 2, len(self.blocks)):
                fitted = window if number <= self.ends[2] + 1 else window // 2
                self.windows[number] = self.windows[number] and fitted
        coarsest, coarse, middle, fine = sam.vision_encoder.neck.convs
        # Two 1x1 convolutions in a row are one, which spares a 256-channel map at full detail.
        self.heads = nn.ModuleList(
            [
                _linear(fine, sam.mask_decoder.conv_s0),
                _linear(middle, sam.mask_decoder.conv_s1),
                _linear(coarse),
                _linear(coarsest),
            ]
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        x = self.patches(self.normalise(pixels[None])) + self.position
        levels: list[Tensor] = []
        for number, block in enumerate(self.blocks):
            x = _run_block(block, x, self.windows[number])
            if number in self.ends:
                levels.append(self.heads[len(levels)](x))
        fine, middle, coarse, coarsest = levels
        doubled = functional.interpolate(coarsest.permute(0, 3, 1, 2), scale_factor=2.0)
        return fine[0], middle[0], (coarse + doubled.permute(0, 2, 3, 1))[0]


def _run_block(block: nn.Module, x: Tensor, window: int) -> Tensor:
    """A Hiera block in four dimensions or fewer, with pooling kept outside the windows."""
    normed = block.layer_norm1(x)
    side, attention = int(x.shape[1]), block.attn
    window, heads = window or side, attention.num_attention_heads
    padding = -side % window
    count = (side + padding) // window
    padded = functional.pad(normed, (0, 0, 0, padding, 0, padding)) if padding else normed

    def windows(grid: Tensor) -> Tensor:
        cells = int(grid.shape[1]) // count
        grid = grid.reshape(count, cells, count, -1).transpose(1, 2)
        return grid.reshape(count * count, cells * cells, heads, -1).transpose(1, 2)

    query, key, value = (
        functional.linear(padded, weight, bias)
        for weight, bias in zip(
            attention.qkv.weight.chunk(3), attention.qkv.bias.chunk(3), strict=True
        )
    )
    if block.query_stride:
        x, query, window, side = _pool(block.proj(normed)), _pool(query), window // 2, side // 2
    mixed = functional.scaled_dot_product_attention(windows(query), windows(key), windows(value))
    mixed = mixed.transpose(1, 2).reshape(count, count, window, -1).transpose(1, 2)
    x = x + attention.proj(mixed.reshape(1, count * window, count * window, -1)[:, :side, :side])
    return x + block.mlp(block.layer_norm2(x))


def _pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def _linear(first: nn.Conv2d, second: nn.Conv2d | None = None) -> nn.Linear:
    weight, bias = first.weight[:, :, 0, 0], first.bias
    if second is not None:
        after = second.weight[:, :, 0, 0]
        weight, bias = after @ weight, after @ bias + second.bias
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def encoder(folder: Path, side: str, precision: str) -> Graph:
    size = (int(side), int(side))
    return Graph(
        Encoder(Sam2VideoModel.from_pretrained(folder), int(side)),
        example=(np.zeros((*size, 3), np.uint8),),
        calibration=partial(calibration_pictures, size) if precision == "int8" else None,
    )
