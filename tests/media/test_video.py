import os
import socket
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest
from mediafiles import (
    RED,
    SIZE,
    beep,
    difference,
    read_clip,
    rolling_ball,
    scenery,
    write_clip,
    write_recording,
)

from earmark.errors import InputError
from earmark.media import limits
from earmark.media.source import numbered
from earmark.media.video import open_frames, open_video, reopen

FRAMES, _ = rolling_ball(40)
FORMATS = {
    "clip.mp4": {},
    "fragments.mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
    "clip.mkv": {},
    "clip.webm": {"codec": "libvpx"},
    "live.webm": {"codec": "libvpx", "options": {"live": "1"}},
    "clip.ts": {},
    "clip.flv": {},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4"},
    "clip.mpg": {"codec": "mpeg2video"},
    "raw.h264": {},
    "ten-bit.mov": {"codec": "prores_ks", "pixel_format": "yuv422p10le"},
}


def which(image):
    return int(np.argmin([difference(image, frame) for frame in FRAMES]))


@pytest.mark.parametrize("name", FORMATS)
def test_every_frame_is_read_once_and_can_be_sought(tmp_path, name):
    path = write_clip(tmp_path / name, FRAMES, **FORMATS[name])
    video, (decoded, _, _) = open_video(path), read_clip(path)
    assert np.array_equal(list(video.frames(15, 18)), decoded[15:18])
    assert np.array_equal(list(video.frames()), decoded)
    assert np.array_equal(list(video.frames(27, 29)), decoded[27:29])
    assert not list(video.frames(40))
    info = video.info()
    assert (info.size, info.names[-1]) == (SIZE, "00039")
    assert info.fps == pytest.approx(24, abs=1 if name == "raw.h264" else 0)
    assert np.diff(info.times) == pytest.approx(1 / info.fps, abs=0.03 if "mpg" in name else 0.001)

    part = open_video(path, start=11.5 / info.fps, end=23.5 / info.fps)
    assert np.array_equal(list(part.frames()), decoded[12:24])
    assert np.array_equal(next(part.frames(7)), decoded[19])


def test_times_are_carried_through_and_the_rate_is_not_rounded(tmp_path):
    times = [5.0, 5.04, 5.3, 5.32, 6.0]
    video = open_video(write_clip(tmp_path / "varying.mkv", FRAMES[:5], times=times))
    assert video.info().times == pytest.approx(times)
    assert video.fps == pytest.approx(4)
    ntsc = open_video(write_clip(tmp_path / "ntsc.mp4", FRAMES, rate=Fraction(30000, 1001)))
    assert ntsc.fps == 30000 / 1001


def test_recordings_joined_end_to_end_keep_time_running_forward(tmp_path):
    half = write_clip(tmp_path / "half.ts", FRAMES).read_bytes()
    (tmp_path / "joined.ts").write_bytes(half + half)
    video = open_video(tmp_path / "joined.ts")
    assert video.fps == 24
    assert np.diff(video.info().times) == pytest.approx([1 / 24] * 79, abs=0.001)
    assert which(next(video.frames(50))) == 10


def test_a_capture_that_starts_between_key_frames_begins_at_the_first(tmp_path):
    path = write_clip(tmp_path / "a.ts", FRAMES)
    path.write_bytes(path.read_bytes()[188 * 14 :])
    shown = [which(image) for image in open_video(path).frames()]
    assert shown == list(range(6, 40))


def test_a_stream_that_appears_partway_through_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.flv", FRAMES * 4)
    tag = b"\x08\0\0\x05\0\x1a\0\0\0\0\0" + b"\x3e" + bytes(4)  # one sample of PCM sound
    path.write_bytes(path.read_bytes() + tag + len(tag).to_bytes(4))
    assert len(open_video(path).info().names) == 160


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_phone_clips_are_turned_upright(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "phone.mov",
        FRAMES[:3],
        prepare=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    upright = np.rot90(FRAMES[0], degrees // 90)[:, :: -1 if mirrored else 1]
    video = open_video(path)
    assert video.size == upright.shape[:2]
    assert difference(next(video.frames()), upright) < 4
    assert next(video.frames(size=(30, 20))).shape == (30, 20, 3)


@pytest.mark.parametrize(("matrix", "levels"), [(1, 1), (1, 2), (6, 1), (6, 2)])
def test_colour_follows_the_sources_matrix_and_range(tmp_path, matrix, levels):
    def tag(_, stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, levels

    path = write_clip(tmp_path / "red.mp4", [np.full((*SIZE, 3), RED, np.uint8)], prepare=tag)
    assert next(open_video(path).frames())[40, 40].tolist() == pytest.approx(RED, abs=3)


@pytest.mark.parametrize(("curve", "signals"), [(16, (97, 148, 191)), (18, (97, 191, 255))])
def test_hdr_is_tone_mapped_and_keeps_its_highlights(tmp_path, caplog, curve, signals):
    """The signals are mid grey, paper white and 1000 nits."""

    def tag(_, stream):
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc = 9, 9, curve

    frames = [np.full((*SIZE, 3), signal, np.uint8) for signal in signals]
    path = write_clip(tmp_path / "hdr.mp4", frames, pixel_format="yuv420p10le", prepare=tag)
    grey, white, bright = (image.mean() for image in open_video(path).frames())
    assert 100 < grey < 120 < 215 < white < bright - 15 and bright < 255
    assert "HDR" in caplog.text


@pytest.mark.parametrize(
    "name", ["fast.mp4", "slow.mp4", "fragments.mp4", "a.mkv", "a.avi", "a.flv"]
)
@pytest.mark.parametrize("share", [0.55, 0.7, 0.85])
def test_a_truncated_video_is_reported(tmp_path, name, share):
    flags = {"fast.mp4": "faststart", "fragments.mp4": "frag_keyframe+empty_moov"}
    noise = [scenery(seed) for seed in range(48)]
    path = write_clip(tmp_path / name, noise, options={"movflags": flags.get(name, "0")})
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        open_video(path)


def test_what_is_left_of_a_truncated_video_can_be_asked_for(tmp_path):
    path = write_clip(tmp_path / "a.mkv", [scenery(seed) for seed in range(96)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="--end") as refusal:
        open_video(path)
    end = float(str(refusal.value).split("--end ")[1].split()[0])
    assert len(open_video(path, end=end).info().names) == np.ceil(24 * end)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_sound_that_outlasts_the_picture_is_not_taken_for_truncation(tmp_path, name):
    path = write_clip(tmp_path / name, FRAMES[:6], sound=beep(0, 2))
    assert len(open_video(path).info().names) == 6


def test_a_playlist_opens_no_other_file(tmp_path):
    write_clip(tmp_path / "private.ts", FRAMES[:3])
    lists = {
        "a.ffconcat": "ffconcat version 1.0\nfile private.ts\n",
        "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
        assert len(read_clip(tmp_path / name)[0]) == 3  # FFmpeg, left alone, follows it
        with pytest.raises(InputError, match="points to other files"):
            open_video(tmp_path / name)


def test_neither_a_playlist_nor_a_name_opens_a_url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "a.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for source in (playlist, url):
            with pytest.raises(InputError):
                open_video(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_unusable_files_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("not a video\n" * 500)
    (tmp_path / "fake.jpg").write_text("not a picture")
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe.mp4")
    write_recording(tmp_path / "song.m4a", beep(0, 1)[None], 48_000, "aac")
    for path in [*tmp_path.iterdir(), tmp_path / "missing.mp4", tmp_path / ("x" * 300)]:
        with pytest.raises(InputError, match=path.name):
            open_video(path)


def test_a_folder_sorts_naturally_keeps_names_and_skips_strays(tmp_path):
    folder = tmp_path / "vidéo 動画 %d"
    folder.mkdir()
    for number, name in (0, "frame_2.png"), (20, "Frame_10.JPG"), (39, "frame_100.webp"):
        PIL.Image.fromarray(FRAMES[number]).save(folder / name)
    for stray in ("._frame_2.png", "Thumbs.db", "notes.txt"):
        (folder / stray).write_text("stray")
    video = open_video(folder, fps=10)
    assert video.info().names == ("frame_2", "Frame_10", "frame_100")
    assert video.info().times == (0, 0.1, 0.2)
    assert [which(image) for image in video.frames()] == [0, 20, 39]
    assert open_video(folder, fps=10, start=0.1).info().names == ("Frame_10", "frame_100")

    chosen = open_frames([folder / "frame_100.webp", folder / "frame_2.png"])
    assert [which(image) for image in reopen(chosen.info()).frames()] == [39, 0]


def test_a_folder_that_cannot_be_one_video_says_why(tmp_path):
    PIL.Image.fromarray(FRAMES[0]).save(tmp_path / "1.jpg")
    PIL.Image.fromarray(FRAMES[0][:50]).save(tmp_path / "2.jpg")
    with pytest.raises(InputError, match=r"2\.jpg is 128x50"):
        open_video(tmp_path)
    (tmp_path / "2.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:-300])
    with pytest.raises(InputError, match=r"2\.jpg is damaged"):
        list(open_video(tmp_path).frames())
    PIL.Image.fromarray(FRAMES[0]).save(tmp_path / "1.png")
    with pytest.raises(InputError, match="share"):
        open_video(tmp_path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_a_photo_is_one_upright_frame(tmp_path, suffix):
    tags = PIL.Image.Exif()
    tags[0x0112] = 6
    PIL.Image.fromarray(FRAMES[0]).save(tmp_path / f"photo.{suffix}", exif=tags)
    video = open_video(tmp_path / f"photo.{suffix}")
    (image,) = video.frames()
    assert (video.size, video.info().names) == (SIZE[::-1], ("photo",))
    assert difference(image, np.rot90(FRAMES[0], -1)) < 4


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    PIL.Image.fromarray(np.full(SIZE, 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert (next(open_video(tmp_path / "deep.png").frames()) == 128).all()


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_is_a_video(tmp_path, suffix):
    first, *rest = map(PIL.Image.fromarray, FRAMES[::10])
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=100)
    assert [which(image) for image in open_video(tmp_path / f"a.{suffix}").frames()] == [
        0,
        10,
        20,
        30,
    ]


def test_arrays_are_frames_and_are_never_drawn_on():
    stack = np.array(FRAMES[:3])
    for source in (stack, list(stack)):
        next(open_video(source).frames())[:] = 0
        assert np.array_equal(list(open_video(source).frames()), FRAMES[:3])
    assert len(open_video(stack[0]).info().names) == 1
    with pytest.raises(InputError, match="arrays"):
        reopen(open_video(stack).info())
    for bad in ([], stack / 255, stack[..., 0], [stack[0], stack[0, :9]]):
        with pytest.raises(InputError):
            open_video(bad)


@pytest.mark.parametrize(
    "options", [{"start": -1}, {"start": 1, "end": 1}, {"start": 9}, {"end": float("nan")}]
)
def test_a_range_with_no_frame_is_refused(tmp_path, options):
    for source in (FRAMES, write_clip(tmp_path / "a.mp4", FRAMES[:3])):
        with pytest.raises(InputError):
            open_video(source, **options)


def test_the_digest_follows_content_range_and_rate_but_not_the_name(tmp_path):
    path = write_clip(tmp_path / "a.mp4", FRAMES)
    digests = [open_video(path, **part).digest for part in ({}, {"start": 1}, {"end": 1})]
    assert open_video(path.rename(tmp_path / "b.mp4")).digest == digests[0]
    digests += [open_video(write_clip(path, FRAMES[::-1])).digest]
    digests += [open_video(FRAMES, fps).digest for fps in (12, 24)]
    assert len(set(digests)) == 6


def test_an_oversized_frame_is_refused_from_its_header(tmp_path):
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "large.png")
    PIL.Image.new("1", (15000, 15000)).save(tmp_path / "bomb.png")
    wide = [np.zeros((2, limits.MAX_SIDE + 2, 3), np.uint8)]
    write_clip(tmp_path / "wide.mkv", wide, codec="ffv1")
    for source in (*tmp_path.iterdir(), wide):
        with pytest.raises(InputError, match="over the limit"):
            open_video(source)


def test_names_widen_so_that_they_sort():
    assert (numbered(100_000)[0], numbered(100_001)[0]) == ("00000", "000000")


def test_cover_art_is_not_a_video(tmp_path):
    def attach(_, stream):
        stream.disposition = av.stream.Disposition.attached_pic

    path = tmp_path / "song.mp3"
    options = {"codec": "mjpeg", "pixel_format": "yuvj420p", "sound_codec": "libmp3lame"}
    write_clip(path, FRAMES[:1], sound=beep(0, 1), prepare=attach, **options)
    with pytest.raises(InputError, match="no video stream"):
        open_video(path)
