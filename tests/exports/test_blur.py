from dataclasses import replace

import cv2
import numpy as np
import pytest
from mediafiles import answer, beep, difference, disc, export, findings, read_clip, save, write_clip

from earmark import exports
from earmark.errors import EarmarkError, InputError
from earmark.media.video import open_video

SIZE = (120, 320)
CHECKS = np.uint8((np.indices(SIZE) // 4).sum(axis=0) % 2 * 255)[..., None].repeat(3, 2)
NOTHING = np.zeros(SIZE, bool)


def blur(folder, *instances, name="blur"):
    video = open_video([CHECKS] * len(instances[0]))
    answers = [answer(masks, id=number) for number, masks in enumerate(instances)]
    path = export(findings(video, *answers), video, name, folder)
    return read_clip(path)[0], path.with_suffix(".txt").read_text()


def hidden(image, where):
    return np.ptp(image[where]) < 70


def test_it_hides_more_than_the_mask_and_leaves_the_rest(tmp_path):
    images, report = blur(tmp_path, [disc(60, 60, 25, SIZE)] * 3)
    assert all(hidden(image, disc(60, 60, 29, SIZE)) for image in images)
    assert difference(images[1][:, 110:], CHECKS[:, 110:]) < 3
    assert "Checked: the tracks.\nNot checked: faces, license plates" in report
    assert "frames" not in report


def test_large_features_of_a_large_subject_are_lost_too(tmp_path):
    face = np.full((480, 640, 3), 200, np.uint8)
    for x in (250, 390):
        cv2.circle(face, (x, 190), 25, (0, 0, 0), -1)
    video = open_video([face])
    found = findings(video, answer([disc(320, 240, 200, (480, 640))]))
    (image,), _, _ = read_clip(export(found, video, "blur", tmp_path))
    assert np.ptp(image[150:230, 200:440]) < 15


def test_a_fast_subject_is_covered_through_a_gap_and_the_gap_is_listed(tmp_path, caplog):
    truth = [disc(20 + 20 * number, 60, 12, SIZE) for number in range(14)]
    tracked = [NOTHING if 4 <= number <= 10 else mask for number, mask in enumerate(truth)]
    images, report = blur(tmp_path, tracked)
    assert all(hidden(image, mask) for image, mask in zip(images, truth, strict=True))
    assert "frames 4-10 (0.17-0.42 s), query 0, instance 0: the track has a gap" in report
    assert "unsure of frames 4-10" in caplog.text


def test_a_mask_that_loses_a_part_for_a_moment_still_hides_the_whole(tmp_path):
    whole, scrap = disc(60, 60, 40, SIZE), disc(40, 60, 8, SIZE)
    images, report = blur(tmp_path, [whole] * 3 + [scrap] * 4 + [whole] * 3)
    assert all(hidden(image, whole) for image in images)
    assert "frames 3-6" in report


def test_a_long_absence_is_listed_and_not_blurred(tmp_path):
    seen = disc(60, 60, 20, SIZE)
    images, report = blur(tmp_path, [NOTHING] * 2 + [seen] * 2 + [NOTHING] * 40 + [seen])
    assert hidden(images[0], seen) and hidden(images[7], seen) and hidden(images[40], seen)
    assert difference(images[22], CHECKS) < 3
    assert "frames 9-38 (0.38-1.58 s), query 0, instance 0: the target was not seen" in report


def test_jumps_and_low_confidence_are_listed(tmp_path):
    found = answer([disc(x, 60, 12, SIZE) for x in (30, 32, 34, 200, 202)])
    doubtful = replace(found.match.instances[0], confidence={1: 0.2})
    found = replace(found, match=replace(found.match, instances=(doubtful,)))
    video = open_video([CHECKS] * 5)
    for name in ("blur", "blur-others"):
        path = export(findings(video, found), video, name, tmp_path)
        *_, low, jump = path.with_suffix(".txt").read_text().splitlines()
        assert low.startswith("frames 1-1") and "confidence" in low
        assert jump.startswith("frames 3-3") and "jumps" in jump


def test_one_video_hides_every_query_down_to_a_single_pixel_in_a_corner(tmp_path):
    (image,), _ = blur(tmp_path, [disc(60, 60, 20, SIZE)], [disc(319, 119, 0, SIZE)])
    assert hidden(image, disc(60, 60, 20, SIZE)) and hidden(image, disc(319, 119, 4, SIZE))


def test_blur_others_shows_nothing_outside_the_mask_even_in_a_gap(tmp_path):
    kept = disc(60, 60, 30, SIZE)
    images, _ = blur(tmp_path, [kept, NOTHING, kept], name="blur-others")
    assert hidden(images[0], ~kept) and hidden(images[1], ~NOTHING)
    core = disc(60, 60, 26, SIZE)
    assert difference(images[0][core], CHECKS[core]) < 8


@pytest.mark.parametrize("name", ["blur", "blur-others"])
def test_no_metadata_is_carried_over(tmp_path, name):
    def locate(container, stream):
        container.metadata.update(location="+48.8577+002.2950/", title="Our street")
        stream.metadata["handler_name"] = "Our phone"

    source = write_clip(tmp_path / "a.mov", [CHECKS] * 2, sound=beep(0, 0.1), prepare=locate)
    video = open_video(source)
    path = export(findings(video, answer([~NOTHING] * 2)), video, name, tmp_path)
    for secret in (b"48.8577", b"Our street", b"Our phone"):
        assert secret in source.read_bytes()
        assert secret not in path.read_bytes()
    assert b"loci" not in path.read_bytes()


@pytest.mark.parametrize("name", ["blur", "blur-others"])
@pytest.mark.parametrize(("masks", "present"), [([~NOTHING], False), ([NOTHING], True)])
def test_a_query_with_no_target_refuses_and_leaves_no_old_video(tmp_path, name, masks, present):
    video = open_video([CHECKS])
    found = findings(video, answer([~NOTHING]))
    lacking = findings(video, *found.answers, answer(masks, id=1, text="the bear", present=present))
    for attempt in (
        lambda: export(lacking, video, name, tmp_path),
        lambda: save(lacking, tmp_path, video, [name, "csv"]),
    ):
        save(found, tmp_path, video, [name])
        with pytest.raises(EarmarkError, match=r'query 1 \("the bear"\)') as refusal:
            attempt()
        assert not isinstance(refusal.value, InputError)  # so the exit status is 1
        assert not list(tmp_path.rglob("blur*"))
    assert exports.load(tmp_path) == lacking
    assert (tmp_path / "exports/csv.csv").exists()
