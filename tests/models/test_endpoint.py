import base64
import io
import json
import logging
import pickle
import threading

import numpy as np
import PIL.Image
import pytest
from fake_server import completion, serving

from earmark.config import Model
from earmark.errors import ModelFailure, SetupError
from earmark.media.video import open_video
from earmark.models.large import endpoint
from earmark.models.large.chat import Film, Sound
from earmark.models.large.endpoint import Endpoint

KEY = "sk-not-a-real-key"
SPEECH = np.zeros(1600, np.float32)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0)
    monkeypatch.setenv("TEST_KEY", KEY)


def at(url, **options):
    return Endpoint(Model(name="served", url=url, **options))


def test_text_pictures_and_sound_arrive_in_order():
    red = np.full((20, 30, 3), (255, 0, 0), np.uint8)
    with serving(lambda _: completion("Yes")) as (url, requests):
        assert at(url).ask(["Look:", red, Sound(SPEECH)], 4, weigh=True).text == "Yes"
    sent = json.loads(requests[0].body)
    text, picture, sound = sent["messages"][0]["content"]
    jpeg = base64.b64decode(picture["image_url"]["url"].partition(",")[2])
    assert requests[0].path == "/v1/chat/completions"
    assert (sent["model"], sent["max_tokens"], sent["logprobs"]) == ("served", 4, True)
    assert text["text"] == "Look:"
    assert np.allclose(PIL.Image.open(io.BytesIO(jpeg)), red, atol=4)
    assert base64.b64decode(sound["input_audio"]["data"]).startswith(b"RIFF")
    assert "Authorization" not in requests[0].headers


def test_a_server_can_transcribe():
    with serving(lambda _: (200, {"text": " The dog. "})) as (url, requests):
        assert at(url).transcribe(SPEECH) == "The dog."
    assert requests[0].path == "/v1/audio/transcriptions"
    assert b"RIFF" in requests[0].body


def test_a_busy_server_is_tried_again():
    answers = iter([(503, {}), (429, {}), completion("Yes")])
    with serving(lambda _: next(answers)) as (url, _):
        assert at(url).ask(["?"], 1).text == "Yes"


@pytest.mark.parametrize(("status", "tries"), [(500, 4), (400, 1)])
def test_retries_are_bounded_and_only_where_they_can_help(status, tries):
    with serving(lambda _: (status, {})) as (url, requests), pytest.raises(ModelFailure):
        at(url, retries=3).ask(["?"], 1)
    assert len(requests) == tries


def test_a_silent_server_times_out():
    done = threading.Event()
    with serving(lambda _: done.wait() and completion("")) as (url, _):
        with pytest.raises(ModelFailure, match="Timeout"):
            at(url, timeout=0.05, retries=0).ask(["?"], 1)
        done.set()


@pytest.mark.parametrize("body", [b"<html>", {"choices": []}, [], {"choices": [{"message": 1}]}])
def test_a_reply_that_is_not_a_completion_is_a_failure(body):
    with serving(lambda _: (200, body)) as (url, _):
        for call in (lambda: at(url).ask(["?"], 1), lambda: at(url).transcribe(SPEECH)):
            with pytest.raises(ModelFailure):
                call()


@pytest.mark.parametrize(("status", "message"), [(401, "refused the key"), (404, "not serve")])
def test_a_wrong_key_or_name_stops_the_run(status, message):
    with serving(lambda _: (status, {})) as (url, _), pytest.raises(SetupError, match=message):
        at(url, key_env="TEST_KEY").ask(["?"], 1)


def test_the_key_is_sent_but_never_kept_logged_or_quoted(caplog):
    caplog.set_level(logging.DEBUG)
    with serving(lambda request: (400, dict(request.headers))) as (url, requests):
        model = at(url, key_env="TEST_KEY")
        with pytest.raises(ModelFailure, match=r"\*\*\*") as failure:
            model.ask(["?"], 1)
    assert requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in f"{failure.value} {caplog.text} {pickle.dumps(model)}"


def test_check_names_a_missing_key_and_a_stopped_server():
    with serving(lambda _: (200, {})) as (url, _):
        at(url).check()
        with pytest.raises(SetupError, match="set UNSET_KEY"):
            at(url, key_env="UNSET_KEY").check()
    with pytest.raises(SetupError, match="no server answers"):
        at(url).check()


def test_a_local_server_is_not_reached_through_a_proxy(monkeypatch):
    with serving(lambda _: (502, {})) as (proxy, proxied), serving(lambda _: (200, {})) as (url, _):
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        at(url).check()
    assert not proxied


@pytest.mark.parametrize(("language", "words"), [("English", "The dog."), ("None", "")])
def test_a_served_qwen_asr_loses_its_preamble(language, words):
    with serving(lambda _: (200, {"text": f"language {language}<asr_text>{words}"})) as (url, _):
        assert at(url).transcribe(SPEECH) == words


def test_a_film_arrives_as_video_with_its_rate(tmp_path):
    with serving(lambda _: completion("Yes")) as (url, requests):
        at(url).ask([Film([np.zeros((21, 31, 3), np.uint8)] * 5, 1.5)], 4)
    (part,) = json.loads(requests[0].body)["messages"][0]["content"]
    (tmp_path / "a.mp4").write_bytes(base64.b64decode(part["video_url"]["url"].partition(",")[2]))
    info = open_video(tmp_path / "a.mp4").info()
    assert (len(info.names), info.fps) == (5, 1.5)
