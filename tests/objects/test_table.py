"""The table, with the real tracker and matcher, and a detector that finds the balls."""

import cv2
import numpy as np
import pytest
from balls import BLUE, RED, SIZE, YELLOW, engine, iou, rolling, together

from earmark.cache.store import NoStore
from earmark.core import rle
from earmark.core.prompt import Prompt
from earmark.core.track import Track
from earmark.media.video import open_video
from earmark.objects import census
from earmark.objects.scene import Scene
from earmark.pipeline import presets
from earmark.protocols import Detection

PARTS = presets.assemble(engine().settings)


class Balls:
    def __init__(self, scene, truth):
        self.scene, self.truth, self.asked = scene, truth, []

    def detect(self, frame, novel):
        self.asked.append(frame)
        shown = [masks[frame] for masks in self.truth if masks[frame].sum() > 100]
        return [Detection(rle.box(rle.encode(mask), SIZE), 0.99, "ball") for mask in shown]

    def outline(self, frame, detection):
        return self.scene.outline(Prompt(frame, detection.box))

    def accepts(self, frame, detection, runs):
        return True


def search(frames, truth, fps=12, held=None):
    models = PARTS.tracker, PARTS.matcher
    return Balls(
        Scene(open_video(frames, fps), SIZE, held, NoStore(), lambda _: None, *models), truth
    )


def filled(frames, truth, **options):
    balls = search(frames, truth, **options)
    return census.fill(balls.scene, balls)


def check(found, truth):
    assert len(found.objects) == len(truth)
    for each, masks in zip(found.objects, truth, strict=True):
        track = Track(SIZE, len(masks), (each.instance,))
        assert set(each.instance.masks) == set(np.flatnonzero(masks.any(axis=(1, 2))))
        assert min(iou(track.mask(frame), masks[frame]) for frame in each.instance.masks) > 0.8


@pytest.mark.parametrize("first", [13, 17, 20])
def test_something_in_view_for_a_quarter_of_a_second_is_found(first):
    brief = [(300, 60) if first <= n < first + 3 else None for n in range(36)]
    frames, truth = together([(60 + 2 * n, 170) for n in range(36)], brief, colours=(RED, BLUE))
    check(filled(frames, truth), truth)


def test_the_detector_is_not_asked_between_keyframes_where_nothing_is_new():
    frames, truth = together([(60 + 6 * n, 170) for n in range(36)])
    balls = search(frames, truth)
    census.fill(balls.scene, balls)
    assert balls.asked == balls.scene.keyframes == [0, 12, 24, 35]


def test_an_object_that_returns_has_its_id_and_a_stranger_has_another():
    def shown(place, *times):
        return [place if any(n in each for each in times) else None for n in range(72)]

    frames, truth = together(
        shown((100, 100), range(12), range(56, 72)),
        shown((300, 150), range(28, 42)),
        colours=(RED, YELLOW),
    )
    check(filled(frames, truth), truth)


def test_look_alikes_in_view_together_are_never_one_object():
    frames, truth = together([(100, 100)] * 18, [None] * 6 + [(300, 150)] * 12)
    check(filled(frames, truth), truth)


def test_an_object_has_one_id_on_both_sides_of_a_cut():
    shots = rolling([(100, 100)] * 8), rolling([(300, 150)] * 8, scenery=2)
    frames, truth = (np.concatenate(part) for part in zip(*shots, strict=True))
    check(filled(frames, [truth]), [truth])


def test_repeated_frames_and_the_frames_held_change_no_mask():
    frames, truth = together([(60 + 9 * n, 170) for n in range(18)])
    (once,) = filled(frames, truth).objects
    (often,) = filled(frames.repeat(7, 0), [truth[0].repeat(7, 0)], fps=84, held=8).objects
    assert (
        list(often.instance.masks.values())
        == np.repeat([*once.instance.masks.values()], 7).tolist()
    )


def test_a_crowd_is_all_there_and_the_limit_is_reported(monkeypatch):
    frames, truth = rolling([None])[0], []
    for number in range(32):
        mask = np.zeros(SIZE, np.uint8)
        cv2.circle(
            mask, (30 + 52 * (number % 8), 30 + 58 * (number // 8)), 7 if number else 26, 1, -1
        )
        frames[0][mask > 0] = YELLOW
        truth.append(mask[None] > 0)
    whole = filled(frames, truth)
    assert (len(whole.objects), whole.notes) == (32, ())
    monkeypatch.setattr(census, "MOST_IN_VIEW", 3)
    limited = filled(frames, truth)
    assert len(limited.objects) == 3
    assert "more than 3" in limited.notes[0]
