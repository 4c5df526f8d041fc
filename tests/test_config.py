import pickle

import pytest

from earmark.config import PRESETS, load_settings
from earmark.errors import InputError
from earmark.models.hub import Checkpoint


def from_file(folder, text, *preset, **overrides):
    path = folder / "settings.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(*preset or [None], path, **overrides)


@pytest.mark.parametrize("preset", PRESETS)
def test_settings_survive_the_trip_to_another_process(preset):
    settings = load_settings(preset)
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_the_paper_preset_keeps_to_the_published_method():
    paper = load_settings("paper")
    assert (paper.correction, paper.peers, paper.staged) == ("paper", "video", True)
    assert paper.work_side is paper.span_frames is None
    assert not paper.trust_remote_code


def test_options_win_over_the_file_and_the_file_over_the_preset(tmp_path):
    text = 'preset = "gpu"\nquality = "fast"\ncache_gb = 1\nwork_side = false'
    settings = from_file(tmp_path, text, quality="best", cache_gb=None)
    assert (settings.preset, settings.quality, settings.cache_gb) == ("gpu", "best", 1)
    assert settings.work_side is None
    assert from_file(tmp_path, text, "paper").preset == "paper"


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert from_file(tmp_path, '\ufeffquality = "fast"\r\n') == load_settings(quality="fast")


def test_paths_start_from_the_file(tmp_path):
    (tmp_path / "my whisper").mkdir()
    settings = from_file(tmp_path, 'weights = "w.json"\n[models]\ntranscriber = "my whisper"')
    assert settings.models["transcriber"].name == str(tmp_path.resolve() / "my whisper")
    assert settings.weights == tmp_path / "w.json"


def test_a_pinned_revision_stays_only_with_its_own_model():
    pinned = load_settings("paper").models["pointer"].revision
    assert (
        load_settings("paper", models={"pointer": {"timeout": 9}}).models["pointer"].revision
        == pinned
    )
    assert load_settings("paper", models={"pointer": "a/b"}).models["pointer"].revision is None


def test_an_optional_role_can_be_left_out():
    assert "segmenter" not in load_settings("paper", models={"segmenter": False}).models


def test_scored_by_follows_the_scoring_models_and_nothing_else():
    def scored_by(**overrides):
        return load_settings("gpu", **overrides).scored_by

    assert scored_by(quality="fast", models={"transcriber": "openai/whisper-tiny"}) == scored_by()
    assert scored_by() not in (scored_by(models={"judge": "a/b"}), scored_by(peers="video"))
    assert len({load_settings(preset).scored_by for preset in PRESETS}) == len(PRESETS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('preset = "tpu"', "no preset 'tpu'"),
        ("preset = []", "no preset"),
        ('qualty = "best"', "'qualty': no such setting"),
        ('quality = "great"', "'fast', 'balanced', 'best' or 'stock'"),
        ('device = "gpu"', "'device'.*cuda"),
        ("span_frames = 0", "span_frames"),
        ("cache_gb = nan", "cache_gb"),
        ("models = 3", "table of roles"),
        ('models.pointer = "a/b"', "cpu preset has no role 'pointer'"),
        ("models.tracker = false", "tracker role needs a model"),
        ('models.tracker = "./nowhere"', "neither a folder nor"),
        ('models.tracker = "a\\u0000"', "neither a folder nor"),
        ("models.tracker.name = 3", "models.tracker.name"),
        ('models.tracker.url = "http://localhost/v1"', "server cannot fill"),
        ('models.transcriber.url = "localhost:8000"', "should look like"),
        ('models.transcriber.url = "http://local host/v1"', "should look like"),
        ('models.transcriber.url = "http://localhost:port/v1"', "models.transcriber"),
        ("quality = best", "not valid TOML.*line 1"),
        ('quality = "best"'.encode("utf-16"), "not UTF-8"),
        ("#" * 2**20 + "\n", "over 1 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as error:
        from_file(tmp_path, text)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "line", ['key = "secret"', 'key_env = "sk-secret"', 'url = "http://me:secret@localhost/v1"']
)
def test_a_key_written_in_the_file_is_refused_and_not_repeated(tmp_path, line):
    with pytest.raises(InputError) as error:
        from_file(tmp_path, f"[models.transcriber]\n{line}")
    assert "secret" not in str(error.value).replace(str(tmp_path), "")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.toml"):
        load_settings(config=tmp_path / "absent.toml")


def test_a_folder_copy_of_a_default_model_keeps_the_shipped_presence_weights(tmp_path):
    copy = Checkpoint(PRESETS["cpu"]["models"]["objects"]["name"]).folder
    assert load_settings(models={"objects": copy}).scored_by == load_settings().scored_by
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    assert load_settings(models={"objects": tmp_path}).scored_by != load_settings().scored_by
