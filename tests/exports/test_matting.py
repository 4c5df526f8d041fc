import cv2
import numpy as np
import PIL.Image
import pytest
from mediafiles import RED, answer, disc, export, findings, rolling_ball

from earmark.core import rle
from earmark.exports.matting import Matting
from earmark.media.video import open_video

SIZE = (576, 1024)
GREEN = (30, 120, 70)  # as bright as the ball, so only colour shows where that ends
BALL = disc(500, 300, 120, SIZE)


def matted(alpha, mask, matting=None, noise=0):
    """The opacity and colours found for a red object of this opacity before green."""
    image = alpha[..., None] * RED + (1 - alpha[..., None]) * GREEN + noise
    cutout = (matting or Matting(SIZE)).cut(image.clip(0, 255).astype(np.uint8), rle.encode(mask))
    found, colours = np.zeros(SIZE), np.zeros((*SIZE, 3))
    found[cutout.where], colours[cutout.where] = cutout.alpha / 255, cutout.colours
    return found, colours


def test_the_edge_follows_the_picture_and_not_the_masks_steps():
    steps = BALL[2::4, 2::4].repeat(4, axis=0).repeat(4, axis=1)
    found, _ = matted(BALL * 1.0, steps)
    assert ((found > 0.5) != BALL).sum() < (steps != BALL).sum() / 10


def test_motion_blur_is_half_clear_and_has_none_of_the_old_background():
    alpha = cv2.blur(BALL * 1.0, (21, 1))
    found, colours = matted(alpha, BALL)
    mixed = (alpha > 0.2) & (alpha < 0.8)
    assert np.abs(found - alpha)[mixed].mean() < 0.12
    assert np.abs(colours[mixed] - RED).mean() < 12


def test_strands_outside_the_mask_are_kept():
    hair = np.zeros(SIZE, bool)
    hair[165:300, 440:560:9] = True
    found, _ = matted((BALL | hair) * 1.0, BALL)
    near = disc(500, 300, 132, SIZE) & ~BALL
    assert found[near & hair].mean() > 0.7
    assert found[near & ~hair].mean() < 0.03


def test_a_wobbling_mask_does_not_make_the_edge_flicker():
    draw, matting = np.random.default_rng(0), Matting(SIZE)
    masks = [np.roll(BALL, shift, 1) for shift in (0, 3, -3, 2)]
    alphas = [matted(BALL * 1.0, m, matting, draw.normal(0, 2, (*SIZE, 3)))[0] for m in masks]
    assert np.abs(np.diff(alphas, axis=0)).sum() < np.diff(masks, axis=0).sum() / 20


def test_a_thin_part_survives_where_colour_says_nothing():
    pole = np.zeros(SIZE, bool)
    pole[100:400, 500:502] = True
    assert np.median(matted(np.zeros(SIZE), pole)[0][pole]) > 0.78


@pytest.mark.parametrize("choke", [-4, 0, 3])
def test_choke_moves_the_edge_and_feather_widens_it(tmp_path, choke):
    frames, masks = rolling_ball(3)
    video = open_video(frames)

    def alpha(**options):
        folder = export(findings(video, answer(masks)), video, "rgba", tmp_path, **options)
        return np.asarray(PIL.Image.open(sorted(folder.iterdir())[1]))[..., 3] / 255

    hard, soft = alpha(choke=choke), alpha(choke=choke, feather=5)
    radius = np.sqrt(masks[1].sum() / np.pi)
    assert np.sqrt(hard.sum() / np.pi) == pytest.approx(radius - choke, abs=0.8)
    assert (soft * (1 - soft)).sum() > 2 * (hard * (1 - hard)).sum()
