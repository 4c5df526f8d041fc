"""Each kind of predicate on the demo's street, with real models and the shipped weights."""

import json
from functools import cache

import cv2
import pytest
from fake_server import completion, serving
from voices import DEMO

from earmark import Earmark, Result
from earmark.cache.store import FolderStore
from earmark.media.video import open_video

# A pixel of each on frame 14.
PLACES = {"left": (228, 354), "jeans": (194, 463), "black": (264, 522), "red": (320, 749)}
PLACES |= {"van": (68, 683)}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return FolderStore(tmp_path_factory.mktemp("scenes"))


@pytest.fixture(scope="module")
def ask(store):
    engine = Earmark(store=store)
    return cache(lambda sentence: engine.segment(DEMO / "clip.mp4", sentence, end=1.5))


def found(result):
    mask = result.answers[0].track.mask(14)
    return {name for name, place in PLACES.items() if mask[place]}


def states(result):
    return {check.words: check.state for check in result.answers[0].reasons.checks}


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("the man in blue jeans", {"jeans"}),
        ("the person left of the lamp post", {"left"}),
        ("the person nearest the van", {"jeans"}),
        ("the first person on the right", {"red"}),
        ("the van and the person walking right", {"van", "left"}),
        ("everyone except the man in red", {"left", "jeans", "black"}),
        ("everyone except the man in a yellow hat", {"left", "jeans", "black", "red"}),
        ("the people and the elephants", {"left", "jeans", "black", "red"}),
        ("the person lying on the ground", set()),
        ("the person next to the horse", set()),
        pytest.param(
            "the van flying",
            set(),
            marks=pytest.mark.xfail(strict=True, reason="pictures of the van do not rule it out"),
        ),
    ],
)
def test_the_whole_sentence_decides(ask, sentence, meant):
    assert found(ask(sentence)) == meant


def test_each_predicate_is_reported_and_saved(ask, tmp_path):
    result = ask("the man in blue jeans next to the horse, whose name is Bob")
    expected = {"man": "holds", "in blue jeans": "holds"}
    assert expected.items() <= states(result).items()
    assert "fails" in states(result).values()
    result.save(tmp_path / "out")
    assert states(Result.load(tmp_path / "out")) == states(result)


def test_words_that_nothing_checks_lower_the_probability(ask):
    plain, more = ask("the man in blue jeans"), ask("the man in blue jeans whose name is Bob")
    assert "not checked" in states(more).values()
    assert more.answers[0].present
    assert more.answers[0].probability < plain.answers[0].probability


def test_an_event_has_its_times_beside_the_whole_track(store, tmp_path):
    frames = list(open_video(DEMO / "clip.mp4").frames(0, 12))
    result = Earmark(store=store).segment(frames[:1] * 15 + frames, "the man walking right", fps=10)
    answer = result.answers[0]
    assert answer.on_screen == [(0, 26)]
    assert answer.holds[0][0] == pytest.approx(16, abs=3)
    result.save(tmp_path / "out")
    (query,) = json.loads((tmp_path / "out/result.json").read_bytes())["queries"]
    assert query["holds"][0]["first_time"] == pytest.approx(1.6, abs=0.3)


def test_a_number_on_a_shirt_is_read(store):
    (frame,) = open_video(DEMO / "clip.mp4").frames(14, 15)
    picture = cv2.resize(frame[150:350, 320:560], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    shirts = {"7": (102, 225), "4": (606, 336)}
    for number, (x, y) in shirts.items():
        cv2.putText(picture, number, (x - 14, y + 16), 0, 1.5, (255, 255, 255), 4, cv2.LINE_AA)
    sentences = [f"the person with number {number}" for number in (*shirts, 25)]
    result = Earmark(store=store).segment([picture], sentences)
    for query, place in enumerate(shirts.values()):
        assert [result.masks(query)[0][at[::-1]] for at in shirts.values()] == [
            at == place for at in shirts.values()
        ]
    assert not result.answers[2].present


def test_a_judge_on_a_server_is_one_more_source(ask, store):
    def reply(request):  # it takes only the second object that it is shown
        asked.append(b"Does what" in request.body)
        is_second = (len(asked) - 1) // 2 == 1
        return completion("Yes" if is_second != asked[-1] else "No")

    asked, sentence = [], "the person whose name is Bob"
    with serving(lambda r: reply(r) if r.body else (200, {"data": [{"id": "vlm"}]})) as (url, _):
        engine = Earmark(store=store, models={"judge": {"url": url, "name": "vlm"}})
        judged = engine.segment(DEMO / "clip.mp4", sentence, end=1.5)
    assert len(found(judged)) == 1
    assert found(judged) != found(ask(sentence))
    assert states(judged) == {"person": "holds", "the whole sentence": "holds"}
    assert not judged.answers[0].reasons.notes  # the shipped presence weights still apply
