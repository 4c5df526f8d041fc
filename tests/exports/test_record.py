import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mediafiles import answer, findings, rolling_ball, save

from earmark import exports
from earmark.core.answer import Candidate, Edit, Reasons
from earmark.core.track import Instance
from earmark.errors import InputError
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(4, (32, 48))
MASKS[2] = MASKS[2] & False
VIDEO = open_video(FRAMES, fps=10)
FILES = ("result.json", "tracks.json")


def whole_story():
    found = answer(MASKS, text="the café sign 看板 \udcff")
    doubtful = Instance(found.match.instances[0].masks, {0: np.float32(0.25)})
    other = replace(found.match, instances=(doubtful,), merged=True)
    reasons = Reasons(
        heard=("the cafe sign", "the calf assign"),
        understood={"subject": "sign"},
        candidates=(Candidate("points", found.match, 0.5), Candidate("frames", other, None, "bad")),
        chosen="points",
        accepted=np.True_,
        scores={"look": np.float32(0.5), "fit": float("-inf")},
        features=(0.1, 2.0),
        seconds={"tracking": 1.5},
    )
    found = replace(found, reasons=reasons, edits=(Edit("clicked", other, False),))
    return findings(VIDEO, found, answer(MASKS, id=1, present=False))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    save(whole_story(), folder, VIDEO)
    return {name: (folder / name).read_bytes() for name in FILES}


def test_a_result_comes_back_whole_and_shared_instances_are_stored_once(tmp_path):
    save(whole_story(), tmp_path, VIDEO)
    assert exports.load(tmp_path) == exports.load(tmp_path / "result.json") == whole_story()
    assert len(json.loads((tmp_path / "tracks.json").read_bytes())["instances"]) == 2
    for query, masks in enumerate([MASKS, np.zeros_like(MASKS)]):
        files = sorted((tmp_path / "masks" / str(query)).iterdir())
        assert [file.name for file in files] == [f"0000{frame}.png" for frame in range(4)]
        assert np.array_equal([PIL.Image.open(file) for file in files], np.multiply(masks, 255))


def test_result_json_says_what_was_found_when_and_why(saved):
    result = json.loads(saved["result.json"])
    found, absent = result["queries"]
    assert (result["format"], found["present"], absent["probability"]) == (1, True, 0.1)
    spans = [(s["first_time"], s["last_frame"]) for s in found["instances"][0]["on_screen"]]
    assert spans == [(0, 1), (0.3, 3)]
    assert (found["reasons"]["chosen"], absent["instances"]) == ("points", [])
    assert "看板".encode() in saved["result.json"]


def load_changed(folder, saved, name, change):
    for each in FILES:
        (folder / each).write_bytes(change(saved[each]) if each == name else saved[each])
    return exports.load(folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("result.json", b'"format": 1', b'"format": 2', "upgrade"),
        ("tracks.json", b'"format": 1', b'"format": 2', "upgrade"),
        ("result.json", b'"width": 48', b'"width": 47', "does not have size"),
        ("result.json", b'"width": 48', b'"width": 48000000', "over the limit"),
        ("result.json", b'"id": 1', b'"id": 0', "same id"),
        ("tracks.json", b'"00001"', b'"../../elsewhere"', "cannot be called"),
    ],
)
def test_a_result_that_cannot_be_trusted_is_refused(tmp_path, saved, name, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_changed(tmp_path, saved, name, lambda data: data.replace(old, new))


def test_a_result_that_an_editor_saved_again_is_the_same(tmp_path, saved):
    def on_windows(data):
        return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")

    assert load_changed(tmp_path, saved, "result.json", on_windows) == whole_story()


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=250)
@given(st.sampled_from(FILES), st.data())
def test_any_damage_gives_a_usable_result_or_one_clear_line(tmp_path_factory, saved, name, data):
    def damage(content):
        if data.draw(st.integers(0, 4)) == 0:
            start = data.draw(st.integers(0, len(content)))
            end = data.draw(st.integers(start, len(content)))
            return content[:start] + data.draw(st.binary(max_size=4)) + content[end:]
        document = json.loads(content)
        everywhere = list(places(document))
        parent, key = everywhere[data.draw(st.integers(0, len(everywhere) - 1))]
        if data.draw(st.integers(0, 4)) == 0:
            del parent[key]
        else:
            parent[key] = data.draw(ANY_JSON)
        return json.dumps(document).encode()

    folder = tmp_path_factory.mktemp("damaged")
    try:
        loaded = load_changed(folder, saved, name, damage)
    except InputError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        save(loaded, folder / "again", None, ["csv", "coco"])
        assert len(exports.load(folder / "again").answers) == len(loaded.answers)
