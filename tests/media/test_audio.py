import wave

import numpy as np
import pytest
from mediafiles import beep, rolling_ball, write_clip, write_recording

from earmark.errors import InputError, NoSpeech
from earmark.media.audio import RATE, read_speech
from earmark.media.limits import MAX_SPEECH_SECONDS


def assert_is_the_beep(samples, seconds=1.0, level=0.5):
    assert samples.dtype == np.float32
    assert len(samples) / RATE == pytest.approx(seconds, abs=0.05)
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == 440
    assert samples[RATE // 4 : RATE // 2].std() == pytest.approx(level / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.wav", "pcm_s16le", 16_000, 1),
        ("a.wav", "pcm_u8", 8_000, 1),
        ("a.wav", "pcm_s24le", 96_000, 6),
        ("a.wav", "pcm_f32le", 44_100, 8),
        ("a.m4a", "aac", 48_000, 2),
        ("a.aac", "aac", 48_000, 2),
        ("a.opus", "libopus", 48_000, 2),
        ("a.webm", "libopus", 48_000, 1),
        ("a.mp3", "libmp3lame", 22_050, 2),
        ("a.flac", "flac", 44_100, 2),
        ("a.caf", "alac", 44_100, 2),
    ],
)
def test_any_format_rate_and_channel_count_whatever_the_name(tmp_path, name, codec, rate, channels):
    path = write_recording(tmp_path / name, np.tile(beep(0, 1, rate), (channels, 1)), rate, codec)
    assert_is_the_beep(read_speech(path.rename(tmp_path / "note vocale é.txt")))


def test_the_sound_of_a_video_can_be_the_query(tmp_path):
    assert_is_the_beep(
        read_speech(write_clip(tmp_path / "a.mp4", rolling_ball()[0], sound=beep(0, 1)))
    )


def test_arrays_in_either_layout_and_any_sample_type():
    tone = beep(0, 1, 44_100)
    stereo = np.stack([tone, tone], axis=1)
    for samples in (tone, stereo, stereo.T, np.int16(stereo * 32768), np.uint8(tone * 128 + 128)):
        assert_is_the_beep(read_speech((44_100, samples)))


def test_channels_that_cancel_each_other_are_still_heard():
    tone = beep(0, 1, RATE)
    assert_is_the_beep(read_speech((RATE, np.stack([tone, -tone]))))


def test_a_quiet_voice_is_kept():
    assert_is_the_beep(read_speech((RATE, beep(0, 1, RATE) / 200)), level=0.5 / 200)


def test_silence_is_no_speech(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 1e-4, RATE)
    with wave.open(str(tmp_path / "empty.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
    for source in (np.zeros(0), np.zeros((0, 2)), np.zeros(RATE), np.full(RATE, 0.3), hiss):
        with pytest.raises(NoSpeech):
            read_speech((RATE, source))
    with pytest.raises(NoSpeech, match=r"empty\.wav"):
        read_speech(tmp_path / "empty.wav")


def test_broken_recordings_are_named(tmp_path):
    write_recording(tmp_path / "nan.wav", np.full((1, 900), np.nan, np.float32), RATE, "pcm_f32le")
    write_clip(tmp_path / "mute.mp4", rolling_ball()[0])
    for name, codec in ("cut.webm", "libopus"), ("cut.wav", "pcm_s16le"):
        cut = write_recording(tmp_path / name, beep(0, 3)[None], 48_000, codec)
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    for name, cause in (
        ("nan.wav", "not numbers"),
        ("mute.mp4", "no audio"),
        ("cut.webm", "cut short"),
        ("cut.wav", "cut short"),
    ):
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_speech(tmp_path / name)


def test_bytes_after_the_declared_audio_are_not_heard(tmp_path):
    path = write_recording(tmp_path / "a.wav", beep(0, 1)[None], 48_000, "pcm_s16le")
    path.write_bytes(path.read_bytes() + b"\x7f\x01" * 20_000)
    assert_is_the_beep(read_speech(path))


def test_a_recorder_that_streams_and_so_states_no_size_is_believed(tmp_path):
    path = write_recording(tmp_path / "a.wav", beep(0, 1)[None], 48_000, "pcm_s16le")
    data = bytearray(path.read_bytes())
    for place in (4, data.index(b"data") + 4):
        data[place : place + 4] = b"\xff" * 4
    path.write_bytes(data)
    assert_is_the_beep(read_speech(path))


def test_a_long_recording_is_read_whole_or_refused():
    assert_is_the_beep(read_speech((8000, beep(0, 95, 8000))), seconds=95)
    with pytest.raises(InputError, match="limit"):
        read_speech((8000, np.zeros(8000 * (MAX_SPEECH_SECONDS + 1), np.int16)))
