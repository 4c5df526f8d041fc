import cv2
import numpy as np
import pytest
from mediafiles import rolling_ball, scenery

from earmark.media.shots import CutDetector


def cuts(frames):
    detector = CutDetector()
    return [number for number, image in enumerate(frames) if detector.is_cut(image)]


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
