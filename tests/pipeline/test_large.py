"""The gpu and paper pipelines through the public API, with stand-ins that see by colour."""

import base64
import io
import json
import math
import re

import numpy as np
import PIL.Image
import pytest
from fake_server import completion, serving
from painted import NoMatcher
from stage_play import texture
from voices import DEMO

from earmark import language
from earmark.api import Earmark, Speech
from earmark.cache.store import FolderStore, NoStore
from earmark.config import load_settings
from earmark.core import rle
from earmark.core.track import Instance
from earmark.errors import ModelFailure
from earmark.media.video import open_video
from earmark.models.large.chat import Film, Reply
from earmark.models.large.grounding import ZeroShotDetector
from earmark.models.large.isolated import MolmoPoint, Sasasa2va, VllmChat
from earmark.models.large.qwen_asr import QwenAsr
from earmark.models.large.replies import Point
from earmark.models.large.stock_sam import Sam3Tracker
from earmark.models.large.vlm import LocalChat
from earmark.models.runtime import Runtime
from earmark.models.sam import SamTracker
from earmark.objects.scene import Scene
from earmark.pipeline import presets
from earmark.pipeline.large.generators import FrameLevel, PointGuided
from earmark.pipeline.large.scorers import DECOYS
from earmark.protocols import Detection

SIZE, LENGTH = (120, 200), 10
COLOURS = {"yellow": (240, 240, 0), "cyan": (0, 240, 240)}
BACKDROP = texture(0)[: SIZE[0], : SIZE[1]] // 3


def frame_at(number):
    """The yellow box moves right and the cyan one left."""
    image = BACKDROP.copy()
    image[25:50, 20 + 12 * number :][:, :30] = COLOURS["yellow"]
    image[80:105, 150 - 12 * number :][:, :30] = COLOURS["cyan"]
    return image


FRAMES = [frame_at(number) for number in range(LENGTH)]


def mask_of(colour, image):
    return (np.abs(image.astype(int) - COLOURS[colour]) < 70).all(-1)


def box_of(colour, image):
    return rle.box(rle.encode(mask_of(colour, image)), image.shape[:2])


def instance_of(colour, frames=FRAMES):
    return Instance({n: rle.encode(mask_of(colour, image)) for n, image in enumerate(frames)})


def track_by_colour(self, frames, prompt, tick):
    if prompt.box:
        x, y = np.reshape(prompt.box, (2, 2)).mean(0)
    else:
        x, y = prompt.clicks[0].x, prompt.clicks[0].y
    under = [c for c in COLOURS if mask_of(c, frames[prompt.frame])[int(y), int(x)]]
    return instance_of(under[0], frames) if under else Instance({})


def look(pictures, question):
    """What a model that knows only colours would reply."""
    said = re.search(r'"(.*?)"', question)
    named = [c for c in COLOURS if said and (c in said[1] or said[1] in ("box", "the boxes"))]
    boxes = [(np.array(box_of(c, pictures[0])) / (SIZE[::-1] * 2) * 1000).tolist() for c in named]
    if "Locate" in question:
        return json.dumps([{"bbox_2d": box} for box in boxes])
    if "Point to" in question:
        middles = [np.reshape(box, (2, 2)).mean(0).tolist() for box in boxes]
        return json.dumps([{"frame": 1, "point_2d": middle} for middle in middles])
    if "numbered" in question:
        # The first object's outline is red. Yellow is the upper box.
        rows, _ = np.nonzero((np.abs(pictures[0].astype(int) - (255, 0, 0)) < 90).all(-1))
        first = "yellow" if rows.mean() < SIZE[0] / 2 else "cyan"
        return json.dumps([1 if colour == first else 2 for colour in named])
    opposite = "differ" in question or "absent" in question
    return "Yes" if bool(named) != opposite else "No"


def as_server(change=lambda question, text: completion(text)):
    def answer(request):
        if not request.body:
            return 200, {}
        content = json.loads(request.body)["messages"][0]["content"]
        urls = [part["image_url"]["url"] for part in content if "image_url" in part]
        files = [io.BytesIO(base64.b64decode(url.partition(",")[2])) for url in urls]
        question = "".join(part.get("text", "") for part in content)
        return change(question, look([np.array(PIL.Image.open(f)) for f in files], question))

    return serving(answer)


@pytest.fixture(autouse=True)
def trackers_and_detector(monkeypatch):
    def detect(self, image, phrase):
        return [Detection(box_of(colour, image), 0.9, phrase) for colour in COLOURS]

    monkeypatch.delattr(SamTracker, "group")  # so that it is asked for one object at a time
    monkeypatch.setattr(SamTracker, "track", track_by_colour, raising=False)
    monkeypatch.setattr(Sam3Tracker, "track", track_by_colour)
    monkeypatch.setattr(ZeroShotDetector, "detect", detect)


def ask_gpu_preset(url, text):
    models = {role: {"url": url} for role in ("pointer", "grounder", "judge")}
    settings = load_settings("gpu", models=models)
    engine = Earmark(settings=settings, parts=presets.assemble(settings), cache=False)
    return engine.segment(FRAMES, text, fps=5).answers[0]


def colours_in(track):
    return {c for c in COLOURS if instance_of(c).masks in [i.masks for i in track.instances]}


@pytest.mark.parametrize(
    ("text", "colours"), [("the cyan box moving left", {"cyan"}), ("the boxes", {*COLOURS})]
)
def test_all_four_candidates_find_the_target(text, colours):
    with as_server() as (url, _):
        answer = ask_gpu_preset(url, text)
    found = {each.name: colours_in(each.track) for each in answer.reasons.candidates}
    assert found == dict.fromkeys(["point", "frame", "structured", "measured"], colours)
    assert answer.present
    assert colours_in(answer.track) == colours
    assert "earmark calibrate" in answer.reasons.notes[0]


def test_two_sure_scores_reject_a_match():
    with as_server() as (url, _):
        answer = ask_gpu_preset(url, "the zebra")
    assert not answer.match.is_empty
    assert not answer.present
    assert (answer.reasons.scores["visual"], answer.reasons.scores["direct"]) == (0, 0)


def test_a_server_that_says_no_to_everything_is_not_sure_so_the_match_is_kept():
    def no(question, text):
        return completion("No" if "yes or no" in question else text)

    with as_server(no) as (url, _):
        answer = ask_gpu_preset(url, "the cyan box")
    assert answer.present
    assert answer.reasons.scores["visual"] == 0.5


def test_logprobs_give_the_score_in_one_question():
    def weighed(question, text):
        status, body = completion(text)
        top = [{"token": t, "logprob": math.log(p)} for t, p in (("No", 0.6), ("Yes", 0.2))]
        body["choices"][0]["logprobs"] = {"content": [{"top_logprobs": top}]}
        return status, body

    with as_server(weighed) as (url, requests):
        answer = ask_gpu_preset(url, "the cyan box")
    assert answer.reasons.scores["visual"] == pytest.approx(0.25)
    assert answer.present
    assert sum(b"yes or no" in request.body for request in requests) == 2 * (1 + len(DECOYS))


def test_a_bad_reply_costs_one_vote_and_the_result_says_so():
    def spoil(question, text):
        if "Point to" in question:
            return completion(text[:-3], "length")
        return completion("I see a box." if "Locate" in question else text)

    with as_server(spoil) as (url, _):
        answer = ask_gpu_preset(url, "the cyan box moving left")
    pointed, framed, structured, _ = answer.reasons.candidates
    assert (pointed.agreement, framed.agreement) == (None, None)
    assert "cut off" in pointed.failure
    assert "not JSON" in framed.failure
    assert answer.reasons.chosen == structured.name
    assert colours_in(answer.track) == {"cyan"}


def scene():
    tracker = Sam3Tracker(presets.checkpoint_of(load_settings().models["tracker"]), Runtime())
    video = open_video(FRAMES, 5)
    return Scene(video, SIZE, None, NoStore(), lambda _: None, tracker, NoMatcher())


def point_on(colour, frame):
    return Point(0, frame, *np.reshape(box_of(colour, FRAMES[frame]), (2, 2)).mean(0))


def test_a_point_that_lands_on_the_wrong_object_is_outvoted_by_the_rest():
    class Pointer:
        def point(self, frames, fps, text):
            return [point_on("yellow" if frame == 2 else "cyan", frame) for frame in range(5)]

    (found,) = PointGuided(Pointer()).propose(scene(), language.parse("the box")).instances
    assert found.masks == instance_of("cyan").masks


def test_frame_level_keeps_what_most_frames_agree_on():
    colours = iter(["yellow", *["cyan"] * LENGTH])

    class Wavering:
        def ask(self, parts, max_tokens):
            return Reply(look(parts[:1], f'Locate "{next(colours)}"'))

    (found,) = FrameLevel(Wavering()).propose(scene(), language.parse("the box")).instances
    assert found.masks == instance_of("cyan").masks


@pytest.fixture
def paper(monkeypatch, tmp_path):
    """The paper preset, noting each model that loads and what was still loaded beside it."""
    loads, heard, models = [], [], {}

    def loading(method):
        def run(self, *arguments, **options):
            name = (self.model if hasattr(self, "model") else self.checkpoint).name.split("/")[1]
            models[name] = self
            if not hasattr(self, "loaded"):
                loads.append((name, [n for n, model in models.items() if hasattr(model, "loaded")]))
                self.loaded = True
            return method(*arguments, **options)

        return run

    def point(frames, fps, text):
        if "yellow" in text:
            raise ModelFailure("its process ended")
        return [point_on("cyan", 0)]

    def ask(parts, max_tokens, weigh=False):
        heard.extend(part for part in parts if hasattr(part, "samples"))
        films = [part.frames for part in parts if isinstance(part, Film)]
        assert films or not any(hasattr(part, "samples") for part in parts)
        pictures = films[0] if films else [part for part in parts if isinstance(part, np.ndarray)]
        return Reply(look(pictures, "".join(part for part in parts if isinstance(part, str))))

    def segment(frames, text):
        return instance_of("cyan" if "cyan" in text else "yellow", frames)

    monkeypatch.setattr(QwenAsr, "transcribe", loading(lambda _: "the cyan box"))
    monkeypatch.setattr(MolmoPoint, "point", loading(point))
    monkeypatch.setattr(VllmChat, "ask", loading(ask))
    monkeypatch.setattr(LocalChat, "ask", loading(ask))
    monkeypatch.setattr(Sasasa2va, "segment", loading(segment))
    pinned = {"segmenter": {"revision": "0" * 40}}
    settings = load_settings("paper", trust_remote_code=True, models=pinned)
    engine = Earmark(
        settings=settings, parts=presets.assemble(settings), store=FolderStore(tmp_path)
    )
    return engine, loads, heard


def test_each_paper_model_loads_once_and_alone_even_when_one_fails(paper):
    engine, loads, heard = paper
    videos, queries = [FRAMES, FRAMES[:8]], [Speech(DEMO / "plural.ogg"), "the yellow box"]
    for stage in engine.stages:
        for video in videos:
            engine.prepare(video, queries, stage)
    spoken, typed = engine.segment(FRAMES, queries).answers

    assert loads == [
        ("Qwen3-ASR-1.7B-hf", []),
        ("MolmoPoint-8B", []),
        ("Qwen3-VL-30B-A3B-Instruct-AWQ", []),
        ("SaSaSa2VA-26B", []),
        ("Qwen3-VL-8B-Instruct", []),
        ("Qwen2.5-Omni-7B", []),
    ]
    assert [each.agreement for each in spoken.reasons.candidates] == [1, 1, 1, 1]
    assert (spoken.reasons.chosen, typed.reasons.chosen) == ("point", "frame")
    assert typed.reasons.candidates[0].failure == "its process ended"
    assert (colours_in(spoken.track), colours_in(typed.track)) == ({"cyan"}, {"yellow"})
    assert [*typed.reasons.scores] == ["visual", "direct", "rank"]
    assert heard
