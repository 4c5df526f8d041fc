import numpy as np
import pytest
from painted import Named, film, parts, truth

from earmark import Earmark, Instance, Proposal, Result


def ask(clip, sentence):
    return Earmark(parts=parts(), cache=False, span_frames=16).segment(clip, sentence, fps=8)


def test_an_object_keeps_one_id_and_is_masked_before_it_moves():
    clip = film(64, red=lambda n: 20, green=lambda n: 200 - 6 * max(n - 34, 0))
    result = ask(clip, "the square moving left")
    assert len(result.answers[0].track.instances) == 1
    assert np.array_equal(result.masks(), truth(clip, "green"))


def test_in_long_footage_a_singular_means_whoever_does_it():
    clip = film(
        104,
        red=lambda n: 200 - 8 * n if n < 20 else None,
        green=lambda n: 2 * n,
        blue=lambda n: 200 - 8 * (n - 80) if n >= 80 else None,
    )
    instances = ask(clip, "the square moving left").answers[0].track.instances
    assert [instance.appearances() for instance in instances] == [[(0, 19)], [(80, 103)]]


def test_the_target_is_found_again_after_a_cut_under_the_same_id(tmp_path):
    shots = [
        film(12, 0, red=lambda n: 10),
        film(12, 1, green=lambda n: 10),
        film(12, 2, red=lambda n: 150),
    ]
    clip = np.concatenate(shots)
    result = ask(clip, "the red square")
    (instance,) = result.answers[0].track.instances
    assert instance.appearances() == [(0, 11), (24, 35)]
    result.save(tmp_path)
    assert np.array_equal(Result.load(tmp_path).masks(), truth(clip, "red"))


def test_masks_have_the_videos_size_when_the_models_work_smaller():
    clip = film(6, red=lambda n: 40 + 8 * n).repeat(4, 1).repeat(4, 2)
    masks = Earmark(parts=parts(), cache=False, work_side=240).segment(clip, "a square").masks()
    wanted = truth(clip, "red")
    assert (masks & wanted).sum() / (masks | wanted).sum() > 0.98


def test_an_instance_that_is_never_visible_is_not_counted():
    class WithGhost(Named):
        def propose(self, scene, query):
            return Proposal((Instance({}), *super().propose(scene, query).instances))

    engine = Earmark(parts=parts(ghost=WithGhost()), cache=False, span_frames=16)
    result = engine.segment(film(40, red=lambda n: 20), "the square")
    assert len(result.answers[0].track.instances) == 1


ACTS = {
    "red": lambda n: 10 + 3 * n,
    "green": lambda n: 200 - 6 * min(n, 20),
    "blue": lambda n: 120 + 2 * n,
}


@pytest.mark.parametrize(
    ("sentence", "colour"),
    [
        ("the leftmost square", "red"),
        ("the square that moves and then stops", "green"),
        ("the slowest square moving right", "blue"),
    ],
)
@pytest.mark.parametrize(("repeats", "span_frames"), [(1, 160), (1, 8), (7, 16), (7, False)])
def test_neither_the_frame_rate_nor_the_frames_held_change_an_answer(
    sentence, colour, repeats, span_frames
):
    clip = film(40, **ACTS).repeat(repeats, 0)
    engine = Earmark(parts=parts(), cache=False, span_frames=span_frames)
    result = engine.segment(clip, sentence, fps=10 * repeats)
    assert np.array_equal(result.masks(), truth(clip, colour))
    (candidate,) = result.answers[0].reasons.candidates
    assert candidate.track.instances[0].appearances() == [(0, len(clip) - 1)]


def test_each_shot_has_its_own_instance_of_a_singular():
    clip = np.concatenate([film(12, 0, red=lambda n: 10), film(12, 1, green=lambda n: 90)])
    assert np.array_equal(ask(clip, "the square").masks(), truth(clip, "red", "green"))
