import numpy as np
import pytest
from stage_play import SIZE, Play, actor

from earmark.core import rle
from earmark.core.query import Link
from earmark.core.relations import placed, travels

TABLE = np.array([[100.0, 100, 200, 160]])
ROUND_IT = {
    "left": (30, 100, 90, 160),
    "far left": (-400, 100, -340, 160),
    "right": (210, 100, 270, 160),
    "on": (130, 60, 170, 110),
    "over": (120, 0, 180, 50),
    "under": (120, 170, 180, 230),
    "within": (140, 120, 160, 150),
}


@pytest.mark.parametrize(
    ("link", "best", "not_at_all"),
    [
        (Link.LEFT, "left", "right"),
        (Link.RIGHT, "right", "left"),
        (Link.BELOW, "under", "over"),
        (Link.FRONT, "under", "over"),
        (Link.BEHIND, "on", "under"),
        (Link.ON, "on", "left"),
        (Link.IN, "within", "over"),
        (Link.NEAR, "within", "far left"),
    ],
)
def test_a_place_fits_the_box_that_is_there(link, best, not_at_all):
    fits = {name: placed(link, np.array([box], float), TABLE)[0] for name, box in ROUND_IT.items()}
    assert fits[best] > 0.85 * max(fits.values())
    assert fits[not_at_all] < 0.2 < 0.6 < fits[best]


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [
        ((40, 160), (220,), Link.TOWARD),
        ((160, 40), (220,), Link.AWAY),
        ((40, 160), (110, 230), Link.FOLLOWING),
        ((110, 230), (40, 160), None),
        ((40,), (250, 100), None),  # the gap closes, but the other does the walking
    ],
)
def test_travel_is_measured_against_the_scenery_under_a_pan(first, second, link):
    play = Play(actor(first), actor(second), pan=(0, 20))
    own, other = (np.array([rle.box(m, SIZE) for m in masks.values()]) for masks in play.masks)
    links = Link.TOWARD, Link.AWAY, Link.FOLLOWING
    found = [each for each in links if travels(each, own, other, tuple(play.paths)) > 0.5]
    assert found == ([link] if link else [])
