from fractions import Fraction

import av
import cv2
import numpy as np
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
    iou,
    read_clip,
    rolling_ball,
    save,
    scenery,
    write_clip,
)

from earmark import exports
from earmark.exports.crop import plan
from earmark.exports.encode import PRORES
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(24)
VIDEOS = ("overlay", "matte", "prores", "webm", "crop", "blur", "blur-others")
NTSC = Fraction(30000, 1001)


def exported(name, source, folder, masks=MASKS, **options):
    video = open_video(source, **options)
    return export(findings(video, answer(masks)), video, name, folder)


def read_alpha(path):
    if path.is_dir():
        return [np.asarray(PIL.Image.open(file)) for file in sorted(path.iterdir())]
    if path.suffix != ".webm":
        return read_clip(path, "rgba")[0]
    decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own drops the alpha
    with av.open(str(path)) as container:
        assert container.streams.video[0].metadata["alpha_mode"] == "1"
        packets = container.demux(video=0)
        return [f.to_ndarray(format="rgba") for packet in packets for f in decoder.decode(packet)]


@pytest.mark.parametrize("name", VIDEOS)
def test_frames_length_and_sound_match_the_source(tmp_path, name):
    source = write_clip(tmp_path / "a.mp4", FRAMES, rate=NTSC, sound=beep(0.3, 0.8))
    path = exported(name, source, tmp_path)
    _, times, end = read_clip(path)
    assert times == pytest.approx([float(n / NTSC) for n in range(24)], abs=0.008)
    assert end - times[0] == pytest.approx(float(24 / NTSC), abs=0.002)
    start, stop = beep_time(path)
    assert (start - times[0], stop) == pytest.approx((0.3, 0.8), abs=0.025)


@pytest.mark.parametrize("name", ["overlay", "prores", "webm"])
@pytest.mark.parametrize(
    ("container", "codec"),
    [("mp4", "aac"), ("mkv", "libopus"), ("ts", "mp2"), ("ts", "aac"), ("mov", "pcm_s16le")],
)
@pytest.mark.parametrize("sound_start", [1.8, 2.2])
def test_uneven_times_and_an_offset_sound_are_kept(tmp_path, name, container, codec, sound_start):
    uneven = [2.0, 2.04, 2.08, 2.3, 2.33, 2.6, 2.9, 2.92]
    sound = {"sound": beep(2.5 - sound_start, 1), "sound_codec": codec, "sound_start": sound_start}
    source = write_clip(tmp_path / f"a.{container}", FRAMES[:8], times=uneven, **sound)
    _, before, ended = read_clip(source)
    path = exported(name, source, tmp_path, MASKS[:8])
    _, after, ends = read_clip(path)
    assert len(after) == 8
    assert np.diff(after) == pytest.approx(np.diff(before), abs=0.002)
    if container != "ts":  # which does not say how long its last frame lasts
        assert ends - after[0] == pytest.approx(ended - before[0], abs=0.002)
    assert beep_time(path)[0] - after[0] == pytest.approx(
        beep_time(source)[0] - before[0], abs=0.01
    )


@pytest.mark.parametrize("name", ["overlay", "webm"])
def test_a_range_gets_its_own_part_of_the_sound(tmp_path, name):
    source = write_clip(tmp_path / "a.mp4", FRAMES * 8, sound=beep(6.5, 8))
    path = exported(name, source, tmp_path, start=6, end=7)
    _, times, end = read_clip(path)
    assert (len(times), end) == pytest.approx((24, 1), abs=0.01)
    assert beep_time(path) == pytest.approx((0.5, 1), abs=0.025)


@pytest.mark.parametrize("name", ["overlay", "prores", "webm"])
def test_a_range_after_the_sound_has_ended_still_plays(tmp_path, name):
    source = write_clip(tmp_path / "a.mp4", FRAMES * 2, sound=beep(0, 0.2))
    assert len(read_clip(exported(name, source, tmp_path, start=1))[0]) == 24


def test_a_glitch_in_a_broadcasts_sound_does_not_cost_the_export(tmp_path):
    source = write_clip(tmp_path / "a.ts", FRAMES, sound=beep(0.7, 1))
    with av.open(str(source)) as container:
        packet = [bytes(packet) for packet in container.demux(audio=0)][-10]
    source.write_bytes(source.read_bytes().replace(packet[:20], packet[:7] + b"\xaa" * 13))
    with pytest.raises(av.FFmpegError):
        beep_time(source)
    path = exported("overlay", source, tmp_path)
    _, times, _ = read_clip(path)
    assert (len(times), beep_time(path)[0] - times[0]) == pytest.approx((24, 0.7), abs=0.01)


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_an_avi_stays_in_step_with_its_sound(tmp_path, codec):
    sound = {"sound": beep(0.5, 1), "sound_codec": "pcm_s16le"}
    path = exported(
        "overlay", write_clip(tmp_path / "a.avi", FRAMES, codec=codec, **sound), tmp_path
    )
    _, times, end = read_clip(path)
    assert (end - times[0], beep_time(path)[0] - times[0]) == pytest.approx((1, 0.5), abs=0.01)


@pytest.mark.parametrize(("matrix", "levels"), [(1, 1), (1, 2), (6, 1), (2, 0), (None, None)])
@pytest.mark.parametrize("name", ["crop", "prores", "webm"])
def test_colour_survives(tmp_path, name, matrix, levels):
    def tag(_, stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, levels

    red = [np.full((*SIZE, 3), RED, np.uint8)] * 2
    source = write_clip(tmp_path / "a.mp4", red, prepare=tag) if matrix else red
    path = exported(name, source, tmp_path, [np.ones(SIZE, bool)] * 2)
    assert read_clip(path)[0][0][40, 40].tolist() == pytest.approx(RED, abs=4)


def test_the_overlay_plays_in_browsers_and_marks_only_the_mask(tmp_path):
    path = exported("overlay", FRAMES, tmp_path)
    with av.open(str(path)) as container:
        context = container.streams.video[0].codec_context
        assert (context.name, context.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    for image, frame, mask in zip(read_clip(path)[0], FRAMES, MASKS, strict=True):
        assert iou(cv2.absdiff(image, frame).max(axis=2) > 30, mask) > 0.8


def test_a_turned_clip_is_not_turned_twice_and_keeps_its_pixel_shape(tmp_path):
    def turn(_, stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    source = write_clip(tmp_path / "a.mov", FRAMES, prepare=turn)
    again = open_video(exported("overlay", source, tmp_path, [np.rot90(mask) for mask in MASKS]))
    assert (again.size, again.pixel_shape) == (SIZE[::-1], Fraction(3, 4))
    assert difference(next(again.frames()), np.rot90(FRAMES[0])) < 7


@pytest.mark.parametrize("size", [(49, 65), (1, 1)])
def test_odd_sizes_are_padded_only_where_they_must_be(tmp_path, caplog, size):
    frames, masks = rolling_ball(1, size)
    video = open_video(frames)
    names = [name for name in exports.EXPORTS if name != "otio"]
    save(findings(video, answer(masks)), tmp_path, video, names, preview=True, background="blur")
    assert read_clip(tmp_path / "exports/overlay.mp4")[0][0].shape == (size[0] + 1, size[1] + 1, 3)
    assert "overlay: padded" in caplog.text
    for name in ("prores.mov", "webm.webm", "rgba"):
        assert read_alpha(tmp_path / "exports" / name)[0].shape == (*size, 4)


@pytest.mark.parametrize("name", ["rgba", "prores", "webm"])
def test_a_cutout_holds_the_target_and_nothing_of_the_scene(tmp_path, name):
    cutouts = read_alpha(exported(name, FRAMES, tmp_path))
    for cutout, mask in zip(cutouts, MASKS, strict=True):
        assert iou(cutout[..., 3] > 127, mask) > 0.98
        assert difference(cutout[mask][:, :3], RED) < 8
        assert cutout[:15].max() < 12


def test_the_matte_is_white_on_black(tmp_path):
    for matte, mask in zip(read_clip(exported("matte", FRAMES, tmp_path))[0], MASKS, strict=True):
        assert iou(matte[..., 0] > 127, mask) > 0.98
        assert np.median(matte[mask]) > 250 and np.median(matte[~mask]) == 0


def test_each_query_gets_its_own_cutout(tmp_path):
    video = open_video(FRAMES)
    both = findings(video, answer(MASKS, present=False), answer(MASKS, id=1))
    absent, present = sorted(export(both, video, "rgba", tmp_path).iterdir())
    assert (absent.name, present.name) == ("rgba-0", "rgba-1")
    assert not np.any(read_alpha(absent))
    assert iou(read_alpha(present)[5][..., 3] > 127, MASKS[5]) > 0.98


def test_the_crop_is_steady_holds_the_target_and_cuts_when_it_does(tmp_path):
    size, shake = (240, 640), np.random.default_rng(0).integers(-4, 5, 60)
    places = np.r_[60:150:3, 560:470:-3] + shake
    masks = [disc(x, 120, 20, size) & (n not in (10, 11)) for n, x in enumerate(places)]
    (height, width), corners = plan(answer(masks).track, 24)
    assert max(height, width) < 80
    assert np.abs(np.diff(corners[:30], 2, axis=0)).max() <= 2 < np.abs(np.diff(shake, 2)).max()

    frames = [np.uint8(255 * mask[..., None].repeat(3, axis=2)) for mask in masks]
    cropped = read_clip(exported("crop", frames, tmp_path, masks))[0]
    shown = [(image[..., 0] > 127).sum() for image in cropped]
    assert shown == pytest.approx([mask.sum() for mask in masks], rel=0.01)


@pytest.mark.parametrize(("fps", "count"), [(30, 24), (120, 10)])
def test_the_gif_loops_at_the_sources_speed(tmp_path, fps, count):
    frames = FRAMES[:12] + [scenery(1)[..., ::-1] // 2 + np.uint8(n) for n in range(12)]
    with PIL.Image.open(exported("gif", frames, tmp_path, fps=fps)) as gif:
        assert (gif.n_frames, gif.info["loop"]) == (pytest.approx(count, abs=fps > 50), 0)
        milliseconds = 0
        for number in range(gif.n_frames):
            gif.seek(number)
            milliseconds += gif.info["duration"]
        assert milliseconds == pytest.approx(24_000 / fps, abs=20)
        assert difference(gif.convert("RGB"), exports.draw.overlay(frames[-1], MASKS[-1:])) < 7


def test_the_sheet_shows_a_target_that_is_seen_only_briefly(tmp_path):
    grey = [np.full((*SIZE, 3), 128, np.uint8)] * 24
    masks = [disc(64, 40, 30) & (number == 5) for number in range(24)]
    sheet = np.asarray(PIL.Image.open(exported("sheet", grey, tmp_path, masks))).astype(int)
    assert (sheet[..., 0] - sheet[..., 1] > 50).sum() == pytest.approx(masks[5].sum(), rel=0.15)


def test_the_prores_quantiser_reaches_the_encoder(tmp_path, monkeypatch):
    noise = list(np.random.default_rng(0).integers(0, 256, (2, *SIZE, 3), np.uint8))
    everything = [np.ones(SIZE, bool)] * 2
    fine = exported("prores", noise, tmp_path, everything).stat().st_size
    monkeypatch.setitem(PRORES.options, "global_quality", str(30 * 118))
    assert exported("prores", noise, tmp_path, everything).stat().st_size < 0.7 * fine
