"""Boxes on scripted paths before a textured backdrop, filmed by a scripted camera."""

import cv2
import numpy as np

from earmark.core import camera, rle
from earmark.core.motion import trace
from earmark.core.track import Instance

SIZE = (180, 320)


def texture(seed, height=600, width=1400):
    noise = np.random.default_rng(seed).integers(0, 256, (height // 5, width // 5, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def along(*stops):
    """A value that passes evenly through the stops as the clip goes from 0 to 1."""
    return lambda t: float(np.interp(t, np.linspace(0, 1, len(stops)), stops))


def actor(x, y=(90,), side=(30,)):
    """A square, given by the stops of its centre and side in the backdrop's pixels."""
    return lambda t: (along(*x)(t), along(*y)(t), along(*side)(t))


class Play:
    def __init__(self, *actors, length=24, fps=8, pan=(0,), zoom=(1,), backdrop=None):
        self.length, self.fps, self.frames = length, fps, []
        self.masks = [{} for _ in actors]
        backdrop, coat = texture(0) if backdrop is None else backdrop, texture(1)
        middle = np.array([160, 90])
        for frame, t in enumerate(np.linspace(0, 1, length)):
            scale = along(*zoom)(t)
            offset = middle - scale * (middle + np.array([along(*pan)(t), 0]))
            view = np.column_stack([scale * np.eye(2), offset - scale * np.array([500, 200])])
            image = cv2.warpAffine(backdrop, view, SIZE[::-1])
            for masks, place in zip(self.masks, actors, strict=True):
                *centre, side = place(t)
                left, top = (scale * (np.array(centre) - side / 2) + offset).round().astype(int)
                y, x = np.indices(SIZE) - np.array([top, left])[:, None, None]
                inside = (x >= 0) & (x < side * scale) & (y >= 0) & (y < side * scale)
                image[inside] = coat[y[inside], x[inside]]
                if inside.any():
                    masks[frame] = rle.encode(inside)
            self.frames.append(image)
        self.camera = camera.measure(self.frames)

    def path(self, masks):
        return trace(Instance(masks), SIZE, self.length, self.camera, self.fps)

    @property
    def paths(self):
        return [self.path(masks) for masks in self.masks]
