"""Files that version 0.1.0 wrote still open whole. Only run.json's two paths were made relative."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from painted import film, truth
from splits import make_split

from earmark import Result, editing
from earmark.challenge.calibrate import calibrate
from earmark.challenge.evaluate import evaluate
from earmark.challenge.labels import open_labels
from earmark.challenge.predictions import open_predictions
from earmark.challenge.split import read_split
from earmark.config import load_settings
from earmark.pipeline.presets import presence_weights

CLIP = np.concatenate(
    [
        film(8, 0, red=lambda n: 10 + 8 * n, green=lambda n: 200 - 8 * n),
        film(4, 1, red=lambda n: 100),
    ]
)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "data/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_a_result_opens_with_its_candidates_and_edits_and_can_be_saved_again():
    result = Result.load("result")
    squares, zebra = result.answers
    assert np.array_equal(result.masks(0), truth(CLIP, "red"))
    assert not zebra.present and not zebra.match.is_empty
    assert [c.name for c in squares.reasons.candidates] == ["named"]
    assert squares.reasons.objects is None
    editing.undo(result).save("result")
    assert np.array_equal(Result.load("result").masks(0), truth(CLIP, "red", "green"))


def test_a_run_folder_is_evaluated_and_calibrated():
    split = read_split(make_split(Path("split")))
    with open_labels(split) as labels, open_predictions(Path("run/masks")) as masks:
        evaluation = evaluate(split, labels, masks)
    assert evaluation.overall.final == 100
    assert list(evaluation.ablation.candidates) == ["loose", "exact", "twin"]
    assert evaluation.ablation.tracked is None
    assert len(calibrate([Path("run")], None, 1).samples) == 6


def test_presence_weights_still_apply():
    assert presence_weights(load_settings(weights="weights.json")).threshold == pytest.approx(
        0.5, abs=1e-3
    )
