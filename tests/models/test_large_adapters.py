"""Each transformers adapter, through the real model class and the real processor."""

import importlib.util
import json
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models
import torch
from safetensors.torch import load_file, save_file
from transformers import processing_utils

from earmark.core import rle
from earmark.core.prompt import Click, Prompt
from earmark.errors import ModelFailure, SetupError
from earmark.evidence.pictures import film
from earmark.models.hub import Checkpoint
from earmark.models.large.chat import TOP_TOKENS, Sound
from earmark.models.large.grounding import ZeroShotDetector
from earmark.models.large.qwen_asr import QwenAsr
from earmark.models.large.stock_sam import Sam2Tracker, Sam3Tracker
from earmark.models.large.vlm import LocalChat
from earmark.models.runtime import Runtime

CPU = Runtime("cpu")
NOISE = np.random.default_rng(0).integers(0, 256, (2, 64, 96, 3), np.uint8)
TONES = [np.sin(np.arange(16000) * step).astype(np.float32) for step in (0.1, 0.7)]


@pytest.fixture(autouse=True)
def no_video_processor(monkeypatch):
    """Qwen's processors hold one, which needs torchvision."""
    if not importlib.util.find_spec("torchvision"):
        absent = SimpleNamespace(from_pretrained=lambda *_, **__: (None, {}))
        loaders = processing_utils.MODALITY_TO_AUTOPROCESSOR_MAPPING
        loaders = {kind: loaders[kind] for kind in loaders._MAPPING_NAMES} | {
            "video_processor": absent
        }
        monkeypatch.setattr(processing_utils, "MODALITY_TO_AUTOPROCESSOR_MAPPING", loaders)
        monkeypatch.setattr(
            processing_utils.ProcessorMixin, "check_argument_for_proper_class", lambda *_: None
        )


def make_say(model, tokens):
    """Let the real model run, but have it choose these tokens."""
    remaining = iter(tokens)

    def choose(module, inputs, logits):
        logits[..., next(remaining)] += 100
        return logits

    model.lm_head.register_forward_hook(choose)


@pytest.fixture(scope="module")
def qwen_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    tiny_models.qwen3_vl(folder)
    return folder


@pytest.mark.parametrize("experts", [False, True])
def test_qwen3_vl_sees_each_picture(tmp_path, experts):
    tiny_models.qwen3_vl(tmp_path, experts)
    chat = LocalChat(Checkpoint(str(tmp_path)), CPU)
    first, again, other = (
        chat.ask(["Frame 1:", NOISE[0], "Frame 2:", picture, "Yes or no?"], 2, weigh=True)
        for picture in (NOISE[0], NOISE[0], NOISE[1])
    )
    assert len(first.first_tokens) == TOP_TOKENS
    assert first == again
    assert first.first_tokens != other.first_tokens


@pytest.mark.parametrize(("max_tokens", "text", "cut_off"), [(4, "[2]", False), (2, "[2", True)])
def test_a_reply_says_whether_it_was_cut_off(qwen_folder, max_tokens, text, cut_off):
    chat = LocalChat(Checkpoint(str(qwen_folder)), CPU)
    make_say(chat._model, chat._processor.tokenizer.encode("[2]<|im_end|>"))
    reply = chat.ask([NOISE[0], "Which?"], max_tokens)
    assert (reply.text, reply.cut_off, reply.first_tokens) == (text, cut_off, ())


def test_running_out_of_memory_costs_one_reply(qwen_folder):
    def exhaust(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    chat = LocalChat(Checkpoint(str(qwen_folder)), CPU)
    hook = chat._model.lm_head.register_forward_hook(exhaust)
    with pytest.raises(ModelFailure, match="ran out of memory"):
        chat.ask(["Hello"], 1)
    hook.remove()
    assert chat.ask(["Hello"], 1, weigh=True).first_tokens


def test_missing_weights_are_refused_not_made_up(tmp_path):
    tiny_models.qwen3_vl(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["lm_head.weight"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(SetupError, match=r"lacks weights.*lm_head"):
        LocalChat(Checkpoint(str(tmp_path)), CPU).ask(["Hello"], 1)


def test_a_checkpoints_own_code_never_runs_in_this_process(tmp_path):
    ran = tmp_path / "ran"
    (tmp_path / "custom.py").write_text(f"open({str(ran)!r}, 'w')")
    classes = dict.fromkeys(["AutoConfig", "AutoProcessor"], "custom.Custom")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "new", "auto_map": classes}))
    save_file({"weight": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(SetupError, match="cannot load"):
        LocalChat(Checkpoint(str(tmp_path)), CPU).ask(["Hello"], 1)
    assert not ran.exists()


def test_omni_hears_the_recording_and_reads_typed_text(tmp_path):
    tiny_models.qwen_omni(tmp_path)
    chat = LocalChat(Checkpoint(str(tmp_path)), CPU)
    said = (Sound(TONES[0]), Sound(TONES[1]), "a dog")
    odds = [chat.ask([NOISE[0], each, "Is it there?"], 2, weigh=True).first_tokens for each in said]
    assert len(set(odds)) == 3


def test_omni_watches_the_clip_at_its_true_rate(tmp_path):
    class Patches:
        """Stands in for the video processor, which needs torchvision: two frames make one grid."""

        temporal_patch_size = merge_size = 2

        def __call__(self, videos, **options):
            assert options["do_sample_frames"] is False
            frames = np.concatenate(videos).reshape(-1, *NOISE.shape[1:])
            each = chat._processor.image_processor(list(frames[::2]), return_tensors="pt")
            grid = torch.tensor([[len(frames) // 2, *each["image_grid_thw"][0, 1:]]])
            return {"pixel_values_videos": each["pixel_values"], "video_grid_thw": grid}

    tiny_models.qwen_omni(tmp_path)
    chat, given = LocalChat(Checkpoint(str(tmp_path)), CPU), {}
    chat._processor.video_processor = Patches()
    generate = chat._model.generate
    chat._model.generate = lambda **inputs: given.update(inputs) or generate(**inputs)
    assert chat.ask(
        [film([NOISE[0]] * 16, 5), Sound(TONES[0]), "Is it there?"], 2, True
    ).first_tokens
    assert given["video_grid_thw"][0, 0] == 4  # every second frame
    assert given["video_second_per_grid"].tolist() == pytest.approx([2 / 2.5])


@pytest.mark.parametrize(
    ("written", "transcript"),
    [
        ("language English<asr_text>The dog.<|im_end|>", "The dog."),
        ("language None<asr_text><|im_end|>", ""),
        ("<|im_end|>", ""),
    ],
)
def test_qwen_asr_gives_only_the_words(tmp_path, written, transcript):
    tiny_models.qwen_asr(tmp_path)
    asr = QwenAsr(Checkpoint(str(tmp_path)), CPU)
    make_say(asr._model, asr._processor.tokenizer.encode(written))
    assert asr.transcribe(TONES[0]) == transcript


def test_a_transcript_that_never_ends_is_a_failure(tmp_path):
    tiny_models.qwen_asr(tmp_path)
    asr = QwenAsr(Checkpoint(str(tmp_path)), CPU)
    make_say(asr._model, asr._processor.tokenizer.encode("la" * 50))
    with pytest.raises(ModelFailure, match="did not finish"):
        asr.transcribe(TONES[0])


def test_grounding_dino_gives_boxes_inside_the_frame_best_first(tmp_path):
    tiny_models.grounding_dino(tmp_path)
    found = ZeroShotDetector(Checkpoint(str(tmp_path)), CPU).detect(NOISE[0], "Red car")
    boxes, scores = np.array([each.box for each in found]), [each.score for each in found]
    assert found
    assert scores == sorted(scores, reverse=True)
    assert (boxes >= 0).all()
    assert (boxes <= [96, 64, 96, 64]).all()


def test_sam3_tracks_both_ways_in_bounded_memory(tmp_path, monkeypatch):
    tiny_models.sam3(tmp_path)
    tracker = Sam3Tracker(Checkpoint(str(tmp_path)), CPU)
    seen, held = [], []

    def watch(module, arguments, options):
        (session,) = arguments
        seen.append((options["frame_idx"], options["reverse"]))
        outputs = session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        held.append(len(outputs) + len(session.processed_frames or ()))

    tracker._model.register_forward_pre_hook(watch, with_kwargs=True)
    ticks = []
    tracker.track([NOISE[0]] * 44, Prompt(2, clicks=(Click(40, 30),)), lambda: ticks.append(1))
    assert seen == [(n, False) for n in range(2, 44)] + [(1, True), (0, True)]
    assert len(ticks) == 44
    assert max(held) <= 34


@pytest.fixture(scope="module")
def twin():
    import stock

    tracker = Sam2Tracker(Checkpoint(stock.CHECKPOINT), CPU)
    tracker._model = stock.load(side=256)
    return tracker


def disc_at(x):
    rows, columns = np.mgrid[:120, :200]
    return (rows - 40) ** 2 + (columns - x) ** 2 < 20**2


@pytest.mark.parametrize(
    "prompt",
    [
        Prompt(1, clicks=(Click(130, 40),)),
        Prompt(1, box=(110, 20, 150, 60)),
        Prompt(1, mask=rle.encode(disc_at(130))),
        Prompt(1, mask=rle.encode(disc_at(130)), clicks=(Click(130, 40),)),
    ],
)
def test_the_sam3_driver_follows_an_object_with_sam2s_real_weights(twin, prompt):
    discs = [disc_at(x) for x in (120, 130, 140)]
    frames = [np.where(disc[..., None], [220, 30, 30], 150).astype(np.uint8) for disc in discs]
    instance = twin.track(frames, prompt, lambda: None)
    for frame, disc in enumerate(discs):
        assert rle.iou(instance.masks[frame], rle.encode(disc), disc.shape) > 0.85
