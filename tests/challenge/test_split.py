import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from splits import FRAMES, SIZE, edit_json, make_split, true_masks

from earmark.challenge.labels import open_labels
from earmark.challenge.split import META, pick_videos, read_split
from earmark.errors import InputError


def truths(folder, meta=None):
    split = read_split(folder, meta)
    with open_labels(split) as labels:
        return [labels.truth(video, e, labels.size(video)) for video, e in split.queries()]


def set_first_expression(split, **fields):
    edit_json(split / META, lambda meta: meta["videos"]["v0"]["expressions"].update({"0": fields}))


def test_the_truth_is_the_union_of_the_annotations(split):
    set_first_expression(split, anno_id=[0, "1"])
    assert (truths(split)[0].mask(2) == true_masks(0, 0)[2] | true_masks(0, 1)[2]).all()


@pytest.mark.parametrize("anno_id", [[], [-1]])
def test_no_target(split, anno_id):
    set_first_expression(split, anno_id=anno_id)
    assert truths(split)[0].instances == ()


@pytest.mark.parametrize("fields", [{}, {"anno_id": -1}, {"obj_id": [0]}, {"obj_id": "1"}])
def test_an_unlabelled_query_is_never_taken_for_no_target(split, fields):
    set_first_expression(split, **fields)
    with pytest.raises(InputError, match="no labels for v0/0"):
        truths(split)


def test_version_two_files_are_found_by_name(split):
    (split / META).rename(split / "meta_expressions_v2.json")
    (split / "mask_dict.json").rename(split / "mask_dict_v2.json")
    assert len(truths(split)) == 6
    (split / "meta_expressions_v2_release.json").write_text("{}")
    with pytest.raises(InputError, match="several metadata files"):
        read_split(split)
    assert len(truths(split, "meta_expressions_v2.json")) == 6


def test_the_youtube_vos_and_davis_layout(tmp_path):
    valid = make_split(tmp_path / "valid", videos=1)
    shutil.move(valid / META, tmp_path / "unused.json")
    (valid / "Annotations/v0").mkdir(parents=True)
    for frame, ids in zip(FRAMES, true_masks(0, 0) + 2 * true_masks(0, 1), strict=True):
        image = Image.fromarray(ids.astype(np.uint8))
        image.putpalette(list(range(256)) * 3)
        image.save(valid / f"Annotations/v0/{frame}.png")
    video = {"frames": FRAMES, "expressions": {"0": {"exp": "the green square", "obj_id": "2"}}}
    for name, videos in {"valid": {"v0": video, "held": video}, "test": {"held": video}}.items():
        (tmp_path / "meta_expressions" / name).mkdir(parents=True)
        (tmp_path / "meta_expressions" / name / META).write_text(json.dumps({"videos": videos}))

    (truth,) = truths(valid)
    assert truth.size == SIZE
    assert (truth.mask(3) == true_masks(0, 1)[3]).all()


def test_files_saved_with_a_byte_order_mark(split):
    before = truths(split)
    for name in (META, "mask_dict.json"):
        (split / name).write_text((split / name).read_text(), "utf-8-sig")
    assert truths(split) == before


@pytest.mark.parametrize("name", ["..", "../up", "/root", "a\\b", "", "a\0", "\ud800", "x" * 300])
@pytest.mark.parametrize("place", ["video", "frame", "expression"])
def test_a_name_cannot_leave_its_folder(tmp_path, name, place):
    names = {"video": "v", "frame": "f", "expression": "e", place: name}
    video = {"frames": [names["frame"]], "expressions": {names["expression"]: {"exp": "a dog"}}}
    (tmp_path / META).write_text(json.dumps({"videos": {names["video"]: video}}))
    with pytest.raises(InputError, match=META):
        read_split(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda masks: masks.pop("1"), "no entry for anno_id '1'"),
        (lambda masks: masks["1"].pop(), "for 4 frames"),
        (lambda masks: masks["1"][2].update(counts="5"), "anno_id '1', frame 2"),
        (lambda masks: masks["1"][2].update(size=SIZE[::-1]), "anno_id '1', frame 2"),
    ],
)
def test_broken_labels_are_named(split, change, message):
    edit_json(split / "mask_dict.json", change)
    with pytest.raises(InputError, match=message):
        truths(split)


def test_null_and_uncompressed_labels(split):
    runs = {"size": SIZE, "counts": [10, 5, SIZE[0] * SIZE[1] - 15]}
    edit_json(split / "mask_dict.json", lambda masks: masks.update({"0": [None, runs, None, None]}))
    assert [truths(split)[0].mask(frame).sum() for frame in range(4)] == [0, 5, 0, 0]


def test_picking_videos(split, tmp_path):
    listing = tmp_path / "videos.txt"
    listing.write_bytes(b"\xef\xbb\xbfv1 \r\n\r\n")
    (picked,) = pick_videos([read_split(split)], listing)
    assert ([video.name for video in picked.videos], picked.left_out) == (["v1"], {"v0"})
    listing.write_text("v1\nv9\n")
    with pytest.raises(InputError, match="'v9'"):
        pick_videos([read_split(split)], listing)


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def shared_split(tmp_path_factory):
    return make_split(tmp_path_factory.mktemp("split"), videos=1)


def damage(data, value):
    """`value` with one part, at any depth, replaced, renamed or removed."""
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 5:
        return data.draw(any_json)
    key = data.draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    action = data.draw(st.sampled_from(["descend"] * 6 + ["remove", "rename"]))
    if action == "descend":
        value[key] = damage(data, value[key])
    elif action == "rename" and isinstance(value, dict):
        value[data.draw(st.text(max_size=8))] = value.pop(key)
    else:
        del value[key]
    return value


@settings(max_examples=300)
@given(st.data(), st.sampled_from([META, "mask_dict.json"]), st.booleans())
def test_any_split_gives_a_result_or_one_clear_line(shared_split, data, name, as_bytes):
    path = shared_split / name
    whole = path.read_bytes()
    if as_bytes:
        cut = data.draw(st.integers(0, len(whole)))
        path.write_bytes(whole[:cut] + data.draw(st.binary(max_size=4)) + whole[cut + 1 :])
    else:
        path.write_text(json.dumps(damage(data, json.loads(whole))))
    try:
        for video, expression in read_split(shared_split).queries():
            written = (shared_split / video.name / expression.id / video.frames[0]).resolve()
            assert written.parents[2] == shared_split
        for truth in truths(shared_split):
            truth.check_masks()
    except InputError as error:
        assert "\n" not in str(error)
        assert str(shared_split) in str(error)
    finally:
        path.write_bytes(whole)
