"""The vision-language path with real weights, in this process and behind a real server."""

import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from earmark.api import Earmark
from earmark.config import Model
from earmark.core import rle
from earmark.core.track import Instance
from earmark.errors import SetupError
from earmark.models.hub import Checkpoint
from earmark.models.large.endpoint import Endpoint
from earmark.pipeline.roles import Proposal

BALL = np.hypot(*(np.mgrid[:128, :128] - 64)) < 40
PICTURE = np.where(BALL[..., None], (20, 60, 230), 255).astype(np.uint8)


@pytest.fixture(scope="module")
def smolvlm(tmp_path_factory):
    """SmolVLM, set to look at each picture once and at half its usual side."""
    folder = tmp_path_factory.mktemp("smolvlm")
    side = {"longest_edge": 256}
    changes = {
        "preprocessor_config.json": {
            "do_image_splitting": False,
            "size": side,
            "max_image_size": side,
        },
        "processor_config.json": {"image_seq_len": 16},
    }
    for file in Checkpoint("HuggingFaceTB/SmolVLM-256M-Instruct").folder.iterdir():
        if file.name in changes:
            changed = json.loads(file.read_bytes()) | changes[file.name]
            (folder / file.name).write_text(json.dumps(changed))
        else:
            (folder / file.name).symlink_to(file.resolve())
    return str(folder)


@pytest.fixture(scope="module")
def server(smolvlm):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", smolvlm]
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    model = Model(name=smolvlm, url=f"http://127.0.0.1:{port}/v1")
    with subprocess.Popen([*command, *options]) as process:
        try:
            for _ in range(600):
                assert process.poll() is None
                try:
                    Endpoint(model).check()
                    break
                except SetupError:
                    time.sleep(0.5)
            yield model
        finally:
            process.terminate()


class Ball:
    """SmolVLM was not trained to draw boxes, so this gives the scorers a track to judge."""

    def propose(self, scene, query):
        return Proposal((Instance({0: rle.encode(BALL)}),))


def answers(model, *texts):
    models = {"grounder": model, "judge": model, "pointer": False, "detector": False}
    models |= {"transcriber": "openai/whisper-tiny", "tracker": "facebook/sam2.1-hiera-tiny"}
    options = {"device": "cpu", "peers": "video", "quality": "fast", "cache": False}
    engine = Earmark("gpu", models=models, generators={"structured": Ball()}, **options)
    return engine.segment([PICTURE], texts).answers


def test_in_process_it_tells_what_is_there_from_what_is_not(smolvlm):
    there, absent = answers(smolvlm, "a blue circle", "a brown horse")
    assert there.present
    assert "the model's reply was" in there.reasons.candidates[0].failure
    assert 1 > there.reasons.scores["direct"] > absent.reasons.scores["direct"] > 0


def test_transformers_serve_gives_words_but_no_logprobs(server):
    red, blue = (
        Endpoint(server).ask([PICTURE, f"Is the circle {colour}? Answer yes or no."], 4, weigh=True)
        for colour in ("red", "blue")
    )
    assert (red.text[:2], blue.text[:3], blue.first_tokens) == ("No", "Yes", ())


def test_behind_a_server_it_is_scored_by_its_words(server):
    (answer,) = answers({"name": server.name, "url": server.url}, "a blue circle")
    assert answer.present
    assert {answer.reasons.scores["visual"], answer.reasons.scores["direct"]} <= {0, 0.5, 1}
