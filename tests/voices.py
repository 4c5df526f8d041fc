"""The demo's spoken queries, and the default transcriber, loaded once for all tests."""

import re
import shutil
import subprocess
from functools import cache
from importlib.resources import files

import pytest

from earmark.config import PRESETS
from earmark.media.audio import read_speech
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Runtime
from earmark.models.whisper import Whisper

DEMO = files("earmark") / "data" / "demo"
SENTENCES = {
    "direction": "the person walking to the right",
    "plural": "the people walking to the left",
    "absent": "the dog running across the grass",
}


@cache
def whisper():
    return Whisper(Checkpoint(PRESETS["cpu"]["models"]["transcriber"]["name"]), Runtime())


def spoken(name):
    return read_speech(DEMO / f"{name}.ogg")


def robot_says(sentence, voice, folder):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    path = folder / "robot.wav"
    subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", path, sentence], check=True)
    return read_speech(path)


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))
