import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_scorer import plain_j_and_f

from earmark.core import rle
from earmark.core.metrics import Outcome, j_and_f, summarise

# Generated masks, with the J and F that the official MeViS scorer gives them.
CASES = json.loads((Path(__file__).parents[1] / "data/metric_cases.json").read_text())


@pytest.mark.parametrize("scorer", [j_and_f, plain_j_and_f])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_scores_match_the_official_scorer(case, scorer):
    truth, guess = (rle.decode(case[side], tuple(case["size"])) for side in ("truth", "guess"))
    assert scorer(truth, guess) == pytest.approx((case["j"], case["f"]), abs=1e-9)


@given(st.integers(1, 500), st.integers(1, 700), st.integers(0, 2**32 - 1))
def test_scores_match_full_frame_dilation(height, width, seed):
    random = np.random.default_rng(seed)

    def scatter():
        mask = random.random((height, width)) < random.choice([0, 0, 0.002, 0.5, 1])
        for _ in range(random.integers(4)):
            top, left = random.integers(height), random.integers(width)
            mask[top : top + random.integers(300), left : left + random.integers(300)] ^= True
        return mask

    truth, guess = scatter(), scatter()
    grey = guess * random.integers(1, 256, guess.shape, np.uint8)
    assert j_and_f(truth, grey) == pytest.approx(plain_j_and_f(truth, guess), abs=1e-12)


def test_summary_counts_rejected_targets_and_no_target_queries():
    summary = summarise(
        [
            Outcome(has_target=True, found=True, j=0.9, f=0.7),
            Outcome(has_target=True, found=False, j=0.2, f=0.2),
            Outcome(has_target=False, found=False, j=1, f=1),
            Outcome(has_target=False, found=True, j=0.9, f=0.9),
            Outcome(has_target=False, found=True, j=0.9, f=0.9),
        ]
    )
    assert (summary.j, summary.f, summary.jf) == pytest.approx((55, 45, 50))
    assert (summary.jf_all, summary.n_acc, summary.t_acc) == pytest.approx((40, 100 / 3, 50))
    assert (summary.final, summary.final_all) == pytest.approx((400 / 9, 370 / 9))


def test_a_split_without_no_target_queries_has_no_final():
    summary = summarise([Outcome(has_target=True, found=True, j=1, f=1)])
    assert (summary.jf, summary.n_acc, summary.final) == (100, None, None)
