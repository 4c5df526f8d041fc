import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.core.presence import Weights, features, is_present
from earmark.errors import InputError

WEIGHTS = Weights((2.0,) + (0.0,) * 20, intercept=-1.0, threshold=0.3, models="small")


def test_each_score_gives_the_seven_features():
    found = features([4, 7, 7], [[1, 4, 2, 5], [7], [7, 7]])
    expected = (4, 0.625, 1 / math.sqrt(2.5), 1 / (1.5 * 1.4826), 1, 3, math.log(4))
    assert found[:7] == pytest.approx(expected)
    assert found[7:] == (7, 0.5, 0, 0, 0, 0, 0, 7, 0.5, 0, 0, 0, 0, math.log(2))


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_features_are_finite_whatever_the_order_of_the_peers(peers):
    found = features([peers[0]] * 3, [peers] * 3)
    assert all(map(math.isfinite, found))
    assert found == features([peers[0]] * 3, [peers[::-1]] * 3)


@pytest.mark.parametrize(("score", "expected"), [(1, 0.7310586), (1e9, 1), (-1e9, 0)])
def test_probability_is_logistic(score, expected):
    assert WEIGHTS.probability([score] + [5] * 20) == pytest.approx(expected)


def test_weights_survive_a_file():
    assert Weights.from_json(WEIGHTS.to_json()) == WEIGHTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "upgrade"),
        ("2.0,", "", "21 finite"),
        ("-1.0", "NaN", "21 finite"),
        ("0.3", "3", "threshold"),
        ("intercept", "bias", "not presence weights"),
        ("{", "", "not presence weights"),
    ],
)
def test_bad_weights_are_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        Weights.from_json(WEIGHTS.to_json().replace(old, new))


def test_stage_four_overrules_the_threshold():
    assert is_present(0.0, 0.5, accepted=True, refuted=False)
    assert not is_present(1.0, 0.5, accepted=False, refuted=True)
    assert is_present(0.5, 0.5, accepted=False, refuted=False)
    assert not is_present(0.49, 0.5, accepted=False, refuted=False)
