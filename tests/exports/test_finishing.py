"""What an editor delivers: a new background, a new shape, and only the moments that matter."""

from dataclasses import replace

import numpy as np
import opentimelineio as otio
import PIL.Image
import pytest
from mediafiles import (
    RED,
    SIZE,
    answer,
    beep,
    beep_time,
    difference,
    disc,
    export,
    findings,
    read_clip,
    rolling_ball,
    save,
    write_clip,
)

from earmark.core.answer import Reasons
from earmark.errors import InputError
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(96)
BLUE, GREEN = (0, 0, 255), (0, 200, 0)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("source") / "a b.mp4", FRAMES, sound=beep(3, 4))


def exported(name, source, folder, reasons=None, start=None, **options):
    video = open_video(source, start=start)
    found = replace(answer(MASKS[video.skipped :]), reasons=reasons or Reasons())
    return export(findings(video, found), video, name, folder, **options)


def plain(colour, size=(40, 30)):
    return np.full((*size, 3), colour, np.uint8)


def test_replace_keeps_the_target_and_the_sound(source, tmp_path):
    path = exported("replace", source, tmp_path, background="#0000ff")
    frames = read_clip(path)[0]
    assert len(frames) == 96
    assert difference(frames[40][MASKS[40]], RED) < 15
    assert difference(frames[40][:20], BLUE) < 4
    assert beep_time(path) == pytest.approx(beep_time(source), abs=0.03)


def test_a_picture_fills_the_frame_and_a_video_loops_at_its_own_speed(source, tmp_path):
    PIL.Image.fromarray(plain(GREEN)).save(tmp_path / "wall.png")
    frames = read_clip(exported("replace", source, tmp_path, background=tmp_path / "wall.png"))[0]
    assert difference(frames[95][:20], GREEN) < 4
    loop = write_clip(tmp_path / "loop.mp4", [plain(BLUE)] * 2 + [plain(GREEN)] * 2, rate=4)
    frames = read_clip(exported("replace", source, tmp_path, background=loop))[0]
    assert [frame[2, 2].argmax() for frame in frames] == ([2] * 12 + [1] * 12) * 4


def test_a_blurred_background_has_no_halo(tmp_path):
    frames = [np.where(mask[..., None], np.uint8(RED), plain(BLUE, SIZE)) for mask in MASKS]
    frame = read_clip(exported("replace", frames, tmp_path, background="blur"))[0][0]
    rows, columns = np.nonzero(MASKS[0])
    assert frame[rows.min() - 3, int(columns.mean()), 0] < 25


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("replace", {}, "needs --background"),
        ("replace", {"background": "blorp"}, "no colour and no file"),
        ("replace", {"background": "broken.png"}, "broken.png"),
        ("crop", {"aspect": "9:0"}, "ratio such as"),
        ("crop", {"aspect": "tall"}, "ratio such as"),
        ("rgba", {"feather": -1}, "feather"),
        ("rgba", {"choke": float("nan")}, "choke"),
        ("gif", {"aspect": "1:1"}, "is for the export crop"),
    ],
)
def test_a_bad_option_is_named_and_loses_nothing(
    source, tmp_path, monkeypatch, name, options, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n and no more")
    video = open_video(source)
    save(findings(video, answer(MASKS[:96])), tmp_path / "out", video, ["csv"])
    before = {path: path.read_bytes() for path in tmp_path.glob("out/[!.]*/*.*")}
    with pytest.raises(InputError, match=cause):
        save(findings(video, answer(MASKS[::-1])), tmp_path / "out", video, [name], **options)
    assert before and {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(("aspect", "size"), [("9:16", (SIZE[0], 54)), ("4:1", (32, SIZE[1]))])
def test_a_reframe_is_as_large_as_can_be_and_holds_the_target(source, tmp_path, aspect, size):
    frames = read_clip(exported("crop", source, tmp_path, aspect=aspect))[0]
    assert frames[0].shape[:2] == size
    for frame, mask in zip(frames, MASKS, strict=True):
        assert (np.abs(frame.astype(int) - RED).max(2) < 50).sum() > 0.8 * mask.sum()


def test_a_reframe_stands_still_while_the_target_only_sways(tmp_path):
    ramp = np.tile(np.arange(SIZE[1], dtype=np.uint8)[:, None], (SIZE[0], 1, 3))
    masks = [disc(60 + 3 * (n % 2), 50, 10) for n in range(24)]
    video = open_video([ramp] * 24)
    path = export(findings(video, answer(masks)), video, "crop", tmp_path, aspect="9:16")
    assert np.ptp([frame.mean() for frame in read_clip(path)[0]]) < 1


def test_clips_have_room_within_their_shot_and_their_own_sound(source, tmp_path):
    reasons = Reasons(holds=((20, 24), (30, 32), (70, 80)), cuts=(66,))
    first, second = sorted(exported("clips", source, tmp_path, reasons).iterdir())
    for path, start, stop in ((first, 8, 45), (second, 66, 93)):
        frames = read_clip(path)[0]
        assert len(frames) == stop - start
        assert np.argmin([difference(frames[0], frame) for frame in FRAMES]) in range(
            start - 1, start + 2
        )
    assert beep_time(second)[0] == pytest.approx(3 - 66 / 24, abs=0.03)


def test_the_timeline_points_at_the_sources_own_frames(source, tmp_path):
    path = exported("otio", source, tmp_path, Reasons(holds=((20, 24), (60, 71))), start=1)
    picture, sound = otio.adapters.read_from_file(str(path)).tracks
    for track in (picture, sound):
        spans = [(c.source_range.start_time.value, c.source_range.duration.value) for c in track]
        assert spans == [(32, 29), (72, 24)]
    assert picture[0].media_reference.target_url == source.as_uri()
