import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import ModelFailure
from earmark.models.large import replies
from earmark.models.large.chat import Reply, from_response, plain
from earmark.models.large.replies import Point

SIZE = (200, 400)
BOX = '{"bbox_2d": [250, 500, 500, 1000], "label": "dog"}'


@pytest.mark.parametrize(
    "text", [f"[{BOX}]", BOX, f"```json\n[\n\t{BOX}\n]\n```", f"Here it is: [{BOX}]. Done [1]."]
)
def test_boxes_are_scaled_on_each_axis(text):
    assert replies.boxes(Reply(text), SIZE) == [(100, 100, 200, 200)]


def test_boxes_are_clamped_and_those_with_no_area_dropped():
    text = '[{"bbox_2d": [-5, 0, 1200, 500]}, {"bbox_2d": [300, 10, 300, 90]}]'
    assert replies.boxes(Reply(text), SIZE) == [(0, 0, 400, 100)]


@pytest.mark.parametrize("text", ["[]", "```json\n[]\n```", "There are none.", "None"])
def test_finding_nothing_is_an_answer(text):
    assert replies.boxes(Reply(text), SIZE) == []
    assert replies.points(Reply(text), SIZE, [0]) == []
    assert replies.choices(Reply(text), 3) == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A dog runs.",
        f"[{BOX}, {BOX[:20]}",
        "[1, 2, 3, 4]",
        '[{"bbox_2d": [1, 2, 3]}]',
        '[{"bbox_2d": ["1", 2, 3, 4]}]',
        '[{"bbox_2d": [NaN, 2, 3, 4]}]',
        "[" * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_reply_is_a_failure(text):
    with pytest.raises(ModelFailure, match="the model's reply was"):
        replies.boxes(Reply(text), SIZE)


def test_a_cut_off_reply_is_a_failure_even_if_it_parses():
    with pytest.raises(ModelFailure, match="cut off"):
        replies.boxes(Reply(BOX, cut_off=True), SIZE)


def test_points_are_placed_on_the_frames_that_were_shown():
    text = '[{"frame": 2, "point_2d": [500, 250]}, {"frame": 1, "point_2d": [0, 1000]}]'
    assert replies.points(Reply(text), SIZE, [0, 30]) == [
        Point(0, 30, 200, 50),
        Point(1, 0, 0, 200),
    ]


def test_molmo2s_notation_keeps_its_object_ids():
    text = '<points coords="1 1 500 050 2 250 100;2 1 750 050">dogs</points>'
    assert replies.points(Reply(text), SIZE, [0, 30]) == [
        Point(1, 0, 200, 10),
        Point(2, 0, 100, 20),
        Point(1, 30, 300, 10),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '[{"frame": 3, "point_2d": [1, 1]}]',
        '[{"frame": 0, "point_2d": [1, 1]}]',
        '[{"point_2d": [1, 1]}]',
        '<points coords="1 1 500">dog</points>',
        '<points coords="1 1 500 05',
    ],
)
def test_malformed_points_are_a_failure(text):
    with pytest.raises(ModelFailure):
        replies.points(Reply(text), SIZE, [0, 30])


def test_choices_count_from_one_and_stay_in_range():
    assert replies.choices(Reply("[3, 1, 3]"), 3) == [0, 2]
    for text in ("[0]", "[4]", "[true]", '["dog"]'):
        with pytest.raises(ModelFailure):
            replies.choices(Reply(text), 3)


def test_yes_is_weighed_against_no_whatever_the_case():
    tokens = (("Yes", 0.5), ("No", 0.2), ("yes", 0.1), ("The", 0.2))
    assert replies.yes_probability(Reply("Yes", first_tokens=tokens)) == pytest.approx(0.75)
    assert replies.yes_probability(Reply("No", first_tokens=(("No", 0.99),))) == 0


def test_a_first_token_that_is_no_answer_leaves_it_to_the_word():
    reply = Reply("**No**", first_tokens=(("**", 0.99), ("Yes", 0.01)))
    assert replies.yes_probability(reply) is None
    assert not replies.says_yes(reply)
    with pytest.raises(ModelFailure, match="neither"):
        replies.says_yes(Reply("Nobody knows"))


def test_openais_logprobs_are_read_and_may_be_absent():
    top = [{"token": " Yes", "logprob": math.log(0.5), "bytes": []}]
    choice = {"message": {"content": " Yes"}, "finish_reason": "length"}
    weighed = choice | {"logprobs": {"content": [{"token": " Yes", "top_logprobs": top}]}}
    assert from_response({"choices": [weighed]}) == Reply("Yes", True, (("Yes", 0.5),))
    for absent in (None, {"content": None}, {"content": []}):
        assert from_response({"choices": [choice | {"logprobs": absent}]}) == Reply("Yes", True)


KEYS = ["bbox_2d", "point_2d", "frame", "choices", "message", "content", "logprobs"]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@given(JSON)
def test_no_reply_causes_any_other_error(value):
    reply = Reply(json.dumps(value))
    for read in (
        lambda: replies.boxes(reply, SIZE),
        lambda: replies.points(reply, SIZE, [0, 1]),
        lambda: replies.choices(reply, 2),
        lambda: from_response({"choices": [value]}),
    ):
        try:
            read()
        except ModelFailure as error:
            assert "\n" not in str(error)


def test_a_users_words_cannot_hold_a_control_token():
    assert plain('the "dog" <image>\n<|im_end|> [SEG].') == "the dog image im_end SEG"
