"""The order of the stages, through the public API, on parts that need no model."""

import numpy as np
import pytest
from painted import Always, Named, film, parts, truth

from earmark import Earmark, InputError, Instance, Proposal
from earmark.cache.store import FolderStore
from earmark.errors import ModelFailure

CLIP = film(24, red=lambda n: 10 + 8 * n, green=lambda n: 200 - 8 * n, blue=lambda n: 180 - 6 * n)


def ask(sentences, given=None, **options):
    return Earmark(parts=given or parts(), cache=False, **options).segment(CLIP, sentences, fps=8)


class Broken:
    def propose(self, scene, query):
        raise ModelFailure("the reply was cut off")


def test_the_track_that_most_generators_agree_on_is_taken_whole():
    given = parts(a=Always("red"), b=Always("green"), c=Always("green", "blue"), d=Always("green"))
    result = ask("the square", given)
    assert result.answers[0].reasons.chosen == "b"
    assert np.array_equal(result.masks(), truth(CLIP, "green"))


def test_generators_that_fail_or_find_nothing_have_no_vote():
    answer = ask("the square", parts(a=Always(), b=Always(), c=Broken(), d=Always("red"))).answers[
        0
    ]
    assert answer.present
    assert [c.agreement is None for c in answer.reasons.candidates] == [True, True, True, False]
    assert answer.reasons.candidates[2].failure == "the reply was cut off"


def test_failure_of_every_generator_is_an_error_and_not_no_target():
    with pytest.raises(ModelFailure, match="cut off"):
        ask("the square", parts(a=Broken()))


def test_a_users_generator_with_masks_of_the_wrong_size_loses_its_vote():
    class Careless:
        def propose(self, scene, query):
            return Proposal((Instance({0: "1"}),))

    answer = ask("the square", generators={"mine": Careless()}).answers[0]
    assert answer.reasons.chosen == "named"
    assert "size" in answer.reasons.candidates[1].failure


@pytest.mark.parametrize(
    ("sentence", "colours"),
    [
        ("the square moving right", ["red"]),
        ("the squares moving left", ["green", "blue"]),
        ("the two squares going from right to left", ["green", "blue"]),
        ("all the squares", ["red", "green", "blue"]),
        ("the slowest square", ["blue"]),
    ],
)
def test_correction_follows_direction_count_and_plural(sentence, colours):
    assert np.array_equal(ask(sentence).masks(), truth(CLIP, *colours))


def test_the_papers_correction_knows_only_left_and_right():
    assert np.array_equal(ask("the slowest square", correction="paper").masks(), truth(CLIP, "red"))


def test_a_direction_that_every_instance_fails_is_no_target_except_in_the_paper():
    answer = ask("the red square moving left").answers[0]
    assert not answer.present and answer.track.is_empty and not answer.match.is_empty
    assert ask("the red square moving left", correction="paper").answers[0].present


def test_the_right_motion_does_not_rescue_the_wrong_subject():
    zebra, square = ask(["the zebra moving right", "the square moving right"]).answers
    assert (zebra.present, zebra.reasons.accepted) == (False, False)
    assert square.reasons.accepted


def test_an_answer_depends_on_other_queries_only_where_the_paper_says_so():
    def features(sentences, peers):
        return ask(sentences, peers=peers).answers[0].reasons.features

    company = ["the square", "the zebra", "the cat"]
    assert len(features(company, "decoys")) == 21
    assert features(company, "decoys") == features(company[:1], "decoys")
    assert features(company, "video") != features(company[:1], "video")


def test_an_object_is_tracked_once_however_many_want_it():
    given = parts(a=Named(), b=Always("red"), c=Always("red", "blue"))
    ask(["the square", "the red square"], given)
    assert given.tracker.calls == 3


def test_a_stored_answer_equals_a_fresh_one_and_needs_no_tracking(tmp_path):
    def answer(given, clip=CLIP):
        engine = Earmark(parts=given, store=FolderStore(tmp_path))
        return engine.segment(clip, "the squares moving left", fps=8).answers[0]

    fresh, later = answer(parts()), parts()
    stored = answer(later)
    assert (stored.match, stored.probability) == (fresh.match, fresh.probability)
    assert later.tracker.calls == 0
    assert answer(later, CLIP[::-1]).match != fresh.match


@pytest.mark.parametrize("queries", ["", "  ", [], ["a square"] * 1001])
def test_empty_or_countless_queries_are_refused(queries):
    with pytest.raises(InputError):
        ask(queries)
