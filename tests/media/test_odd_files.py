"""Files as people have them give what a clean file gives, or a message that names the cause."""

from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from mediafiles import (
    SIZE,
    answer,
    beep,
    difference,
    disc,
    export,
    findings,
    read_clip,
    rolling_ball,
    scenery,
    write_clip,
    write_recording,
    write_sound_tracks,
)

from earmark.errors import InputError, NoSpeech
from earmark.media.audio import RATE, read_speech
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(6)
PICTURES = [PIL.Image.fromarray(frame) for frame in FRAMES]
EVERYTHING = np.ones(SIZE, bool)


def frames_of(path, **options):
    return list(open_video(path, **options).frames())


@pytest.mark.parametrize("suffix", ["tif", "png"])
@pytest.mark.parametrize("is_grey", [False, True])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_pictures_of_more_than_eight_bits(tmp_path, suffix, is_grey, bits):
    clean = np.repeat(FRAMES[0][..., :1], 3, 2) if is_grey else FRAMES[0]
    deep = (clean * ((2**bits - 1) / 255)).round().astype(np.uint16)
    cv2.imwrite(tmp_path / f"a.{suffix}", deep[..., 0] if is_grey else deep[..., ::-1])
    assert difference(frames_of(tmp_path / f"a.{suffix}"), [clean]) < 0.1


@pytest.mark.parametrize("white", [1, 255])
@pytest.mark.parametrize("is_grey", [False, True])
def test_float_pictures(tmp_path, white, is_grey):
    clean = np.repeat(FRAMES[0][..., :1], 3, 2) if is_grey else FRAMES[0]
    values = np.float32(clean * (white / 255))
    plain = cv2.IMWRITE_TIFF_COMPRESSION, 1
    cv2.imwrite(tmp_path / "a.tif", values[..., 0] if is_grey else values[..., ::-1], plain)
    assert difference(frames_of(tmp_path / "a.tif"), [clean]) < 0.1


def test_a_dark_frame_among_deep_ones_stays_dark(tmp_path):
    for number, level in enumerate((4095, 200)):
        cv2.imwrite(tmp_path / f"{number}.tif", np.full(SIZE, level, np.uint16))
    assert [frame.max() for frame in frames_of(tmp_path)] == [255, 12]


@pytest.mark.parametrize("suffix", ["tif", "webp"])
def test_every_page_is_a_frame_but_not_inside_a_folder(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    PICTURES[0].save(path, save_all=True, append_images=PICTURES[1:], lossless=True, duration=50)
    assert difference(frames_of(path), FRAMES) < 0.1
    assert difference(list(open_video(path).frames(4, 5)), FRAMES[4:5]) < 0.1
    with pytest.raises(InputError, match="give it as the video"):
        open_video(tmp_path)


def test_pages_of_two_sizes_are_refused(tmp_path):
    PICTURES[0].save(tmp_path / "a.tif", save_all=True, append_images=[PICTURES[1].resize((9, 9))])
    with pytest.raises(InputError, match=r"page 2 of .* is 9x9"):
        open_video(tmp_path / "a.tif")


def write_transparent(path, rgba):
    if path.suffix in (".png", ".tif", ".webp"):
        PIL.Image.fromarray(rgba).save(path, lossless=True, exact=True)
        return
    codec, layout = {".mov": ("prores_ks", "yuva444p10le"), ".webm": ("libvpx-vp9", "yuva420p")}[
        path.suffix
    ]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 24, width=SIZE[1], height=SIZE[0], pix_fmt=layout)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(rgba, "rgba")))
        container.mux(stream.encode(None))


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "mov", "webm"])
def test_what_was_transparent_stays_hidden(tmp_path, suffix):
    opaque = np.arange(SIZE[1]) >= 64
    source = tmp_path / f"a.{suffix}"
    write_transparent(source, np.dstack([scenery(), np.uint8(255) * EVERYTHING * opaque]))
    video = open_video(source)
    (frame,) = video.frames()
    assert np.ptp(frame[:, :60]) <= 4
    assert difference(frame[:, 68:], scenery()[:, 68:]) < 5
    found = findings(video, answer([EVERYTHING]))
    (cutout,) = map(PIL.Image.open, export(found, video, "rgba", tmp_path / "out").iterdir())
    assert np.asarray(cutout)[:, :56, 3].max() <= 4
    assert np.asarray(cutout)[:, 68:, 3].min() > 250
    (label,) = map(PIL.Image.open, export(found, video, "coco", tmp_path / "out").glob("images/*"))
    assert np.ptp(np.asarray(label)[:, :48]) <= 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("name", ["coco", "yolo", "ytvis"])
def test_label_images_lose_their_metadata(tmp_path, suffix, name):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Artist] = "Our secret"
    exif.get_ifd(PIL.ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 0.0)})
    source = tmp_path / f"0.{suffix}"
    PICTURES[0].save(source, exif=exif.tobytes(), comment="Our secret", xmp=b"Our secret")
    assert b"Our secret" in source.read_bytes()
    video = open_video(tmp_path)
    folder = export(findings(video, answer(MASKS[:1])), video, name, tmp_path / "out")
    (image,) = folder.rglob(source.name)
    assert b"Our secret" not in image.read_bytes()
    assert not PIL.Image.open(image).getexif().get_ifd(PIL.ExifTags.IFD.GPSInfo)
    assert difference(PIL.Image.open(image), PIL.Image.open(source)) < 2


def test_interlaced_video_has_no_combs_wherever_reading_begins(tmp_path):
    moments = [np.uint8(255 * disc(10 + 6 * n, 48, 20))[..., None].repeat(3, 2) for n in range(16)]
    is_odd = (np.arange(SIZE[0]) % 2 == 1)[:, None, None]
    woven = [np.where(is_odd, b, a) for a, b in zip(moments[::2], moments[1::2], strict=True)]

    def interlace(container, stream):
        stream.codec_context.options |= {"x264-params": "interlaced=1:tff=1"}

    video = open_video(write_clip(tmp_path / "a.ts", woven, prepare=interlace))
    frames = list(video.frames())

    def combing(images):
        return np.abs(np.diff(np.array(images, int), 2, axis=1)).mean()

    assert len(frames) == len(woven)
    assert combing(frames) < 0.3 * combing(woven)
    assert np.array_equal(list(video.frames(3, 5)), frames[3:5])


def test_a_change_of_size_keeps_shapes(tmp_path, caplog):
    def ball(size):
        return np.uint8(255 * disc(size[1] // 2, size[0] // 2, 24, size))[..., None].repeat(3, 2)

    sizes = SIZE, (192, 96), (192, 256)
    parts = [write_clip(tmp_path / "part.ts", [ball(size)] * 3).read_bytes() for size in sizes]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames = frames_of(tmp_path / "a.ts")
    assert len(frames) == 9
    for frame in frames:
        *_, width, height = cv2.boundingRect(np.uint8(frame[..., 0] > 128))
        assert frame.shape[:2] == SIZE
        assert width == pytest.approx(height, abs=2)
    assert "changes its shape" in caplog.text


def test_recordings_joined_end_to_end_are_heard_whole(tmp_path):
    part = write_recording(tmp_path / "a.mp3", beep(0, 1)[None], 48_000, "libmp3lame").read_bytes()
    tag = b"TAG" + bytes(125)
    for glue in (b"", tag):
        (tmp_path / "b.mp3").write_bytes(part + glue + part)
        assert len(read_speech(tmp_path / "b.mp3")) / RATE == pytest.approx(2, abs=0.15)
    (tmp_path / "b.mp3").write_bytes(part[: len(part) // 2])
    with pytest.raises(InputError, match="cut short"):
        read_speech(tmp_path / "b.mp3")


@pytest.mark.parametrize("name", ["blur", "prores", "webm"])
def test_every_sound_track_is_read_and_kept(tmp_path, name):
    source = write_sound_tracks(tmp_path / "a.mp4", FRAMES, [beep(9, 0.25), beep(0, 0.25)])
    assert read_speech(source).max() > 0.4
    with pytest.raises(NoSpeech):
        read_speech(source, 0)
    with pytest.raises(InputError, match="no sound track 2; it has 0, 1"):
        read_speech(source, 2)
    video = open_video(source)
    path = export(findings(video, answer(MASKS)), video, name, tmp_path / "out")
    assert read_speech(path, 1).max() > 0.4
    with av.open(str(path)) as container:
        assert container.streams.best("audio").index == 2  # players start on the one with sound
    with pytest.raises(NoSpeech):
        read_speech(path, 0)


def test_sound_that_was_trimmed_off_is_not_carried_along(tmp_path):
    secret = beep(0, 2)
    secret[48_000:] = 0
    whole = write_clip(tmp_path / "a.mp4", FRAMES * 8, sound=secret)
    with av.open(str(whole)) as source, av.open(str(tmp_path / "b.mp4"), "w") as trimmed:
        copies = [trimmed.add_stream_from_template(stream) for stream in source.streams]
        for packet in (packet for packet in source.demux() if packet.size):
            shift = int(Fraction(3, 2) / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
            packet.stream = copies[packet.stream_index]
            trimmed.mux(packet)

    def loudest(path):
        with av.open(str(path), options={"ignore_editlist": "1"}) as container:
            return max(np.abs(frame.to_ndarray()).max() for frame in container.decode(audio=0))

    video = open_video(tmp_path / "b.mp4")
    masks = [EVERYTHING] * len(video.info().names)
    path = export(findings(video, answer(masks)), video, "blur", tmp_path / "out")
    assert len(read_clip(path)[0]) == 12
    assert loudest(tmp_path / "b.mp4") > 0.4
    assert loudest(path) < 0.01
