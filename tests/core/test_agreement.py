import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from earmark.core import rle
from earmark.core.agreement import agreement, choose, overlap
from earmark.core.track import Instance, Track

clips = arrays(bool, (3, 4, 5))


def track(*objects):
    instances = (
        Instance({frame: rle.encode(mask) for frame, mask in enumerate(masks) if mask.any()})
        for masks in objects
    )
    return Track((4, 5), 3, tuple(instances))


@given(clips, clips, clips)
def test_overlap_is_the_mean_iou_of_the_unions(first, second, other):
    shared, either = ((first | second) & other).sum((1, 2)), (first | second | other).sum((1, 2))
    expected = np.where(either, shared / np.maximum(either, 1), 1).mean()
    assert overlap(track(first, second), track(other)) == pytest.approx(expected)


@given(st.lists(clips, min_size=2, max_size=5))
def test_scores_do_not_depend_on_the_order_of_the_tracks(masks):
    tracks = [track(one) for one in masks]
    assert agreement(tracks) == agreement(tracks[::-1])[::-1]


@given(clips, clips)
def test_two_tracks_tie_and_the_first_wins(first, second):
    assert choose(agreement([track(first), track(second)])) == 0


def test_the_majority_beats_an_outlier():
    left = np.zeros((3, 4, 5), bool)
    left[..., :2] = True
    scores = agreement([track(~left), track(left), track(left)])
    assert (scores, choose(scores)) == ([0, 0.5, 0.5], 1)


def test_tracks_of_different_sizes_are_refused():
    with pytest.raises(ValueError, match="different sizes"):
        overlap(Track((4, 5), 3), Track((5, 4), 3))
