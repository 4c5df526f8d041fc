from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mediafiles import iou
from squares import LENGTH, SIDE, SIZE, SquaresEngine, centre, instance, square, track, write_clip
from voices import DEMO

from earmark import Earmark, editing
from earmark.cache.store import FolderStore
from earmark.core import rle
from earmark.core.answer import Answer, Candidate, Reasons
from earmark.core.prompt import Click, Prompt
from earmark.core.track import Track
from earmark.errors import InputError
from earmark.media.video import open_video
from earmark.result import Result

ENGINE = SquaresEngine()


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    clip = write_clip(tmp_path_factory.mktemp("clip") / "squares.mp4")
    return lambda text: ENGINE.segment(clip, text)


def on(colour, frame, on_object=True):
    return Click(*centre(colour, frame), on_object)


def masks(result):
    return result.answers[0].track


def test_another_candidate_can_be_chosen(ask):
    result = ask("the red square")
    assert masks(editing.choose_candidate(result, "structured")) == track("blue")
    assert masks(result) == track("red")


def test_a_rejected_match_can_be_kept(ask):
    assert masks(ask("the dog")).is_empty
    assert masks(editing.keep_match(ask("the dog"))) == track("red")


def test_instances_are_added_and_removed(ask):
    result = editing.add_instance(ENGINE, ask("green"), Prompt(3, clicks=(on("blue", 3),)))
    assert masks(result) == track("green", "blue")
    result = editing.remove_instance(result, 0)
    assert masks(result) == track("blue")
    assert not editing.remove_instance(result, 0).answers[0].present


def test_a_click_on_a_rejected_answer_does_not_revive_the_rejected_match(ask):
    assert masks(editing.refine(ENGINE, ask("the dog"), 3, [on("blue", 3)])) == track("blue")


def test_a_background_click_corrects_the_instance_under_it_on_every_frame(ask):
    result = editing.refine(ENGINE, ask("green and blue"), 5, [on("blue", 5, False)])
    assert ENGINE.prompts[-1].mask == instance("blue").masks[5]
    assert masks(result).instances[0] == instance("green")
    assert {masks(result).mask(n).sum() for n in range(LENGTH)} == {SIDE * SIDE * 3 // 2}


def test_a_click_beside_the_masks_corrects_the_nearest(ask):
    result = editing.refine(ENGINE, ask("green and blue"), 5, [on("red", 5)])
    assert masks(result) == track("red", "blue")
    assert ENGINE.prompts[-1].mask is None  # so far off that it means another object


def test_onward_leaves_earlier_frames_alone(ask):
    result = editing.refine(ENGINE, ask("green"), 5, [on("red", 5)], onward=True)
    assert np.array_equal(masks(result).mask(4), square("green", 4))
    assert np.array_equal(masks(result).mask(5), square("red", 5))


def test_a_correction_keeps_appearances_that_the_tracker_does_not_reach(ask):
    class OneShot(SquaresEngine):
        def track(self, video, prompt, **options):
            found = Track(SIZE, LENGTH, (instance("red", range(4)),))
            return result.with_answer(Answer(0, "", "", True, 1, found))

    twice = Track(SIZE, LENGTH, (instance("green", [0, 1, 2, 3, 4, 5, 9, 10]),))
    result = ask("green").with_answer(Answer(0, "green", "square", True, 1, twice))
    corrected = masks(editing.refine(OneShot(), result, 1, [on("red", 1)]))
    assert corrected.instances[0].appearances() == [(0, 3), (9, 10)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda r: editing.choose_candidate(r, "whole"), "no candidate named 'whole'"),
        (lambda r: editing.keep_match(r), "no rejected match"),
        (lambda r: editing.remove_instance(r, -1), "no instance -1"),
        (lambda r: editing.undo(r), "no correction to undo"),
        (lambda r: editing.undo(r, query=4), "no query 4"),
        (lambda r: editing.refine(ENGINE, r, 0, []), "click on the object"),
        (lambda r: editing.refine(ENGINE, r, 0, [Click(150, 2)]), "nothing could be followed"),
        (
            lambda r: editing.add_instance(ENGINE, r, Prompt(clicks=(Click(1, 1, False),))),
            "click on the object too",
        ),
    ],
)
def test_a_mistake_is_named(ask, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(ask("red"))


CORRECTIONS = [
    editing.keep_match,
    lambda r: editing.choose_candidate(r, "structured"),
    lambda r: editing.remove_instance(r, 0),
    lambda r: editing.refine(ENGINE, r, 2, [on("green", 2)]),
    lambda r: editing.add_instance(ENGINE, r, Prompt(7, clicks=(on("red", 7),))),
]


@given(
    st.sampled_from(["the dog", "red and blue"]), st.lists(st.sampled_from(CORRECTIONS), max_size=5)
)
def test_undo_walks_back_through_every_state(ask, text, corrections):
    states = [ask(text)]
    for correct in corrections:
        try:
            states.append(correct(states[-1]))
        except InputError:
            continue
    result = states.pop()
    while states:
        result = editing.undo(result)
        assert result.answers == states.pop().answers


def test_corrections_are_saved_and_can_be_undone_later(ask, tmp_path):
    editing.choose_candidate(ask("the dog"), "structured").save(tmp_path)
    loaded = Result.load(tmp_path)
    assert masks(loaded) == track("blue")
    assert not editing.undo(loaded).answers[0].present


def test_any_object_of_the_table_is_added_or_dropped(ask):
    result = editing.add_object(ask("green"), 2)
    assert masks(result) == track("green", "blue")
    assert list(editing.other_objects(result.answers[0])) == [0]
    with pytest.raises(InputError, match="no object 1"):
        editing.add_object(result, 1)


def test_queries_are_marked_renamed_and_deleted(ask, tmp_path):
    result = editing.mark(ENGINE, ask("green"), Prompt(3, clicks=(on("blue", 3),)))
    editing.delete(editing.rename(result, " crate ", query=1)).save(tmp_path, ["coco"])
    (answer,) = Result.load(tmp_path).answers
    assert (answer.id, answer.name, answer.track) == (1, "crate", track("blue"))
    assert '"name": "crate"' in (tmp_path / "exports/coco/annotations.json").read_text()


def test_a_candidate_leaves_the_shots_where_it_has_nothing(ask):
    result, early, late = ask("green"), range(6), range(6, LENGTH)
    partial = Candidate("frame", Track(SIZE, LENGTH, (instance("red", early),)))
    answer = replace(result.answers[0], reasons=Reasons(candidates=(partial,), cuts=(6,)))
    chosen = masks(editing.choose_candidate(result.with_answer(answer), "frame"))
    assert chosen.instances == (instance("red", early), instance("green", late))


def test_with_real_models_a_correction_stays_in_its_shot(tmp_path):
    street = list(open_video(DEMO / "clip.mp4").frames(0, 6))
    elsewhere = [np.ascontiguousarray(frame[130:430, 480:][:, ::-1]) for frame in street]
    frames = street + [cv2.resize(frame, (768, 576)) for frame in elsewhere] + street
    engine = Earmark(store=FolderStore(tmp_path))
    result = engine.segment(frames, "the man on the left", fps=10)
    (answer,), later = result.answers, range(6, len(frames))
    assert answer.reasons.cuts == (6, 12)
    assert all(sum(frame in i.masks for i in answer.track.instances) == 1 for frame in (2, 8, 14))
    for candidate in answer.reasons.candidates:
        assert all(candidate.track.mask(frame).any() for frame in (2, 8, 14))

    clicks = (Click(665, 275),)
    shown = rle.decode(editing.preview(engine, result, 0, clicks), answer.track.size)
    moved = editing.refine(engine, result, 0, clicks)
    for corrected in (moved, editing.add_instance(engine, result, Prompt(0, clicks=clicks))):
        assert masks(corrected).mask(0)[275, 665]
        assert [*map(masks(corrected).rle, later)] == [*map(answer.track.rle, later)]
    assert iou(shown, masks(moved).mask(0)) > 0.9
