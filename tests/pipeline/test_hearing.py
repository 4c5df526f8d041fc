from types import SimpleNamespace

import numpy as np
import pytest
from voices import SENTENCES, robot_says, spoken, whisper, words

from earmark.errors import NoSpeech
from earmark.models.whisper import Whisper
from earmark.pipeline.hearing import hear

SAMPLES = np.zeros(16_000, np.float32)


class Scripted(Whisper):
    """Hears `text`. Words have the given log-probabilities, else 0 if heard and -20 if not."""

    def __init__(self, text, **chances):
        self.readings = (text,)
        self.chances = dict.fromkeys(words(text).split(), 0.0) | chances

    def listen(self, samples):
        return self

    def weigh(self, sentences):
        # A rival that drops a word does not account for its sound, unless it is a doubtful one.
        sure = {word for word in words(self.readings[0]).split() if self.chances[word] == 0}
        scores = []
        for sentence in sentences:
            said = [words(word) for word in sentence]
            scores.append([self.chances.get(word, -20.0) for word in said])
            if sentence[-1].endswith(".") and not sure <= set(said):
                scores[-1][-1] -= 20
        return scores


def never():
    pytest.fail("the video was looked at")


@pytest.mark.parametrize(
    ("heard", "chances", "expected"),
    [
        ("The dock going left.", {"dock": -0.3, "duck": -4}, "The duck going left."),
        ("The two docks.", {"docks": -0.3, "ducks": -4}, "The two ducks."),
        ("The dark in the middle.", {"dark": -0.6, "duck": -2}, "The duck in the middle."),
        ("They are moving left.", {"they": -0.2, "are": -0.3, "bear": -2}, "Bear moving left."),
        ("Dock staying.", {"dock": -1, "ducks": -2, "duck": -3}, "Duck staying."),
    ],
)
def test_a_misheard_subject_becomes_the_visible_thing(heard, chances, expected):
    readings = hear(Scripted(heard, **chances), SAMPLES, lambda: ["bear", "duck", "traffic light"])
    assert readings == (expected, heard)


@pytest.mark.parametrize(
    ("heard", "chances", "visible"),
    [
        ("The cat going left.", {"cat": -0.3, "car": -4}, ["car"]),
        ("The van going left.", {"van": -0.8, "man": -0.8}, ["man"]),
        ("The dog swimming.", {"dog": -1, "duck": -1.4}, ["duck"]),
        ("The dock going left.", {"dock": -0.3, "duck": -9}, ["duck"]),
        ("The dock going left.", {"dock": -0.9, "duck": -1}, ["dock", "duck"]),
        ("The dock going left.", {"dock": -0.9, "duck": -1}, []),
        ("The man by the dock.", {"dock": -0.9, "duck": -1}, ["duck"]),
        ("- dock going left.", {"": 0, "dock": -0.9}, ["duck"]),
    ],
)
def test_what_was_heard_stands(heard, chances, visible):
    assert hear(Scripted(heard, **chances), SAMPLES, lambda: visible) == (heard,)


def test_the_video_is_not_looked_at_when_the_subject_is_clear():
    assert words(hear(whisper(), spoken("direction"), never)[0]) == SENTENCES["direction"]


def test_a_real_absent_dog_does_not_become_a_visible_duck():
    heard = hear(whisper(), spoken("absent"), lambda: ["duck", "dock", "doll", "log", "person"])
    assert words(heard[0]) == SENTENCES["absent"]


@pytest.mark.parametrize(("said", "meant"), [("dark", "duck"), ("cat", "cat")])
def test_a_real_dark_is_the_visible_duck_but_a_cat_is_not_the_car(tmp_path, said, meant):
    speech = robot_says(f"the {said} going left", "en-us", tmp_path)
    assert "duck" not in words(hear(whisper(), speech)[0])
    heard = hear(whisper(), speech, lambda: ["duck", "car", "person"])
    assert words(heard[0]) == f"the {meant} going left"


def test_any_transcriber_will_do():
    plain = SimpleNamespace(transcribe=lambda samples: " the dock going left ")
    assert hear(plain, SAMPLES, never) == ("the dock going left",)


@pytest.mark.parametrize("text", ["", " ", "..."])
def test_no_words_is_no_speech(text):
    with pytest.raises(NoSpeech):
        hear(SimpleNamespace(transcribe=lambda samples: text), SAMPLES, never)


def test_noise_is_no_speech():
    hiss = np.random.default_rng(1).normal(0, 0.1, 32_000).astype(np.float32)
    with pytest.raises(NoSpeech):
        hear(whisper(), hiss, never)
