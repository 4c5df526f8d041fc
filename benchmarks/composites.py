"""Short clips with known opacity: a coloured body with fur, long strands or motion blur."""

from dataclasses import dataclass

import cv2
import numpy as np

SIZE = (720, 1280)
KINDS = ("fur", "strands", "motion blur", "solid")
COATS = ((150, 95, 50), (225, 210, 180), (45, 35, 30), (190, 120, 60), (120, 60, 50))
FINE = 3  # it is drawn this many times larger
SIDE = 560


@dataclass(frozen=True)
class Composite:
    frames: list
    alphas: list
    colours: list  # the foreground's own
    masks: list  # what a tracker would give: the opaque part, on a coarse grid that stays put


def composite(kind, backdrops, seed):
    draw = np.random.default_rng(seed)
    sprite = _sprite(kind, draw)
    speed = np.array([26, 6]) if kind == "motion blur" else draw.uniform(2, 5, 2)
    exposure = np.linspace(-0.5, 0.5, 21) if kind == "motion blur" else [0]
    clip = Composite([], [], [], [])
    for number, backdrop in enumerate(backdrops):
        places = ((260, 60) + speed * (number + moment) for moment in exposure)
        shifts = (np.column_stack([np.eye(2), place]) for place in places)
        layer = sum(cv2.warpAffine(sprite, shift, SIZE[::-1]) for shift in shifts) / len(exposure)
        alpha = layer[..., 3]
        frame = layer[..., :3] + (1 - alpha[..., None]) * cv2.resize(backdrop, SIZE[::-1])
        coarse = cv2.GaussianBlur(
            cv2.resize(alpha, (256, 144), None, 0, 0, cv2.INTER_AREA), (0, 0), 0.8
        )
        coarse += 0.6 * coarse * (1 - coarse) * cv2.resize(draw.normal(0, 1, (36, 64)), (256, 144))
        clip.frames.append(
            (frame + draw.normal(0, 1.5, frame.shape)).clip(0, 255).round().astype(np.uint8)
        )
        clip.alphas.append(alpha)
        clip.colours.append(layer[..., :3] / (alpha[..., None] + 1e-6))
        clip.masks.append(cv2.resize(coarse, SIZE[::-1]) > 0.5)
    return clip


def _sprite(kind, draw):
    """Premultiplied RGBA."""
    side, angles = FINE * SIDE, np.linspace(0, 2 * np.pi, 3000)
    waves = sum(draw.uniform(0, 0.07) * np.sin(n * angles + draw.uniform(0, 6)) for n in (2, 3, 5))
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    rim = side / 2 + 0.34 * side * (1 + waves)[:, None] * outward
    alpha = cv2.fillPoly(np.zeros((side, side), np.uint8), [rim.astype(np.int32)], 255)
    count, longest, curl = {"fur": (4500, 22, 0.12), "strands": (700, 45, 0.22)}.get(
        kind, (0, 0, 0)
    )
    for at in draw.integers(0, len(rim), count):
        heading = angles[at] + 0.7 * np.sin(4 * angles[at]) + np.cumsum(draw.normal(0, curl, 8))
        step = FINE * longest * draw.uniform(0.25, 1) / 8
        hair = rim[at] - 3 * outward[at] + step * np.cumsum([np.cos(heading), np.sin(heading)], 1).T
        cv2.polylines(
            alpha, [np.vstack([rim[at], hair]).astype(np.int32)], False, 255, draw.choice([1, 2])
        )
    alpha = cv2.GaussianBlur(
        cv2.resize(alpha / np.float32(255), (SIDE, SIDE), None, 0, 0, cv2.INTER_AREA), (0, 0), 0.5
    )

    def mottled(cells, channels):
        noise = draw.normal(0, 1, (cells, cells, channels))
        return np.atleast_3d(cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))

    shade = 1 + 0.15 * mottled(8, 1) + 0.07 * mottled(140, 1) + 0.04 * mottled(6, 3)
    coat = (shade * COATS[draw.integers(len(COATS))]).clip(0, 255)
    return np.dstack([coat * alpha[..., None], alpha]).astype(np.float32)
