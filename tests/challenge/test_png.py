import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from earmark.challenge.png import decode
from earmark.errors import InputError

FILTERS = ["NONE", "SUB", "UP", "AVG", "PAETH"]


def with_pillow(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


@st.composite
def pictures(draw):
    pixels = np.zeros((draw(st.integers(1, 30)), draw(st.integers(1, 30))), np.uint8)
    for _ in range(draw(st.integers(0, 3))):
        box = tuple(draw(st.slices(side)) for side in pixels.shape)
        pixels[box] = draw(st.sampled_from([255, 255, 1, 128]))
    return pixels


@settings(max_examples=300)
@given(pictures(), st.sampled_from([None, *FILTERS]))
def test_pixels_survive_every_filter(pixels, name):
    if name is None:  # Pillow picks a filter for each row
        data = with_pillow(Image.fromarray(pixels))
    else:
        option = [cv2.IMWRITE_PNG_FILTER, getattr(cv2, f"IMWRITE_PNG_FILTER_{name}")]
        data = cv2.imencode(".png", pixels, option)[1].tobytes()
    mask = decode(data)
    assert np.array_equal(mask.pixels, pixels)
    assert mask.is_standard == (set(np.unique(pixels)) <= {0, 255})


@pytest.mark.parametrize("mode", ["1", "P", "RGB", "RGBA", "I;16"])
def test_other_kinds_of_png_give_the_same_mask(mode):
    pixels = np.eye(9, 12, dtype=np.uint8) * 255
    mask = decode(with_pillow(Image.fromarray(pixels).convert(mode)))
    assert np.array_equal(mask.pixels != 0, pixels != 0)
    assert not mask.is_standard


def test_every_cut_and_every_changed_byte_is_refused():
    data = with_pillow(Image.fromarray(np.eye(9, 12, dtype=np.uint8)))
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :]):
            with pytest.raises(InputError):
                decode(damaged)
