import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from splits import pixels_in, write_masks

from earmark.challenge.package import package
from earmark.challenge.split import read_split
from earmark.errors import InputError


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(path.with_suffix(""))
    return path.with_suffix("")


@pytest.fixture
def sample(tmp_path):
    blank = write_masks(tmp_path / "blank", level=0)
    return Path(shutil.make_archive(tmp_path / "sample", "zip", blank))


@pytest.mark.parametrize(("level", "converted"), [(255, 0), (1, 16)])
def test_the_zip_holds_the_masks_and_nothing_else(tmp_path, split, masks, level, converted):
    given = write_masks(tmp_path / "given", level=level)
    (given / "v0/0/._00000.png").write_text("litter")
    (given / "v0/notes.txt").write_text("litter")
    written = package(given, read_split(split), tmp_path / "out.zip")
    assert (written.queries, written.masks, written.converted) == (6, 24, converted)
    assert pixels_in(unzipped(tmp_path / "out.zip")) == pixels_in(masks)


def test_a_sample_sets_the_wrapping_folder(tmp_path, masks):
    write_masks(tmp_path / "blank/Annotations", level=0)
    sample = Path(shutil.make_archive(tmp_path / "sample", "zip", tmp_path / "blank"))
    package(masks, sample, tmp_path / "out.zip")
    assert pixels_in(unzipped(tmp_path / "out.zip") / "Annotations") == pixels_in(masks)


@pytest.mark.parametrize("by_sample", [False, True])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "v1/2/00015.png is missing"),
        (lambda path: shutil.rmtree(path.parent), "v1/2 is missing"),
        (lambda path: shutil.copy(path, path.with_stem("9")), "v1/2/9.png is not expected"),
        (lambda path: shutil.copytree(path.parent, path.parents[1] / "7"), "v1/7 is not expected"),
        (Image.new("L", (48, 80)).save, "00015.png has the wrong size: 48x80, not 80x48"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5]), "00015.png: .* cut short"),
    ],
)
def test_a_bad_mask_leaves_the_last_archive(
    tmp_path, split, masks, sample, by_sample, spoil, message
):
    against, out = sample if by_sample else read_split(split), tmp_path / "out/submission.zip"
    package(masks, against, out)
    before = out.read_bytes()
    spoil(masks / "v1/2/00015.png")
    with pytest.raises(InputError, match=message):
        package(masks, against, out)
    assert (list(out.parent.iterdir()), out.read_bytes()) == ([out], before)


def test_the_sample_is_not_overwritten(masks, sample):
    with pytest.raises(InputError, match="did not write it"):
        package(masks, sample, sample)


@pytest.mark.parametrize("name", ["../0/00000.png", "/v0/0/00000.png", "v0\\..\\..\\0.png"])
def test_a_zip_whose_names_point_outside_is_refused(tmp_path, masks, sample, name):
    with zipfile.ZipFile(sample, "a") as archive:
        archive.writestr(name, b"")
    with pytest.raises(InputError, match="points outside"):
        package(masks, sample, tmp_path / "out.zip")
