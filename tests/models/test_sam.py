"""The fast tracker, with real weights."""

from functools import cache

import cv2
import numpy as np
import pytest
import stock
from voices import DEMO

from earmark import Click, Earmark, InputError, Prompt
from earmark.core import rle
from earmark.media.video import open_video
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.models.sam.effort import Effort

SIZE = (240, 424)


@cache
def engine():
    return Earmark(cache=False)


def iou(first, second):
    return (first & second).sum() / max((first | second).sum(), 1)


def rolling(places, scenery=0, colour=(230, 60, 30)):
    """A striped ball at each place, or nowhere, and its true masks."""
    noise = np.random.default_rng(scenery).integers(40, 160, (12, 20, 3), np.uint8)
    frames = np.stack([cv2.resize(noise, SIZE[::-1], interpolation=cv2.INTER_CUBIC)] * len(places))
    masks = np.zeros(frames.shape[:3], np.uint8)
    for frame, mask, place in zip(frames, masks, places, strict=True):
        if place:
            cv2.circle(mask, place, 28, 1, -1)
            frame[mask > 0] = colour
            cv2.circle(frame, place, 12, (250, 250, 250), 3)
    return frames, masks > 0


def test_with_its_short_cuts_off_it_matches_the_stock_model():
    frames = list(open_video(DEMO / "clip.mp4").frames(0, 3))
    size = frames[0].shape[:2]
    first = engine().track(frames[:1], Prompt(box=(250, 218, 290, 312))).masks()[0]
    wanted, _ = stock.track(stock.load(), frames, [first])
    exact = Effort(sides=(1024,), context=100, thinning=1, stride=1, precision="float")
    tracker = SamTracker(Checkpoint(stock.CHECKPOINT), Runtime("cpu"), exact)
    found = tracker.track(frames, Prompt(mask=rle.encode(first)), lambda: None)
    fast = engine().track(frames, Prompt(mask=rle.encode(first))).masks()
    for frame in (1, 2):
        assert iou(rle.decode(found.masks[frame], size), wanted[0, frame]) > 0.98
        assert iou(fast[frame], wanted[0, frame]) > 0.85


def test_it_follows_both_ways_across_chunks_from_any_kind_of_prompt():
    frames, truth = rolling([(50 + 4 * n, 120) for n in range(70)])
    prompts = [
        Prompt(40, mask=rle.encode(truth[40])),
        Prompt(32, box=(150, 92, 207, 149)),
        Prompt(69, clicks=(Click(326, 100), Click(326, 120))),
    ]
    result = engine().track(frames, prompts)
    for query in range(3):
        assert min(map(iou, result.masks(query), truth)) > 0.85
    assert np.array_equal(engine().track(frames, prompts[1]).masks(), result.masks(1))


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
