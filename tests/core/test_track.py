import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from earmark.core import cast, rle
from earmark.core.track import Instance, Track

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12))
margins = st.integers(0, 2)
SIZE = (40, 200)


@given(masks)
def test_a_mask_survives_encoding_and_fits_no_other_size(mask):
    runs = rle.encode(mask)
    assert np.array_equal(rle.decode(runs, mask.shape), mask)
    assert rle.is_valid(runs, mask.shape)
    assert not rle.is_valid(runs, (mask.shape[0] + 1, mask.shape[1]))


@given(masks, margins, margins, margins, margins)
def test_encoding_a_part_equals_encoding_the_whole(part, top, bottom, left, right):
    whole = np.pad(part, ((top, bottom), (left, right)))
    assert rle.encode_part(part, left, top, whole.shape) == rle.encode(whole)


@given(masks, st.integers(1, 40), st.integers(1, 40))
def test_a_resized_mask_has_the_new_size(mask, height, width):
    assert rle.is_valid(rle.resize(rle.encode(mask), mask.shape, (height, width)), (height, width))


@given(arrays(bool, (2, 6, 7)))
def test_set_operations_match_the_pixels(pair):
    first, second = map(rle.encode, pair)
    either = pair.any(0).sum()
    assert rle.union([first, second], (6, 7)) == rle.encode(pair.any(0))
    assert rle.iou(first, second, (6, 7)) == (pair.all(0).sum() / either if either else 1)


def test_a_track_refuses_masks_outside_its_frames():
    with pytest.raises(ValueError, match="outside"):
        Track(SIZE, 3, (walker({3: 0}),))


def walker(places, height=20):
    found = {}
    for frame, x in places.items():
        mask = np.zeros(SIZE, bool)
        mask[:height, x : x + 10] = True
        found[frame] = rle.encode(mask)
    return Instance(found)


def admitted(*tracks_and_origins):
    found = cast.Cast(SIZE)
    for track, origin in tracks_and_origins:
        found.admit(track, origin)
    return found.instances


def test_two_tracks_of_one_object_merge_and_fill_each_others_gaps():
    early, late = walker({n: 5 * n for n in range(8)}), walker({n: 5 * n for n in range(4, 12)})
    (merged,) = admitted((early, 0), (late, 11))
    assert merged.appearances() == [(0, 11)]


def test_a_whole_object_replaces_a_track_of_its_part():
    whole = walker(dict.fromkeys(range(4), 0))
    assert admitted((walker(dict.fromkeys(range(4), 0), height=6), 0), (whole, 0)) == [whole]


def test_the_track_that_jumped_to_a_look_alike_gives_it_back():
    steady = walker({n: 150 - 6 * n for n in range(20)})
    jumper = walker({n: 24 + 6 * n if n < 11 else 150 - 6 * n for n in range(20)})
    for first, second in ((steady, jumper), (jumper, steady)):
        found = admitted((first, 0), (second, 0))
        assert sorted(instance.appearances() for instance in found) == [[(0, 10)], [(0, 19)]]
        assert steady in found


def test_a_track_keeps_the_object_that_it_was_prompted_on_however_it_swerves():
    swerving = walker({n: 24 + 6 * n if n < 11 else 150 - 6 * n for n in range(20)})
    drifting = walker({n: 150 - 6 * n for n in range(20)})
    assert admitted((drifting, 0), (swerving, 15))[1] == swerving


def test_among_look_alikes_a_track_ends_where_it_turns_up_elsewhere():
    track = walker({0: 180, 1: 180, 5: 10, 6: 12, 9: 20, 14: 150})
    assert cast.unbroken(track, 6, SIZE).appearances() == [(5, 6), (9, 9)]
