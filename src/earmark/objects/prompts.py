"""Checks a person's prompts, and puts them in the size that models see."""

from dataclasses import replace

import numpy as np

from earmark.core import rle
from earmark.core.prompt import Click, Prompt
from earmark.core.rle import Size
from earmark.errors import InputError
from earmark.media.source import Video


def check(prompt: Prompt, video: Video) -> None:
    height, width = video.size
    frame = f"the {width}x{height} frame"
    if prompt.frame < 0 or not list(video.frames(prompt.frame, prompt.frame + 1, (2, 2))):
        raise InputError(f"there is no frame {prompt.frame}; frames are numbered from 0")
    if prompt.mask is not None and not rle.is_valid(prompt.mask, video.size):
        raise InputError(f"the mask does not have the size of {frame}")
    for click in prompt.clicks:
        if not (0 <= click.x < width and 0 <= click.y < height):
            raise InputError(f"the point {click.x:g},{click.y:g} lies outside {frame}")
    if prompt.box:
        x0, y0, x1, y1 = prompt.box
        if not (
            np.isfinite(prompt.box).all()
            and max(x0, 0) < min(x1, width)
            and max(y0, 0) < min(y1, height)
        ):
            raise InputError(
                f"the box {x0:g},{y0:g},{x1:g},{y1:g} covers nothing of {frame}; give X0,Y0,X1,Y1"
            )
    marked = prompt.mask and rle.area(prompt.mask, video.size)
    if not (marked or prompt.box or any(click.on_object for click in prompt.clicks)):
        raise InputError("a prompt needs a box, a point on the object, or a mask that is not empty")


def scaled(prompt: Prompt, size: Size, new_size: Size) -> Prompt:
    x, y = new_size[1] / size[1], new_size[0] / size[0]
    box = prompt.box
    return replace(
        prompt,
        box=box
        and (
            max(box[0], 0) * x,
            max(box[1], 0) * y,
            min(box[2], size[1]) * x,
            min(box[3], size[0]) * y,
        ),
        clicks=tuple(Click(click.x * x, click.y * y, click.on_object) for click in prompt.clicks),
        mask=prompt.mask and rle.resize(prompt.mask, size, new_size),
    )
