import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from splits import pixels_in, true_masks, write_masks

from earmark.challenge.fuse import fuse
from earmark.errors import InputError


def shifted(pixels):
    return lambda video, expression: np.roll(true_masks(video, expression), pixels, axis=2)


def test_the_middle_track_is_taken_whole_from_a_zip_and_written_as_0_and_255(tmp_path, masks):
    write_masks(tmp_path / "wrapped/Annotations", level=1)
    middle = Path(shutil.make_archive(tmp_path / "middle", "zip", tmp_path / "wrapped"))
    left, right = (write_masks(tmp_path / str(by), shifted(by)) for by in (-3, 3))
    tallies = fuse([left, middle, right], tmp_path / "out")
    # All three are empty on the two queries with no target, where the tie goes to the first.
    assert [(tally.voted, tally.chosen) for tally in tallies] == [(6, 2), (6, 4), (6, 0)]
    assert pixels_in(tmp_path / "out") == pixels_in(masks)


def test_an_empty_track_votes(tmp_path, masks):
    blanks = [write_masks(tmp_path / name, level=0) for name in "ab"]
    fuse([masks, *blanks], tmp_path / "out")
    assert pixels_in(tmp_path / "out") == pixels_in(blanks[0])


def test_a_source_that_lacks_a_query_has_no_vote_on_it(tmp_path, masks):
    partial = write_masks(tmp_path / "partial", videos=1)
    tallies = fuse([partial, masks], tmp_path / "out")
    assert [(tally.voted, tally.chosen) for tally in tallies] == [(3, 3), (6, 3)]
    assert pixels_in(tmp_path / "out") == pixels_in(masks)


@pytest.mark.parametrize("spoil", [Path.unlink, Image.new("L", (5, 5)).save])
def test_a_bad_mask_is_named_and_the_earlier_result_is_kept(tmp_path, masks, spoil):
    other = write_masks(tmp_path / "other", shifted(2))
    fuse([masks, other], tmp_path / "out")
    spoil(other / "v1/1/00005.png")
    with pytest.raises(InputError, match=r"other: v1/1/00005\.png"):
        fuse([other, masks], tmp_path / "out")
    assert pixels_in(tmp_path / "out") == pixels_in(masks)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other", "out", "perfect"]


def test_fusing_again_leaves_no_old_masks(tmp_path, masks):
    fuse([masks, masks], tmp_path / "out")
    fewer = write_masks(tmp_path / "fewer", shifted(2), videos=1)
    fuse([fewer, fewer], tmp_path / "out")
    assert pixels_in(tmp_path / "out") == pixels_in(fewer)


def test_other_files_are_never_replaced(tmp_path, masks):
    theirs = write_masks(tmp_path / "theirs", shifted(2))
    fuse([masks, masks], tmp_path / "out")
    (tmp_path / "out/v0/notes.txt").write_text("mine")
    for out in (theirs, masks, masks / "inside", tmp_path / "out"):
        before = sorted(tmp_path.rglob("*"))
        with pytest.raises(InputError, match=r"did not leave|overlaps"):
            fuse([masks, masks], out)
        assert sorted(tmp_path.rglob("*")) == before
