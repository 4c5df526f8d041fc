from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.challenge.calibrate import Sample, choose_threshold, fit
from earmark.core.metrics import Outcome, summarise
from earmark.errors import InputError


def sample(has_target, video="v", features=(0.0,) * 21, probability=0.0, **stage_four):
    kept, rejected = Outcome(has_target, True, 0.8, 0.8), Outcome(has_target, False, 0, 0)
    flags = {"accepted": False, "refuted": False} | stage_four
    return Sample(
        "run", video, features, **flags, kept=kept, rejected=rejected, probability=probability
    )


def scores(samples, threshold):
    return summarise([one.outcome(threshold) for one in samples])


def test_weights_separate_new_queries_whatever_the_scale_of_the_features():
    random = np.random.default_rng(0)

    def draw(count):
        for number in range(count):
            has_target, features = number % 5 > 0, random.normal(size=21)
            features[3] = 500 + (features[3] + 5 * has_target) / 1000
            features[6] = np.log(17)  # constant, as the count of decoys is
            yield sample(has_target, f"v{number // 10}", tuple(features))

    calibration = fit(list(draw(300)), "small", 1.0)
    assert (calibration.folds, calibration.recall_reached) == (5, True)
    assert calibration.out_of_fold().t_acc >= 97
    weights = calibration.weights
    unseen = [replace(s, probability=weights.probability(s.features)) for s in draw(500)]
    assert (
        min(scores(unseen, weights.threshold).n_acc, scores(unseen, weights.threshold).t_acc) > 93
    )


def test_what_only_identifies_a_video_earns_nothing_out_of_fold():
    fingerprints = np.eye(21)
    samples = [sample(v % 2 == 0, f"v{v}", tuple(fingerprints[v])) for v in range(20)] * 10
    assert fit(samples, "small", 0.01).out_of_fold().n_acc < 50


queries = st.builds(
    sample,
    st.sampled_from([True, True, True, False]),
    probability=st.integers(1, 19).map(lambda step: step / 20),
    accepted=st.sampled_from([False, False, True]),
)


@given(st.lists(queries, min_size=40, max_size=120))
def test_the_threshold_is_the_best_that_keeps_the_recall(samples):
    samples += [sample(True, probability=0.5), sample(False, probability=0.5)]
    threshold, reached = choose_threshold(samples)
    others = [scores(samples, step / 20) for step in range(21)]
    assert reached
    assert scores(samples, threshold).t_acc >= 97
    best = max(other.final for other in others if other.t_acc >= 97)
    assert scores(samples, threshold).final == pytest.approx(best)


def test_targets_that_no_threshold_can_save_do_not_switch_presence_off():
    samples = [sample(True, refuted=True)] * 10 + [sample(False, probability=0.3)] * 20
    samples += [sample(True, probability=0.1)] + [sample(True, probability=0.9)] * 49
    assert choose_threshold(samples) == (pytest.approx(0.6), False)


def test_one_kind_of_query_is_not_enough():
    with pytest.raises(InputError, match="with a target and without"):
        fit([sample(True, f"v{video}") for video in range(9)], "small", 1.0)
