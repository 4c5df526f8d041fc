"""Sentences judged on scripted scenes, through the real parser, camera and paths."""

from functools import cache

import pytest
from stage_play import Play, actor

from earmark.core import events
from earmark.core.constraints import horizontal, judge
from earmark.language import parse

SCENES = {
    "ways": [actor((60, 260), (30,)), actor((280, 80)), actor((170,), (150,))],
    "turns": [actor((260, 100, 260), (40,)), actor((280, 80), (130,))],
    "stops": [actor((70, 200, 200), (40,)), actor((70, 70, 200), (130,))],
    "line": [actor((x, x + 120)) for x in (170, 115, 60)],
    "race": [actor((50, 290), (40,)), actor((140, 210), (130,))],
    "depth": [actor((90,), side=(20, 60)), actor((240,), side=(60, 20))],
    "lifts": [actor((100,), (150, 30)), actor((240,), (30, 150))],
    "doors": [actor((-140, 160), (30,)), actor((200, 520)), actor((170,), (150,))],
    "row": [actor((80,), side=(50,)), actor((170,), side=(20,)), actor((260,), side=(34,))],
}


@cache
def paths(scene, fps=8):
    return Play(*SCENES[scene], fps=fps, pan=(0, 30)).paths


def verdicts(sentence, look_alikes):
    query = parse(sentence)
    subject = query.subjects[0]
    return judge(query.constraints, look_alikes, subject.count or (None if subject.plural else 1))


@pytest.mark.parametrize("fps", [4, 8, 30])
@pytest.mark.parametrize(
    ("scene", "sentence", "meant"),
    [
        ("ways", "the box moving right", [0]),
        ("ways", "the box going from right to left", [1]),
        ("ways", "the box that is not moving", [2]),
        ("ways", "the moving boxes", [0, 1]),
        ("ways", "the boxes not moving left", [0, 2]),
        ("turns", "the box that turns back", [0]),
        ("turns", "the box moving left, then right", [0]),
        ("turns", "the box that never changes direction", [1]),
        ("stops", "the box that moves right and stops", [0]),
        ("stops", "the box that waits, then starts moving", [1]),
        ("stops", "the box that begins to move", [1]),
        ("line", "the box in the lead", [0]),
        ("line", "the second box going right", [1]),
        ("line", "the last box", [2]),
        ("line", "the first two boxes", [0, 1]),
        ("line", "the boxes following the others", [1, 2]),
        ("race", "the faster box", [0]),
        ("race", "the box overtaking the other", [0]),
        ("race", "the box being overtaken", [1]),
        ("depth", "the box coming closer", [0]),
        ("depth", "the box moving away", [1]),
        ("lifts", "the box going up", [0]),
        ("lifts", "the box moving downwards", [1]),
        ("doors", "the box that enters the frame from the left", [0]),
        ("doors", "the box that leaves the picture", [1]),
        ("doors", "the last box to appear", [0]),
        ("row", "the box on the left", [0]),
        ("row", "the box in the middle", [1]),
        ("row", "the second box from the right", [1]),
        ("row", "the second biggest box", [2]),
        ("row", "the boxes that are not the smallest", [0, 2]),
    ],
)
def test_the_sentence_is_met_by_exactly_those_meant(scene, sentence, meant, fps):
    assert [n for n, v in enumerate(verdicts(sentence, paths(scene, fps))) if v.met] == meant


@pytest.mark.parametrize(
    ("scene", "sentence"),
    [
        ("line", "the box moving left"),
        ("line", "the second box moving left"),
        ("line", "the stationary box"),
        ("line", "the box that comes to a stop"),
        ("line", "the box that turns back"),
        ("turns", "the box moving right and then left"),
        ("row", "the box moving right"),
        ("row", "the box approaching the camera"),
        ("row", "the box that leaves the frame"),
    ],
)
def test_a_near_miss_fails_on_every_path(scene, sentence):
    assert all(verdict.failed for verdict in verdicts(sentence, paths(scene)))


@pytest.mark.parametrize(
    "sentence",
    [
        "the leftmost box",
        "the fifth box",
        "the slowest box",
        "the box being overtaken",
        "the box following the other",
        "the smallest box on the right in the lead",
    ],
)
@pytest.mark.parametrize("scene", SCENES)
def test_a_comparison_never_fails_everyone(sentence, scene):
    assert not all(verdict.failed for verdict in verdicts(sentence, paths(scene)))
    assert not verdicts(sentence, paths(scene)[:1])[0].failed


def test_an_open_plural_takes_all_on_that_side():
    both_left = Play(actor((30,)), actor((110,))).paths
    assert all(verdict.met for verdict in verdicts("the boxes on the left", both_left))


def test_an_implied_motion_prefers_but_never_decides():
    moving, _, still = verdicts("the walking box", paths("ways"))
    assert moving.fit > 0.5 > still.fit
    assert not moving.met
    assert not still.failed


def test_in_a_long_span_a_clear_stretch_counts():
    (path,) = Play(actor((160, *[60] * 5, 260, 260)), length=56, fps=2).paths
    for sentence in ("the box moving left", "the box moving right"):
        assert verdicts(sentence, [path])[0].met
    assert verdicts("the stationary box", [path])[0].fit > 0.5


def test_the_reason_says_what_was_measured():
    reasons = [verdict.reason for verdict in verdicts("the box moving left", paths("ways"))]
    assert reasons == ["moves right", "moves left", "stays in place"]


def test_the_narrow_correction_keeps_only_a_stated_left_or_right():
    (kept,) = horizontal(parse("the second big car going left").constraints)
    assert kept.value == "left"
    for sentence in ("the car turning left", "the car going up", "the car not going left"):
        assert horizontal(parse(sentence).constraints) == ()


def test_what_moves_and_then_rests_is_not_what_never_moves():
    stopping, resting = Play(actor((60, 160, 160, 160)), actor((260,))).paths
    verdicts = judge(parse("the box that never moves").constraints, [stopping, resting], 1)
    assert [(verdict.met, verdict.failed) for verdict in verdicts] == [(False, True), (True, False)]


@pytest.mark.parametrize("fps", [6, 24])
@pytest.mark.parametrize(
    ("route", "sentence", "start", "end"),
    [
        (actor((60, 260), (120, 120, 120, 120, 60, 120, 120)), "the box when it jumps", 1.5, 2.5),
        (actor((60, 60, 60, 260)), "the box moving right", 2, 3),
        (actor((260, 160, 60, 60)), "the box that stops", 2, 3),
        (actor((260, 100, 260)), "the box that turns back", 0.9, 2.1),
    ],
)
def test_the_times_at_which_a_motion_holds(route, sentence, start, end, fps):
    (path,) = Play(route, length=3 * fps, fps=fps).paths
    constraint = parse(sentence).constraints[-1]
    seconds = path.frames[events.during(constraint, path)] / fps
    assert events.fit(constraint, path) > 0.75
    assert (seconds.min(), seconds.max()) == pytest.approx((start, end), abs=0.55)


def test_what_never_happens_holds_throughout():
    (path,) = Play(actor((60, 260)), length=36, fps=12).paths
    assert events.during(parse("the box that never turns").constraints[-1], path).all()
