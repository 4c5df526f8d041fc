import pytest
from splits import make_split, write_masks


@pytest.fixture
def split(tmp_path):
    return make_split(tmp_path / "split")


@pytest.fixture
def masks(tmp_path):
    """Perfect predictions for the split."""
    return write_masks(tmp_path / "perfect")
