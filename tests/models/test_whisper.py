import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from voices import SENTENCES, robot_says, spoken, whisper, words

from earmark.models import sound
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.whisper import Whisper

TIME = np.arange(3 * sound.RATE) / sound.RATE
HISS = np.random.default_rng(0).normal(size=TIME.size)
NOT_SPEECH = {
    "silence": 0 * TIME,
    "hiss": 0.1 * HISS,
    "faint hiss": 0.003 * HISS,
    "bursts": 0.1 * HISS * (TIME * 4 % 1 < 0.4),
    "tone": 0.3 * np.sin(2 * np.pi * 440 * TIME),
    "sweep": 0.3 * np.sin(2 * np.pi * (200 * TIME + 300 * TIME**2)),
    "hum": 0.1 * np.sign(np.sin(2 * np.pi * 50 * TIME)),
}


@pytest.mark.parametrize("name", SENTENCES)
def test_the_demo_queries_are_heard_word_for_word(name):
    assert words(whisper().transcribe(spoken(name))) == SENTENCES[name]


def test_a_quiet_voice_in_noise_is_heard():
    speech = 0.03 * spoken("absent")
    noisy = speech + HISS[: speech.size] * speech.std() / 3
    assert words(whisper().transcribe(noisy.astype(np.float32))) == SENTENCES["absent"]


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_no_words_are_invented(name):
    assert whisper().transcribe(NOT_SPEECH[name].astype(np.float32)) == ""


def test_a_long_recording_is_transcribed_whole():
    pause = np.zeros(20 * sound.RATE, np.float32)
    recording = np.concatenate([part for name in SENTENCES for part in (pause, spoken(name))])
    assert words(whisper().transcribe(recording)) == " ".join(SENTENCES.values())


def test_another_language_is_translated(tmp_path):
    speech = robot_says("El perro negro que corre hacia la izquierda", "es", tmp_path)
    heard = words(whisper().transcribe(speech))
    assert {"black", "left"} <= set(heard.split())


def test_the_spectrogram_matches_the_reference():
    from transformers import WhisperFeatureExtractor

    speech = np.pad(spoken("plural"), (0, 400))
    reference = WhisperFeatureExtractor()(speech, sampling_rate=sound.RATE).input_features[0]
    np.testing.assert_allclose(sound.log_mel(speech, 80, 400), reference[:, :400], atol=1e-3)


def test_pytorch_runs_the_same_graphs():
    eager = Whisper(Checkpoint("openai/whisper-tiny"), Runtime("cpu"))
    assert words(eager.transcribe(spoken("direction"))) == SENTENCES["direction"]


def test_a_sentence_weighs_the_same_beside_any_rivals():
    said = ["The", "dog", "running"]
    alone = whisper().listen(spoken("absent")).weigh([said])[0]
    rival, beside = whisper().listen(spoken("absent")).weigh([["The", "flamingo", "running"], said])
    assert beside == pytest.approx(alone, abs=0.1)
    assert rival[1] < beside[1] - 5


@given(st.integers(1, 5 * sound.RATE), st.integers(0, 99))
def test_pieces_lose_nothing_and_fit(length, seed):
    samples = np.random.default_rng(seed).random(length, np.float32)
    pieces = list(sound.pieces(samples, 1))
    assert all(0 < len(piece) <= sound.RATE for piece in pieces)
    assert np.array_equal(np.concatenate(pieces), samples)


def test_pieces_are_cut_in_a_pause():
    samples = np.ones(4 * sound.RATE, np.float32)
    samples[40_000:44_000] = 0
    assert 40_000 < len(next(sound.pieces(samples, 3))) < 44_000
