from functools import cache

import cv2
import numpy as np
import pytest
from mediafiles import rolling_ball, scenery
from voices import DEMO

from earmark.media.shots import find_cuts
from earmark.media.video import open_video


def cuts(frames):
    return find_cuts((number / 24, image) for number, image in enumerate(frames))


@cache
def street():
    return next(open_video(DEMO / "clip.mp4").frames())


def pan(seed, steps):
    coarse = np.random.default_rng(seed).integers(0, 255, (12, 80, 3), np.uint8)
    landscape = cv2.resize(coarse, (1600, 240), interpolation=cv2.INTER_CUBIC)
    return [landscape[:, left : left + 320] for left in np.cumsum(steps)]


def test_cuts_are_found_even_between_short_and_moving_shots():
    assert cuts(pan(0, [5] * 9) + pan(1, [20] * 3) + pan(2, [0] * 6) + pan(0, [5])) == [9, 12, 18]


def test_a_cut_on_the_second_frame_and_a_cut_to_black():
    black = np.zeros_like(scenery())
    assert cuts([scenery(0), *[scenery(1)] * 4, black, black]) == [1, 5]


@pytest.mark.parametrize("steps", [[0] * 6 + [45] * 6, [0, 0, 30] * 5])
def test_a_sudden_pan_and_repeated_frames_are_not_cuts(steps):
    assert cuts(pan(0, steps)) == []


def test_a_moving_object_a_flash_and_a_fade_are_not_cuts():
    frames, _ = rolling_ball(20)
    gains = [1] * 8 + [1.25, 1] + list(np.linspace(1, 0, 10))
    assert (
        cuts(
            [np.uint8(np.clip(f * float(g), 0, 255)) for f, g in zip(frames, gains, strict=True)][
                :-1
            ]
        )
        == []
    )


def test_a_large_subject_that_leaps_is_not_a_cut():
    frames = [street().copy() for _ in range(12)]
    for number, frame in enumerate(frames):
        cv2.circle(frame, (200 if number < 6 else 560, 290), 200, (250, 245, 240), -1)
    assert cuts(frames) == []


def test_a_caption_that_stays_does_not_hide_a_cut():
    frames = [image.copy() for image in pan(0, [2] * 6) + pan(1, [2] * 6)]
    for frame in frames:
        cv2.putText(frame, "The news at ten", (10, 225), 0, 1.1, (255, 255, 255), 2)
    assert cuts(frames) == [6]


@pytest.mark.parametrize("length", [6, 12, 36])
@pytest.mark.parametrize("through_black", [False, True])
def test_a_dissolve_ends_a_shot(length, through_black):
    shares = np.clip((np.arange(length + 48) - 24) / length, 0, 1)
    weights = np.column_stack([1 - shares, shares])
    weights = np.clip(2 * weights - 1, 0, 1) if through_black else weights
    shots = zip(pan(0, [1] * len(shares)), pan(1, [2] * len(shares)), weights, strict=True)
    found = cuts([cv2.addWeighted(a, mix[0], b, mix[1], 0) for a, b, mix in shots])
    assert any(abs(cut - 24 - length / 2) <= length / 4 + 1 for cut in found)
    assert all(12 <= cut <= 36 + length for cut in found)
