import numpy as np
from painted import Named, film, parts, truth

from earmark import Earmark, Instance, Proposal, Result


def ask(clip, sentence):
    return Earmark(parts=parts(), cache=False, span_frames=16).segment(clip, sentence, fps=8)


def test_an_object_keeps_one_id_across_spans_and_is_masked_before_it_moves():
    clip = film(64, red=lambda n: 20, green=lambda n: 200 - 6 * max(n - 34, 0))
    result = ask(clip, "the square moving left")
    assert len(result.answers[0].track.instances) == 1
    assert np.array_equal(result.masks(), truth(clip, "green"))


def test_in_long_footage_a_singular_means_whoever_does_it():
    clip = film(
        64,
        red=lambda n: 200 - 8 * n if n < 20 else None,
        green=lambda n: 3 * n,
        blue=lambda n: 200 - 8 * (n - 40) if n >= 40 else None,
    )
    instances = ask(clip, "the square moving left").answers[0].track.instances
    assert [instance.appearances() for instance in instances] == [[(0, 19)], [(40, 63)]]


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


def test_a_target_is_followed_into_a_span_that_overlooks_it_but_not_once_it_has_left():
    class Inattentive(Named):
        def propose(self, scene, query):
            return super().propose(scene, query) if scene.span.first == 0 else Proposal()

    engine = Earmark(parts=parts(first=Inattentive()), cache=False, span_frames=16)
    clip = film(48, red=lambda n: 20 + 2 * n if n < 32 else None)
    assert np.array_equal(engine.segment(clip, "the square").masks(), truth(clip, "red"))
