"""The choice as a pure function, on evidence and weights written by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.core.choice import ALL, ChoiceWeights, Evidence, Landmarks, Sheet, choose
from earmark.core.query import Constraint, Kind
from earmark.core.ranking import Standings

NAMES = ("prominence.size", "colour.margin", "side.fit", "side.log", "relation.log")
WEIGHTS = ChoiceWeights(
    rank={ALL: dict.fromkeys(NAMES, 1.0), "blind": {"prominence.size": 1.0}},
    hold={"colour": 2, "colour.margin": 1, "relation": 2, "relation.seen": 4, "unread": 1},
    company=0.5,
)


def size(*values):
    return Evidence("prominence", measures={"size": np.array(values, float)})


def red(*values, negated=False):
    return Evidence("colour", "red", {"margin": np.array(values, float)}, negated)


def from_the_left(*places, rank=1):
    lead = np.subtract.outer(places, places).T * 10.0
    constraint = Constraint(Kind.POSITION, "left", rank=rank)
    return Evidence(
        "side", "left", standings=Standings(constraint, lead, np.full(len(places), 0.5))
    )


def picks(count, wanted, *evidence, ranking=ALL):
    choice = choose(Sheet(count, wanted, evidence), WEIGHTS, ranking)
    return sorted(choice.picks(wanted, WEIGHTS.company))


def test_a_place_is_counted_among_those_that_fit_the_other_words():
    second = from_the_left(0, 1, 2, 3, rank=2)
    assert picks(4, 1, second) == [1]
    assert picks(4, 1, second, red(3, -4, 3, 3)) == [2]


def test_a_speck_in_the_background_is_not_the_one_on_the_left():
    assert picks(3, 1, size(-6, 0, 0), from_the_left(0, 1, 2)) == [1]
    assert picks(3, 1, size(-1, 0, 0), from_the_left(0, 1, 2)) == [0]


@pytest.mark.parametrize(("wanted", "meant"), [(1, [2]), (2, [0, 2]), (None, [0, 2]), (3, [0, 2])])
def test_the_number_is_what_was_asked_for_and_fits(wanted, meant):
    assert picks(3, wanted, red(2, -7, 3)) == meant


def test_a_plural_takes_what_fits_however_small():
    assert picks(2, None, size(0, -9), red(2, 2)) == [0, 1]


def test_a_negation_turns_the_evidence_round():
    assert picks(2, 1, red(4, -4, negated=True)) == [1]


def test_each_candidate_ranks_by_its_own_measures():
    evidence = size(1, 0), red(-3, 3)
    assert (picks(2, 1, *evidence), picks(2, 1, *evidence, ranking="blind")) == ([1], [0])


def test_a_landmark_is_picked_out_by_its_own_words_and_not_by_its_size():
    beside = np.array([[[1.0, 0], [0, 1]]])  # each object is beside one landmark
    for margins, meant in (((4, -4), [0]), ((-4, 4), [1])):
        landmarks = Landmarks(Sheet(2, 1, (size(9, 0), red(*margins))), beside)
        assert picks(2, 1, Evidence("relation", "beside", landmarks=(landmarks,))) == meant


def test_an_object_is_not_its_own_landmark():
    def fit(pair):
        alone = Landmarks(Sheet(1, 1, (red(5),)), np.array([[[pair]]]))
        return choose(Sheet(1, 1, (Evidence("relation", "by", landmarks=(alone,)),)), WEIGHTS).fits

    assert fit(np.nan) < 0.2 < 0.9 < fit(1.0)


def test_unchecked_words_lower_the_fit_and_a_comparison_does_not():
    def fit(*more):
        return choose(Sheet(2, 1, (red(4, 4), *more)), WEIGHTS).fits[1]

    assert fit(Evidence("unread", "gleefully")) < 0.75 * fit()
    assert fit(from_the_left(0, 1)) == fit()


@given(st.lists(st.tuples(*[st.floats(-4, 4)] * 3), min_size=1, max_size=6), st.randoms())
def test_the_order_of_the_table_changes_nothing(objects, random):
    def scores(rows):
        sizes, margins, places = zip(*rows, strict=True)
        evidence = size(*sizes), red(*margins), from_the_left(*places)
        return choose(Sheet(len(rows), 1, evidence), WEIGHTS).scores

    order = random.sample(range(len(objects)), len(objects))
    assert scores([objects[n] for n in order]) == pytest.approx(scores(objects)[order])
