import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stage_play import SIZE, Play, actor, texture

from earmark.core import camera, rle
from earmark.core.constraints import judge
from earmark.core.motion import trace
from earmark.core.query import Constraint, Kind
from earmark.core.track import Instance


def pixels(path):
    return path.travel[-1] * SIZE[1]


def test_a_pan_does_not_reverse_travel():
    walker, post = Play(actor((150, 210)), actor((240,), (40,)), pan=(0, 140)).paths
    assert walker.centre[-1, 0] < walker.centre[0, 0]
    assert pixels(walker) == pytest.approx([60, 0], abs=6)
    assert post.mobility < 0.1 < 0.9 < walker.mobility


def test_a_zoom_is_not_an_approach():
    (post,) = Play(actor((200,)), zoom=(1, 1.8)).paths
    assert post.size[-1] > 1.6 * post.size[0]
    assert post.mobility < 0.1


def test_a_followed_object_that_fills_much_of_the_frame_still_moves():
    (bus,) = Play(actor((160, 280), side=(160,)), pan=(0, 120)).paths
    assert pixels(bus)[0] == pytest.approx(120, abs=10)


def test_another_large_object_is_not_taken_for_the_scenery():
    _, post = Play(actor((130, 190), side=(170,)), actor((15,), side=(20,))).paths
    assert post.mobility < 0.1


def test_travel_is_against_the_ground_underfoot_when_the_distance_slides_slower():
    far, near = texture(2), texture(3)
    frames = [
        np.vstack([far[:100, n : n + 320], near[:80, 4 * n : 4 * n + 320]]) for n in range(24)
    ]
    masks = {}
    for n in range(24):
        mask = np.zeros(SIZE, bool)
        mask[120:160, 220 - 4 * n : 250 - 4 * n] = True
        masks[n] = rle.encode(mask)
    assert trace(Instance(masks), SIZE, 24, camera.measure(frames), 8).mobility < 0.1


def test_a_blank_backdrop_gives_a_hint_and_no_more():
    (bird,) = Play(actor((60, 260)), backdrop=np.full((600, 1400, 3), 200, np.uint8)).paths
    assert 0.5 < bird.mobility < 0.75


@pytest.mark.parametrize("lasts", [(8, 14), (14, 24), (0, 8)])
def test_hiding_half_of_a_still_object_does_not_move_it(lasts):
    play = Play(actor((160,), side=(60,)))
    masks = dict(play.masks[0])
    for frame in range(*lasts):
        masks[frame] = rle.encode(rle.decode(masks[frame], SIZE) & (np.arange(320) > 165))
    assert play.path(masks).mobility < 0.1


def test_a_still_object_that_the_pan_pushes_out_of_view_does_not_move():
    (post,) = Play(actor((50,), side=(60,)), pan=(0, 70)).paths
    assert post.clipped[-1, 0]
    assert post.mobility < 0.1


@pytest.mark.parametrize("wrong", [(0,), (10, 11), (23,), range(12, 24)])
def test_a_tracker_that_jumps_to_another_object_adds_no_travel(wrong):
    play = Play(actor((60,)), actor((250,)))
    masks = play.masks[0] | {frame: play.masks[1][frame] for frame in wrong}
    assert play.path(masks).mobility < 0.1


def test_missing_masks_lose_no_travel():
    play = Play(actor((60, 260)), pan=(0, 40))
    masks = {frame: runs for frame, runs in play.masks[0].items() if not 6 < frame < 13}
    assert pixels(play.path(masks))[0] == pytest.approx(200, abs=10)


def test_a_stored_camera_gives_the_same_path_at_another_mask_size():
    play = Play(actor((100, 200)), pan=(0, 60))
    doubled = {
        frame: rle.encode(rle.decode(runs, SIZE).repeat(2, 0).repeat(2, 1))
        for frame, runs in play.masks[0].items()
    }
    stored = camera.Camera.from_bytes(play.camera.to_bytes())
    path = trace(Instance(doubled), (360, 640), play.length, stored, play.fps)
    assert path.travel == pytest.approx(play.paths[0].travel, abs=0.005)


EVERY_CONSTRAINT = [
    Constraint(Kind.DIRECTION, "toward"),
    Constraint(Kind.MOVING, negated=True),
    Constraint(Kind.SEQUENCE, steps=("left", "still")),
    Constraint(Kind.TURN, "back"),
    Constraint(Kind.ENTER, "left"),
    Constraint(Kind.LEAVE, soft=True),
    Constraint(Kind.POSITION, "middle"),
    Constraint(Kind.SIZE, "big", rank=2),
    Constraint(Kind.SPEED, "slow"),
    Constraint(Kind.ORDER, "following"),
    Constraint(Kind.OVERTAKE, "overtaken"),
    Constraint(Kind.TIMING, "last", steps=("turn",)),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 999), st.sampled_from([(1, 1), (3, 50), (40, 24)]), st.integers(1, 9))
def test_any_masks_give_a_verdict_in_range(seed, size, length):
    random = np.random.default_rng(seed)
    scenery = camera.measure(list(random.integers(0, 256, (length, *size, 3), np.uint8)))
    paths = []
    for _ in range(3):
        seen = np.flatnonzero(random.random(length) < random.random())
        masks = {int(n): rle.encode(random.random(size) < random.random() ** 3) for n in seen}
        paths.append(trace(Instance(masks), size, length, scenery, random.choice([0.2, 24, 240])))
    for constraint in EVERY_CONSTRAINT:
        for verdict in judge([constraint], paths, random.choice([None, 1, 2, 5])):
            assert 0 <= verdict.fit <= 1
            assert not (verdict.met and verdict.failed)
