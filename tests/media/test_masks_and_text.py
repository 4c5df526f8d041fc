import cv2
import numpy as np
import PIL.Image
import pytest
from mediafiles import SIZE, disc, iou, scenery

from earmark.core import rle
from earmark.errors import InputError
from earmark.media.limits import MAX_QUERY_FILE_BYTES
from earmark.media.masks import read_mask, read_mask_prompts, write_mask
from earmark.media.text import read_queries

LEFT, RIGHT = disc(30, 40), disc(90, 50)


@pytest.mark.parametrize("mask", [LEFT, LEFT & RIGHT, LEFT | ~LEFT])
def test_a_written_mask_is_eight_bit_grey(tmp_path, mask):
    path = tmp_path / "masque é.png"
    write_mask(path, rle.encode(mask), SIZE)
    with PIL.Image.open(path) as picture:
        assert picture.mode == "L"
        assert np.array_equal(picture, mask * 255)
    assert np.array_equal(read_mask(path), mask)
    assert np.array_equal(read_mask(path.read_bytes()), mask)


def test_each_id_is_a_prompt_and_void_is_none(tmp_path):
    ids = np.uint8(LEFT + 3 * RIGHT)
    PIL.Image.fromarray(ids).save(tmp_path / "grey.png")
    colours = np.uint8([[0, 0, 0], [128, 0, 0], [0, 0, 0], [0, 128, 0]])
    PIL.Image.fromarray(colours[ids]).save(tmp_path / "colour.png")
    ids[:3] = 255
    palette = PIL.Image.fromarray(ids)
    palette.putpalette([0] * 768)
    palette.save(tmp_path / "palette.png")
    for path in tmp_path.iterdir():
        assert np.array_equal(read_mask_prompts(path), [LEFT, RIGHT]), path.name


def test_a_soft_edged_mask_is_one_prompt(tmp_path):
    hard = np.uint8(LEFT * 255)
    PIL.Image.fromarray(LEFT).save(tmp_path / "bits.png")
    PIL.Image.fromarray(hard).save(tmp_path / "lossy.jpg")
    feathered = PIL.Image.fromarray(cv2.GaussianBlur(hard, (0, 0), 1))
    feathered.save(tmp_path / "feathered.png")
    feathered.convert("RGBA").save(tmp_path / "opaque.png")
    feathered.convert("RGB").quantize(32).save(tmp_path / "optimised.png")
    PIL.Image.fromarray(np.dstack([scenery(), hard])).save(tmp_path / "cutout.png")
    for path in tmp_path.iterdir():
        (mask,) = read_mask_prompts(path)
        assert iou(mask, LEFT) > 0.95, path.name


def test_a_blank_mask_is_refused(tmp_path):
    PIL.Image.new("L", (8, 8)).save(tmp_path / "blank.png")
    with pytest.raises(InputError, match="marks nothing"):
        read_mask_prompts(tmp_path / "blank.png")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_one_sentence_per_line(tmp_path, ending, encoding):
    text = ending.join(["the café  sign ", "", "\tthe\u00a0dog", " "])
    (tmp_path / "q.txt").write_bytes(text.encode(encoding))
    assert read_queries(tmp_path / "q.txt") == ["the café sign", "the dog"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("the café".encode("cp1252"), "UTF-8"),
        ("the dog".encode("utf-16-le"), "UTF-8"),
        (b"\n \n", "no sentence"),
        (b"a" * (MAX_QUERY_FILE_BYTES + 1), "limit"),
    ],
    ids=["windows", "utf-16", "blank", "huge"],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, data, cause):
    (tmp_path / "q.txt").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_queries(tmp_path / "q.txt")
