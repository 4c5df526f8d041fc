"""Building a preset, and what is said before anything is downloaded."""

import json
import subprocess
import sys
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from fake_server import serving

from earmark.config import load_settings
from earmark.core.presence import FEATURES, Weights
from earmark.errors import InputError, SetupError
from earmark.models import hardware
from earmark.models.catalogue import CARDS
from earmark.models.large.endpoint import Endpoint
from earmark.models.large.qwen_asr import QwenAsr
from earmark.models.model_pool import ModelPool
from earmark.models.whisper import Whisper
from earmark.pipeline import preflight, presets

COMMIT = "0" * 40


def paper(**models):
    models = {"segmenter": {"revision": COMMIT}} | models
    return load_settings("paper", trust_remote_code=True, models=models)


def folder_of(parent, **config):
    folder = parent / config["model_type"]
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """An 80 GB card, the gpu extra, an empty cache, and a hub that notes what it is asked."""
    state = SimpleNamespace(gpu_gb=85, free_gb=1000, extra=True, asked=[], refusals={})

    def metadata(url):
        state.asked.append(url)
        for name, error in state.refusals.items():
            if name in url:
                raise error.__new__(error)

    monkeypatch.setattr(hardware, "has_device", lambda _: state.gpu_gb > 0)
    monkeypatch.setattr(hardware, "gpu_memory_gb", lambda _: state.gpu_gb)
    monkeypatch.setattr(preflight, "find_spec", lambda _: state.extra)
    monkeypatch.setattr(
        preflight, "disk_usage", lambda _: SimpleNamespace(free=state.free_gb * 1e9)
    )
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", metadata)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    return state


def test_the_cpu_preset_is_checked_and_built_without_a_heavy_import():
    code = (
        "import sys; from earmark.config import load_settings\n"
        "from earmark.pipeline import presets\n"
        "settings = load_settings(device='openvino'); presets.check(settings)\n"
        "presets.assemble(settings).release()\n"
        "print({'torch', 'transformers', 'huggingface_hub', 'httpx'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_paper_preset_has_the_published_candidates_in_order():
    parts = presets.assemble(paper())
    assert [*parts.generators] == ["point", "frame", "structured", "end-to-end"]
    assert [*parts.scorers] == ["visual", "direct"]
    assert {*parts.identities} == {"transcriber", *parts.generators, *parts.scorers}


def test_leaving_a_role_out_drops_only_its_candidate():
    generators = presets.assemble(paper(segmenter=False, point_tracker=False)).generators
    assert [*generators] == ["point", "frame", "structured"]


def test_roles_that_name_one_model_share_it():
    settings, pool = load_settings("gpu"), ModelPool()
    assert presets.build("pointer", settings, pool) is presets.build("judge", settings, pool)


def test_a_swap_changes_only_the_identities_that_depend_on_it():
    def identities(**model):
        judge = {"name": "served", "url": "http://localhost/v1"} | model
        return presets.assemble(paper(judge=judge)).identities

    before, after = identities(), identities(name="other")
    assert {name for name in before if before[name] != after[name]} == {"visual"}
    assert identities(timeout=5, key_env="KEY") == before


def test_new_weights_in_a_folder_change_its_identity(tmp_path):
    folder = folder_of(tmp_path, model_type="qwen3_vl")
    before = presets.assemble(paper(judge=folder)).identities["visual"]
    (folder / "model.safetensors").touch()
    assert presets.assemble(paper(judge=folder)).identities["visual"] != before


def test_a_checkpoint_is_run_by_what_its_config_says_it_is(tmp_path):
    def transcriber(model):
        return presets.assemble(load_settings(models={"transcriber": model})).transcriber

    assert isinstance(transcriber(folder_of(tmp_path, model_type="whisper")), Whisper)
    assert isinstance(transcriber(folder_of(tmp_path, model_type="qwen3_asr")), QwenAsr)
    assert isinstance(transcriber({"url": "http://localhost/v1"}), Endpoint)
    with pytest.raises(SetupError, match="bert model, but the transcriber role takes whisper or"):
        transcriber(folder_of(tmp_path, model_type="bert"))
    with pytest.raises(SetupError, match=r"no config\.json"):
        transcriber(tmp_path)


class Loads:
    def __init__(self, name):
        self.loaded = None


def test_making_room_frees_only_the_other_models():
    pool = ModelPool()
    first, second = pool.get(Loads, "first"), pool.get(Loads, "second")
    first.loaded, second.loaded = np.ones(1), np.ones(1)
    pool.keep_only([second])
    assert first.loaded is None
    assert second.loaded is not None
    pool.release()
    assert second.loaded is None


@pytest.fixture
def fitted(tmp_path):
    path = tmp_path / "weights.json"
    path.write_text(Weights((0.0,) * FEATURES, 0, 0.5, load_settings().scored_by).to_json())
    return path


def test_shipped_weights_go_only_to_the_models_that_they_were_fitted_on(fitted, monkeypatch):
    monkeypatch.setattr(presets, "SHIPPED_WEIGHTS", fitted)
    assert presets.presence_weights(load_settings()) is not None
    for other in (load_settings("gpu"), paper(), load_settings(models={"embedder": "a/b"})):
        assert presets.presence_weights(other) is None


def test_a_users_weights_for_other_models_are_refused(fitted):
    assert presets.presence_weights(load_settings(weights=fitted)) is not None
    with pytest.raises(InputError, match="earmark calibrate"):
        presets.check(load_settings("gpu", weights=fitted))
    with pytest.raises(InputError, match="cannot read"):
        presets.check(load_settings(weights=fitted.with_name("absent.json")))


@pytest.mark.parametrize(
    ("trusted", "revision", "message"),
    [(False, COMMIT, "--trust-remote-code"), (True, None, "commit"), (True, "main", "commit")],
)
def test_remote_code_needs_consent_and_a_commit(trusted, revision, message):
    models = {"segmenter": {"revision": revision}, "pointer": False}
    settings = load_settings("paper", trust_remote_code=trusted, models=models)
    with pytest.raises(SetupError, match=f"SaSaSa2VA.*{message}"):
        presets.assemble(settings)


def test_a_folder_with_code_needs_consent_but_no_commit(tmp_path):
    models = {"segmenter": folder_of(tmp_path, model_type="sasasa2va_chat"), "pointer": False}
    presets.assemble(load_settings("paper", trust_remote_code=True, models=models))
    with pytest.raises(SetupError, match="--trust-remote-code"):
        presets.assemble(load_settings("paper", models=models))


def test_everything_missing_here_is_said_at_once_and_before_the_hub_is_asked(machine):
    machine.gpu_gb, machine.extra = 0, False
    with pytest.raises(SetupError) as error:
        presets.check(load_settings("paper"))
    for missing in ("no cuda GPU", "earmark[gpu]", "--trust-remote-code", "revision", "--fetch"):
        assert missing in str(error.value)
    assert "\n" not in str(error.value)
    assert not machine.asked


def test_the_gpu_preset_passes_on_16_gb_and_not_on_12(machine):
    machine.gpu_gb = 15.8
    presets.check(load_settings("gpu"))
    machine.gpu_gb = 12.6
    with pytest.raises(SetupError, match="need about 15 GB and the GPU has 13"):
        presets.check(load_settings("gpu"))
    presets.check(load_settings("gpu", staged=True))


def test_the_paper_preset_fits_80_gb_only_because_it_is_staged():
    together = paper().model_copy(update={"staged": False})
    assert preflight.memory_needed_gb(paper()) < 80 < preflight.memory_needed_gb(together)


def test_gated_access_is_checked_and_explained(machine):
    machine.refusals = {"facebook/sam3": huggingface_hub.errors.GatedRepoError}
    with pytest.raises(SetupError, match=r"^facebook/sam3 is gated.*hf auth login`$"):
        preflight.check_to_fetch(paper())


def test_fetching_needs_disk_but_no_gpu(machine):
    machine.gpu_gb = 0
    preflight.check_to_fetch(paper())
    machine.free_gb = 100
    with pytest.raises(SetupError, match="has 100 free"):
        preflight.check_to_fetch(paper())


def test_a_language_model_cannot_be_the_judge(machine, tmp_path):
    settings = load_settings("gpu", models={"judge": folder_of(tmp_path, model_type="gpt2")})
    with pytest.raises(SetupError, match="not a vision-language"):
        presets.check(settings)


def test_a_server_is_checked_before_any_work():
    with serving(lambda _: (401, {})) as (url, _), pytest.raises(SetupError, match="needs a key"):
        presets.check(load_settings(models={"transcriber": {"url": url}}))


@pytest.mark.parametrize("preset", ["cpu", "gpu", "paper"])
def test_every_model_of_a_preset_is_listed(preset):
    assert {model.name for model in load_settings(preset).models.values()} <= CARDS.keys()
