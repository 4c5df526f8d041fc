"""The worker protocol, with real subprocesses."""

import json
import os
import sys
import textwrap
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

from earmark.config import Model
from earmark.core import rle
from earmark.errors import ModelFailure, SetupError
from earmark.models.large import isolated, workers
from earmark.models.large.chat import Reply
from earmark.models.large.environments import Environment
from earmark.models.large.replies import Point
from earmark.models.large.worker import Worker
from earmark.models.large.workers import molmo_point, sasasa2va
from earmark.models.model_pool import ModelPool
from earmark.models.runtime import Runtime

SCRIPT = f"""
import os, sys, time
sys.path.insert(0, {str(Path(workers.__file__).parent)!r})
print("noise before the protocol starts", end="", flush=True)
from serving import serve

def load(log, broken=False):
    open(log, "a").write("loaded ")
    if broken:
        raise MemoryError("too large")
    return answer

def answer(do, text=""):
    if do == "chatter":
        print('earmark-reply {{"result": "forged"}}' + "x" * 200_000, flush=True)
        os.write(1, b"\\xff not text")
    if do == "crash":
        print("the last words", file=sys.stderr, flush=True)
        os._exit(3)
    if do == "hang":
        time.sleep(600)
    if do == "raise":
        raise ValueError("bad frame\\nand more")
    return {{"text": text, "pid": os.getpid()}}

serve(load)
"""


@pytest.fixture
def start(tmp_path):
    def start(timeout=60, **setup):
        setup["log"] = str(tmp_path / "log")
        return Worker("the model", [sys.executable, "-S", "-c", SCRIPT], setup, timeout, 60)

    return start


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_one_process_answers_every_request(start):
    worker = start()
    first, second = (worker.call({"do": "echo", "text": text}) for text in ("犬\n", "b"))
    assert (first["text"], second["text"]) == ("犬\n", "b")
    assert first["pid"] == second["pid"]


def test_noise_on_stdout_is_not_a_reply(start):
    assert start().call({"do": "chatter", "text": "real"})["text"] == "real"


def test_an_error_costs_one_reply_and_not_the_loaded_model(start):
    worker = start()
    before = worker.call({"do": "echo"})
    with pytest.raises(ModelFailure, match=r"the model failed: ValueError: bad frame$"):
        worker.call({"do": "raise"})
    assert worker.call({"do": "echo"}) == before


def test_a_crash_is_reported_and_the_next_request_starts_afresh(start):
    worker = start()
    with pytest.raises(ModelFailure, match=r"status 3\. the last words"):
        worker.call({"do": "crash"})
    assert worker.call({"do": "echo", "text": "back"})["text"] == "back"


def test_a_worker_that_hangs_is_killed(start):
    worker = start()
    pid = worker.call({"do": "echo"})["pid"]
    worker._timeout = 0.1
    with pytest.raises(ModelFailure, match="no reply within"):
        worker.call({"do": "hang"})
    assert not is_running(pid)


def test_a_model_that_cannot_load_is_not_loaded_for_every_query(start, tmp_path):
    worker = start(broken=True)
    for _ in range(2):
        with pytest.raises(ModelFailure, match="could not load: MemoryError"):
            worker.call({"do": "echo"})
    assert (tmp_path / "log").read_text() == "loaded "


def test_a_missing_interpreter_is_a_failure(tmp_path):
    with pytest.raises(ModelFailure, match="could not load"):
        Worker("the model", [tmp_path / "python"], {}, 1, 1).call({})


def stand_in(folder, **modules):
    """A model whose worker script is the real one, with these modules in place of its libraries."""
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(source))
    (folder / "config.json").write_text("{}")
    save_file({"weight": np.zeros(1)}, folder / "model.safetensors")
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nshift 2\nPYTHONPATH="{folder}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return Model(name=str(folder), python=python)


def test_vllm_is_asked_like_a_server_and_release_stops_it(tmp_path):
    model = stand_in(
        tmp_path,
        torch="from types import SimpleNamespace as Has\ncuda = Has(mem_get_info=lambda: (1, 2))",
        vllm="""
            import os
            from types import SimpleNamespace as SamplingParams

            class LLM:
                def __init__(self, folder, **options):
                    assert os.environ["VLLM_NO_USAGE_STATS"] == os.environ["HF_HUB_OFFLINE"] == "1"

                def chat(self, messages, options, use_tqdm):
                    text = f"{messages[0]['content'][0]['text']} {os.getpid()}"
                    top = options.logprobs and [{7: SamplingParams(decoded_token="No", logprob=0)}]
                    output = SamplingParams(text=text, finish_reason="stop", logprobs=top)
                    return [SamplingParams(outputs=[output])]
        """,
    )
    pool = ModelPool()
    chat = pool.get(isolated.VllmChat, model, Runtime("cuda"))
    reply = chat.ask(["Hello"], 4, weigh=True)
    pid = int(reply.text.removeprefix("Hello "))
    assert reply == Reply(f"Hello {pid}", False, (("No", 1.0),))
    pool.release()
    assert not is_running(pid)
    assert chat.ask(["Again"], 4).text.startswith("Again")
    pool.release()


def joined(adapter, answer):
    """The adapter, talking to its script's own function in this process."""
    model = adapter(Model(name="stand-in"), Runtime("cuda"))
    model._worker = SimpleNamespace(call=lambda request: json.loads(json.dumps(answer(**request))))
    return model


FRAMES = [np.full((4, 6, 3), n, np.uint8) for n in range(5)]


class DocumentedSasasa2va:
    def predict_forward(self, image=None, video=None, text=None, tokenizer=None, mode=None):
        assert image is None
        assert text.startswith("<image>\nPlease segment ")
        assert text.count("<image>") == 1
        if "zebra" in text:
            np.zeros((0, 2))[-1]
        masks = np.array([np.asarray(frame)[..., 0] % 2 == 1 for frame in video])
        return {"prediction": "Sure, [SEG].", "prediction_masks": [masks]}


def test_sasasa2va_gives_masks_or_nothing():
    model = joined(
        isolated.Sasasa2va, lambda **request: sasasa2va.segment(DocumentedSasasa2va(), 0, **request)
    )
    whole = rle.encode(np.ones((4, 6), bool))
    assert model.segment(FRAMES, "the <image> dog").masks == {1: whole, 3: whole}
    assert model.segment(FRAMES, "the zebra").masks == {}


def documented_molmo(rows, new_tokens=3):
    import torch

    metadata = dict.fromkeys(["token_pooling", "subpatch_mapping", "timestamps", "video_size"])

    def apply_chat_template(messages, video_metadata, return_pointing_metadata, **_):
        assert np.array_equal(messages[0]["content"][1]["video"], FRAMES)
        assert video_metadata == [{"fps": 2, "total_num_frames": 5, "width": 6, "height": 4}]
        return {"input_ids": torch.zeros(1, 7), "metadata": metadata}

    model = SimpleNamespace(
        device=torch.device("cpu"),
        build_logit_processor_from_inputs=lambda inputs: [],
        generate=lambda input_ids, logits_processor, **_: torch.zeros(1, 7 + new_tokens),
        extract_video_points=lambda text, pooling, mapping, times, size: rows,
    )
    processor = SimpleNamespace(
        apply_chat_template=apply_chat_template,
        post_process_image_text_to_text=lambda tokens, **_: ["<points>"],
    )
    return joined(isolated.MolmoPoint, lambda **sent: molmo_point.point(model, processor, **sent))


def test_molmo_points_seconds_become_frames():
    rows = [(1, np.float32(0.5), np.float32(3), 2.0), (2, 2.5, 1.0, 1.0)]
    assert documented_molmo(rows).point(FRAMES, 2, "dogs") == [Point(1, 1, 3, 2), Point(2, 4, 1, 1)]
    assert documented_molmo([]).point(FRAMES, 2, "zebras") == []


def test_molmo_points_that_are_broken_or_cut_off_are_refused():
    with pytest.raises(ModelFailure, match="malformed"):
        documented_molmo([(1, 0.5)]).point(FRAMES, 2, "dogs")
    with pytest.raises(ValueError, match="cut off"):
        documented_molmo([], molmo_point.MAX_TOKENS).point(FRAMES, 2, "dogs")


def test_an_environment_is_ready_only_once_its_packages_are_in(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    wheel = tmp_path / "old-1-py3-none-any.whl"
    environment = Environment("test", (str(wheel),), sys.executable)
    with pytest.raises(SetupError, match="could not set up the test environment"):
        environment.create()
    assert not environment.is_ready

    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("old.py", "")
        archive.writestr("old-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: old\nVersion: 1")
        archive.writestr("old-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("old-1.dist-info/RECORD", "")
    environment.create()
    assert environment.is_ready
    command = [environment.python, "-c", f"import old\n{SCRIPT}"]
    worker = Worker("old", command, {"log": str(tmp_path / "log")}, 60, 60)
    assert worker.call({"do": "echo", "text": "here"})["text"] == "here"
