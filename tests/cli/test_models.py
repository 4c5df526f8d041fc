import json
from pathlib import Path

import huggingface_hub.constants
import pytest
import typer
from typer.testing import CliRunner

from earmark.cli.models import models
from earmark.errors import SetupError
from earmark.models.detr import Detr
from earmark.models.dino import Dino
from earmark.models.hub import Checkpoint
from earmark.models.large.environments import Environment
from earmark.models.owl import Owl
from earmark.models.sam import SamTracker
from earmark.models.siglip import Siglip
from earmark.models.whisper import Whisper


@pytest.fixture(autouse=True)
def fetched(monkeypatch, tmp_path):
    """What would have been downloaded, converted or installed, starting from empty caches."""
    done = []
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr("earmark.pipeline.preflight._check_disk", lambda absent: None)
    monkeypatch.setattr(Checkpoint, "_download", lambda self: done.append(self.name) or Path())
    monkeypatch.setattr("earmark.models.hub._lacking", lambda folder: [])
    monkeypatch.setattr(Environment, "create", lambda self: done.append(self.name))
    for adapter in (Whisper, SamTracker, Dino, Detr, Owl, Siglip):
        monkeypatch.setattr(adapter, "prepare", lambda self: done.append(type(self)))
    return done


def run(*arguments):
    app = typer.Typer()
    app.command()(models)
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def test_listing_gives_each_presets_sizes_licences_and_state(fetched):
    listed = json.loads(run("--json"))
    paper = {entry["role"]: entry for entry in listed["paper"]}
    assert [*listed] == ["cpu", "gpu", "paper"]
    assert paper["point_tracker"]["licence"] == "SAM License"
    assert paper["point_tracker"]["state"] == "not downloaded, gated"
    assert paper["pointer"]["state"] == "not downloaded, runs its own code, worker not set up"
    assert all(entry["gigabytes"] > 0 for entries in listed.values() for entry in entries)
    assert not fetched


def test_a_servers_model_name_is_shown_as_written(tmp_path):
    config = tmp_path / "my.toml"
    config.write_text('models.transcriber = {name = "[/red]:dog:", url = "http://localhost/v1"}')
    assert "[/red]:dog:" in run("--config", config)


def test_fetching_the_cpu_preset_also_converts_it(fetched):
    run("--fetch")
    assert {Whisper, SamTracker, Dino, Detr, Owl, Siglip, "facebook/dinov2-small"} <= {*fetched}


def test_one_command_sets_up_the_workers_but_only_with_consent(fetched, tmp_path):
    config = tmp_path / "paper.toml"
    config.write_text(f'preset = "paper"\nmodels.segmenter.revision = "{"0" * 40}"')
    with pytest.raises(SetupError, match="--trust-remote-code"):
        run("--config", config, "--fetch")
    assert not fetched
    run("--config", config, "--fetch", "--trust-remote-code")
    assert {"molmo_point", "sasasa2va", "vllm_chat", "facebook/sam3"} <= {*fetched}
