import sys

import pytest
from colour_engine import ColourEngine
from splits import make_split, write_masks

from earmark.cli import main


@pytest.fixture
def split(tmp_path):
    return make_split(tmp_path / "split")


@pytest.fixture
def masks(tmp_path):
    """Perfect predictions for the split."""
    return write_masks(tmp_path / "perfect")


@pytest.fixture
def engine(tmp_path):
    return ColourEngine(tmp_path / "calls.log")


@pytest.fixture
def earmark(engine, tmp_path, monkeypatch, capsys):
    """Runs a command in `tmp_path` with the colour engine. Returns status, stdout, stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("earmark.api.Earmark", engine)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["earmark", *map(str, arguments)])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return status or 0, *capsys.readouterr()

    return command
