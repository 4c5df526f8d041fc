"""What the vision graphs share: scaling pixels, and pictures to calibrate int8 on."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from earmark.core.rle import Image, Size
from earmark.media.video import open_video

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Normalise(nn.Module):
    """From uint8 (batch, height, width, RGB) to the floats that a model was trained on."""

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(3, 1, 1))
        self.scale = nn.Buffer(1 / (255 * torch.tensor(deviation).view(3, 1, 1)))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale


def calibration_pictures(size: Size, count: int = 16) -> Iterator[tuple[Image]]:
    """Crops of the demo clip, with varied zoom, colour and contrast to stand for other footage."""
    frames = list(open_video(str(files("earmark") / "data/demo/clip.mp4")).frames())
    random = np.random.default_rng(0)
    for _ in range(count):
        frame = frames[random.integers(len(frames))]
        height, width = (np.array(frame.shape[:2]) * random.uniform(0.2, 1)).astype(int)
        top, left = random.integers(np.array(frame.shape[:2]) - (height, width) + 1)
        crop = cv2.resize(frame[top : top + height, left : left + width], size[::-1])
        varied = (crop[..., random.permutation(3)] - 128.0) * random.uniform(0.7, 1.6, 3) + 128
        yield (np.ascontiguousarray(varied.clip(0, 255), np.uint8),)
