import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from earmark.core import identity, rle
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


def test_tracks_are_one_object_only_if_they_are_mostly_in_one_place():
    steady = walker({n: 5 * n for n in range(20)})
    late = walker({n: 5 * n + 1 for n in range(12, 20)})
    crossing = walker({n: 100 - 5 * n for n in range(20)})
    afterwards = walker({20: 100})
    tracks = [steady, late, crossing, afterwards, Instance({})]
    assert identity.distinct(tracks, SIZE) == [steady, crossing, afterwards]


@given(masks, st.randoms())
def test_a_mask_without_another_shares_no_pixel_with_it(mask, random):
    other = np.reshape([random.random() < 0.2 for _ in mask.flat], mask.shape)
    rest = rle.decode(rle.without(rle.encode(mask), [rle.encode(other)], mask.shape), mask.shape)
    assert not (rest & (other | ~mask)).any()
