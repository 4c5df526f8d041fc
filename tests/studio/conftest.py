import os
import wave
from importlib.util import find_spec

import numpy as np
import pytest
from browsing import CHROMIUM, chromium
from squares import write_clip
from voices import spoken


def need(present, what):
    """Skip without it, except in CI, which must not pass by skipping."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def gradio_is_installed():
    need(find_spec("gradio"), "the studio extra")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its microphone says "the person walking to the right"."""
    need(find_spec("playwright"), "Playwright")
    need(CHROMIUM, "a browser: install chromium, or name one in EARMARK_CHROMIUM")
    microphone = tmp_path_factory.mktemp("microphone") / "speech.wav"
    with wave.open(str(microphone), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.pad(spoken("direction"), 16_000) * 20_000).astype("<i2").tobytes())
    with chromium(microphone) as browser:
        yield browser


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "squares.mp4")
