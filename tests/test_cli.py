"""The commands as a user runs them, with the real models where one is needed."""

import json
import subprocess
import sys
import wave

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner
from voices import DEMO, SENTENCES, words

from earmark.cli import app
from earmark.models.runtime import Runtime

CLIP = DEMO / "clip.mp4"
# Where the three people stand on the first frame, as row and column.
WALKS_RIGHT, WALK_LEFT = (255, 268), [(190, 516), (275, 665)]


@pytest.fixture
def earmark(tmp_path):
    def run(*arguments, python=()):
        command = [sys.executable, *python, "-m", "earmark", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    return run


def mask(folder, query, frame=0):
    return np.asarray(Image.open(folder / "masks" / str(query) / f"{frame:05d}.png"))


def queries(folder):
    return json.loads((folder / "result.json").read_bytes())["queries"]


def test_the_demo_gives_the_right_three_answers_without_importing_pytorch(earmark, tmp_path):
    done = earmark("demo", "--no-cache", python=["-X", "importtime"])
    out = tmp_path / "earmark-demo"
    assert done.returncode == 0, done.stderr[-2000:]
    assert [words(query["text"]) for query in queries(out)] == list(SENTENCES.values())
    assert [query["present"] for query in queries(out)] == [True, True, False]
    assert [mask(out, 0)[at] for at in (WALKS_RIGHT, *WALK_LEFT)] == [255, 0, 0]
    assert [mask(out, 1)[at] for at in (WALKS_RIGHT, *WALK_LEFT)] == [0, 255, 255]
    assert not any(mask(out, 2, frame).any() for frame in range(30))
    assert "not in this video" in done.stdout and "overlay.mp4" in done.stdout
    assert (" torch\n" in done.stderr) == (Runtime().backend != "openvino")


def test_queries_are_numbered_in_the_order_given_and_near_misses_are_rejected(earmark, tmp_path):
    asked = ["--text", "the white van", "--audio", DEMO / "absent.ogg", "--text", "the yellow van"]
    done = earmark("segment", CLIP, *asked, "--end", 0.5, "--out", "out", "--no-cache")
    assert done.returncode == 0, done.stderr
    found = [(words(query["text"]), query["present"]) for query in queries(tmp_path / "out")]
    assert found == [
        ("the white van", True),
        (SENTENCES["absent"], False),
        ("the yellow van", False),
    ]
    assert mask(tmp_path / "out", 0)[75, 690] == 255


def test_track_writes_only_what_is_asked(earmark, tmp_path):
    marks = ["--point", "665,275", "--box", "250,218,290,312"]
    done = earmark("track", CLIP, *marks, "--end", 0.4, "--out", "out")
    assert done.returncode == 0, done.stderr
    out = tmp_path / "out"
    assert mask(out, 0)[WALK_LEFT[1]] == mask(out, 1)[WALKS_RIGHT] == 255
    assert len(list(out.glob("masks/*/*.png"))) == 8 and not (out / "preview").exists()


def test_explain_tells_a_place_from_a_direction(earmark):
    def kinds(text):
        return [
            c["kind"] for c in json.loads(earmark("explain", text, "--json").stdout)["constraints"]
        ]

    assert kinds("the dog on the left") == ["position"]
    assert "direction" in kinds("the dog moving left")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["segment", "missing.mp4", "--text", "a dog"], "missing.mp4"),
        (["segment", "silence.wav", "--text", "a dog"], "no video"),
        (["segment", CLIP, "--text", " "], "empty"),
        (["segment", CLIP, "--audio", "silence.wav"], "no speech"),
        (["segment", CLIP], "--text"),
        (["segment", CLIP, "--text", "a dog", "--export", "hologram"], "hologram"),
        (["segment", CLIP, "--text", "a dog", "--quality", "perfect"], "quality"),
        (["track", CLIP, "--box", "1,2,3"], "X0,Y0,X1,Y1"),
        (["track", CLIP, "--point", "5,5", "--frame", 30], "no frame 30"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(earmark, tmp_path, arguments, message):
    with wave.open(str(tmp_path / "silence.wav"), "wb") as silence:
        silence.setparams((1, 2, 16000, 0, "NONE", ""))
        silence.writeframes(bytes(32000))
    done = earmark(*arguments, "--out", "out")
    assert done.returncode == 2
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy(earmark):
    done = earmark("segment", "--help", python=["-X", "importtime"])
    assert "--audio" in done.stdout and "numpy" not in done.stderr


@pytest.mark.parametrize(
    "command", ["demo", "segment", "track", "export", "studio", "models", "run"]
)
def test_every_command_that_runs_a_model_takes_a_device(command):
    assert "--device" in CliRunner().invoke(app, [command, "--help"]).output
