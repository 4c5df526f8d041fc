"""The fast tracker, with real weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import stock
from balls import SIZE, engine, iou, rolling, together
from voices import DEMO

from earmark import Click, Earmark, InputError, Prompt
from earmark.core import rle
from earmark.media.video import open_video
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.models.sam.effort import Effort
from earmark.pipeline import presets


def test_with_its_short_cuts_off_it_matches_the_stock_model():
    frames = list(open_video(DEMO / "clip.mp4").frames(0, 3))
    first = engine().track(frames[:1], Prompt(box=(250, 218, 290, 312))).masks()[0]
    wanted, _ = stock.track(stock.load(), frames, [first])
    exact = Effort(
        sides=(1024,), context=100, thinning=1, stride=1, slides=False, precision="float"
    )
    tracker = SamTracker(Checkpoint(stock.CHECKPOINT), Runtime("cpu"), exact)
    careful = Earmark(parts=replace(presets.assemble(engine().settings), tracker=tracker))
    found = careful.track(frames, Prompt(mask=rle.encode(first))).masks()
    fast = engine().track(frames, Prompt(mask=rle.encode(first))).masks()
    for frame in (1, 2):
        assert iou(found[frame], wanted[0, frame]) > 0.98
        assert iou(fast[frame], wanted[0, frame]) > 0.85


def test_it_follows_both_ways_from_any_kind_of_prompt():
    frames, truth = rolling([(50 + 4 * n, 120) for n in range(70)])
    prompts = [
        Prompt(40, mask=rle.encode(truth[40])),
        Prompt(32, box=(150, 92, 207, 149)),
        Prompt(69, clicks=(Click(326, 100), Click(326, 120))),
    ]
    for prompt in prompts:
        assert min(map(iou, engine().track(frames, prompt).masks(), truth)) > 0.85


def test_two_prompts_for_one_object_on_different_frames_both_get_all_of_it():
    frames, truth = rolling([(50 + 8 * n, 120) for n in range(16)])
    result = engine().track(frames, [Prompt(n, mask=rle.encode(truth[n])) for n in (3, 12)])
    for query in (0, 1):
        assert min(map(iou, result.masks(query), truth)) > 0.85


def test_look_alikes_that_cross_keep_their_own_masks():
    frames, truth = together(
        [(70 + 12 * n, 110) for n in range(24)], [(350 - 12 * n, 124) for n in range(24)]
    )
    result = engine().track(frames, [Prompt(mask=rle.encode(each[0])) for each in truth], fps=12)
    first, second = result.masks(0), result.masks(1)
    assert not (first & second).any()
    assert min(iou(first[-1], truth[0][-1]), iou(second[-1], truth[1][-1])) > 0.85


def test_a_track_does_not_take_a_neighbour_when_its_object_has_gone():
    frames, truth = together([(150, 120)] * 5 + [None] * 10, [(215, 120)] * 15)
    masks = engine().track(frames, Prompt(mask=rle.encode(truth[0][0])), fps=12).masks()
    assert iou(masks[4], truth[0][4]) > 0.85
    assert not masks[5:].any()


def test_the_part_beyond_an_occluder_stays_in():
    frames, truth = rolling([(120 + 6 * n, 120) for n in range(24)])
    frames[:, :, 200:212], truth[:, :, 200:212] = (20, 20, 20), False
    masks = engine().track(frames, Prompt(mask=rle.encode(truth[0])), fps=12).masks()
    assert min(map(iou, masks, truth)) > 0.7


def test_one_click_on_a_coat_gives_the_person():
    frame = next(open_video(DEMO / "clip.mp4").frames())
    person = engine().track([frame], Prompt(box=(250, 218, 290, 312))).masks()[0]
    rows, columns = np.nonzero(person)
    for height in (0.3, 0.7):
        y = int(np.quantile(rows, height))
        click = Click(np.median(columns[rows == y]), y)
        assert iou(engine().track([frame], Prompt(clicks=(click,))).masks()[0], person) > 0.75


def test_a_dissolve_does_not_hand_the_mask_to_what_takes_its_place():
    first, truth = rolling([(100, 100)] * 36)
    second, _ = rolling([(104, 100)] * 36, scenery=1, colour=(30, 60, 230))
    shares = np.clip((np.arange(36) - 12) / 12, 0, 1)
    frames = [
        cv2.addWeighted(a, 1 - s, b, s, 0) for a, b, s in zip(first, second, shares, strict=True)
    ]
    masks = engine().track(frames, Prompt(mask=rle.encode(truth[0])), fps=24).masks()
    assert masks[:13].any(axis=(1, 2)).all()
    assert not masks[24:].any()


def test_an_object_that_leaves_has_no_mask_and_is_found_where_it_returns():
    frames, truth = rolling([(60, 60)] * 4 + [None] * 10 + [(350, 170)] * 14)
    masks = engine().track(frames, Prompt(mask=rle.encode(truth[0]))).masks()
    assert not masks[4:14].any()
    assert min(map(iou, masks[14:], truth[14:])) > 0.85


def test_a_mask_does_not_jump_to_what_stands_in_its_place_after_a_cut():
    shots = [
        rolling([(100, 100)] * 6),
        rolling([(100, 100)] * 6, scenery=1, colour=(30, 60, 230)),
        rolling([(300, 150)] * 6, scenery=2),
    ]
    frames, truth = (np.concatenate(part) for part in zip(*shots, strict=True))
    masks = engine().track(frames, Prompt(mask=rle.encode(truth[0]))).masks()
    assert not masks[6:12].any()
    assert min(map(iou, masks[12:], truth[12:])) > 0.85


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        (Prompt(2, box=(0, 0, 9, 9)), "no frame 2"),
        (Prompt(-1, box=(0, 0, 9, 9)), "no frame -1"),
        (Prompt(box=(9, 9, 0, 0)), "covers nothing"),
        (Prompt(box=(0, 0, float("nan"), 9)), "covers nothing"),
        (Prompt(clicks=(Click(500, 5),)), "outside"),
        (Prompt(mask=rle.empty((5, 5))), "size"),
        (Prompt(mask=rle.empty(SIZE)), "not empty"),
    ],
)
def test_a_prompt_that_marks_nothing_is_refused(prompt, message):
    with pytest.raises(InputError, match=message):
        engine().track(rolling([None, None])[0], prompt)
