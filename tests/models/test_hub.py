import json

import numpy as np
import pytest
from safetensors.numpy import save

from earmark.cache.store import FolderStore
from earmark.errors import SetupError
from earmark.models import runtime
from earmark.models.hub import Checkpoint

FILES = {
    "config.json": json.dumps({"model_type": "siglip"}).encode(),
    "tokenizer.json": b'{"model": "all of it"}',
    "model.safetensors": save({"weight": np.zeros(64, np.float32)}),
}


def damaged(folder, name, is_cut):
    for each, data in FILES.items():
        if each != name or is_cut:
            (folder / each).write_bytes(data[:-9] if each == name else data)
    return folder


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_half_finished_download_is_finished_or_named(tmp_path, monkeypatch, name, is_cut):
    def snapshot(*_, local_files_only, **options):
        if not local_files_only and not (tmp_path / name).exists():
            fetch("", name)
        return tmp_path

    def fetch(_, file, **options):
        if not is_online:
            raise ConnectionError
        (tmp_path / file).write_bytes(FILES[file])

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    is_online = False
    with pytest.raises(SetupError, match=f"incomplete: {name} is missing or cut short"):
        _ = Checkpoint(str(damaged(tmp_path, name, is_cut))).folder
    with pytest.raises(SetupError, match="could not download some/model"):
        _ = Checkpoint("some/model").folder
    is_online = True
    assert (Checkpoint("some/model").folder / name).read_bytes() == FILES[name]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (blocked := tmp_path / "cache").touch()  # root could write to a read-only folder
    store = FolderStore(blocked, 1)
    store.put("ab" * 32, b"value")
    assert store.get("ab" * 32) is None
    monkeypatch.setenv("EARMARK_CACHE", str(blocked))
    monkeypatch.setattr(runtime, "_convert", lambda _, recipe, model: model.write_text(recipe))
    checkpoint = Checkpoint(str(damaged(tmp_path, None, False)))
    assert runtime.Runtime("openvino").converted(checkpoint, "siglip.words").read_text()
