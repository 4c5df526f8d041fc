"""Striped balls on scenery, for the real tracker to follow."""

from functools import cache

import cv2
import numpy as np

from earmark import Earmark

RED, BLUE, YELLOW = (230, 60, 30), (30, 60, 230), (240, 230, 20)
SIZE = (240, 424)


@cache
def engine():
    return Earmark(cache=False)


def iou(first, second):
    return (first & second).sum() / max((first | second).sum(), 1)


def rolling(places, scenery=0, colour=RED):
    """A striped ball at each place, or nowhere, and its true masks."""
    noise = np.random.default_rng(scenery).integers(40, 160, (12, 20, 3), np.uint8)
    frames = np.stack([cv2.resize(noise, SIZE[::-1], interpolation=cv2.INTER_CUBIC)] * len(places))
    masks = np.zeros(frames.shape[:3], np.uint8)
    for frame, mask, place in zip(frames, masks, places, strict=True):
        if place:
            cv2.circle(mask, place, 28, 1, -1)
            frame[mask > 0] = colour
            cv2.circle(frame, place, 12, (250, 250, 250), 3)
    return frames, masks > 0


def together(*paths, colours=(RED, RED, RED), scenery=0):
    """Several balls, each in front of those before it, and the masks of each."""
    frames, truth = rolling([None] * len(paths[0]), scenery)[0], []
    for path, colour in zip(paths, colours, strict=False):
        drawn, masks = rolling(path, scenery, colour)
        frames[masks] = drawn[masks]
        truth = [*(earlier & ~masks for earlier in truth), masks]
    return frames, truth
