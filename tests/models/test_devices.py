"""What happens on a GPU that is old, busy or full. PyTorch's errors are staged, on the CPU."""

import numpy as np
import pytest
import torch

from earmark.config import load_settings
from earmark.models import compiled
from earmark.models.catalogue import checkpoint_of
from earmark.models.graphs import Graph, build, eager


@pytest.mark.parametrize(
    ("is_old", "free", "note"),
    [(False, 9e9, ""), (True, 9e9, "no kernel image"), (False, 1e9, "has 1.0 GB free")],
)
def test_a_gpu_is_tried_before_it_is_taken(monkeypatch, caplog, is_old, free, note):
    def ones(*shape, device):
        if is_old:
            raise torch.AcceleratorError("CUDA error: no kernel image is available\nMore.")
        return torch.zeros(shape)

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, 16e9))
    monkeypatch.setattr(torch, "ones", ones)
    assert eager.accelerator.__wrapped__() == (None if note else "cuda")
    assert note in caplog.text


def test_a_network_that_runs_out_of_gpu_memory_goes_on_on_the_cpu(monkeypatch, tmp_path, caplog):
    class Doubler(torch.nn.Module):
        def forward(self, x):
            if x.device.type != "cpu":
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")
            return (2 * x,)

    monkeypatch.setattr(eager, "build", lambda *_: Graph(Doubler(), ()))
    run = eager.run_eagerly("doubler", tmp_path, "meta")
    assert [run(np.float32([n]))[0] for n in (1, 2)] == [2, 4]
    assert caplog.text.count("ran out of memory") == 1


def test_every_size_of_encoder_shares_its_weights_and_has_no_padded_window():
    folder = checkpoint_of(load_settings().models["tracker"]).folder
    encoders = {s: build(f"sam_encoder.encoder.{s}.float", folder).module for s in (192, 320)}
    assert encoders[192].blocks is encoders[320].blocks
    for side, encoder in encoders.items():
        for number, window in enumerate(encoder.windows):
            cells = side // 4 >> sum(number > end + 1 for end in encoder.ends)
            assert not window or cells % window == 0


def test_arm_computes_in_float32(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert compiled._options()["INFERENCE_PRECISION_HINT"] == "f32"
