"""What a stored value depends on."""

import numpy as np
import pytest

from earmark.cache.keys import files_of
from earmark.cache.memo import Memo, SharedInstance
from earmark.cache.store import FolderStore
from earmark.config import PRESETS, load_settings
from earmark.core import rle
from earmark.core.track import Instance
from earmark.models.catalogue import checkpoint_of
from earmark.models.hub import COMMIT


def sources(module):
    return {f"{file.parent.name}/{file.stem}" for file in files_of(module)}


@pytest.mark.parametrize(
    "step", ["earmark.objects.detect", "earmark.models.sam", "earmark.models.graphs.detr"]
)
def test_no_scoring_code_is_in_the_key_of_a_track(step):
    used = sources(step)
    assert not [name for name in used if name.startswith(("evidence/", "pipeline/", "small/"))]
    later = "answer", "choice", "constraints", "motion", "presence", "query"
    assert not used & {"language/parser", *(f"core/{name}" for name in later)}


def test_a_steps_key_holds_all_the_code_that_it_runs():
    assert {"objects/link", "objects/follow", "media/shots"} <= sources("earmark.objects.detect")
    assert {"sam/contest", "sam/flow", "core/identity"} <= sources("earmark.models.sam")
    assert {"evidence/looks", "core/motion"} <= sources("earmark.pipeline.small")


@pytest.mark.parametrize("role", PRESETS["cpu"]["models"])
def test_the_default_checkpoints_are_pinned(role):
    assert COMMIT.fullmatch(checkpoint_of(load_settings().models[role]).revision)


def test_a_value_whose_track_was_dropped_from_the_store_is_computed_again(tmp_path):
    instance, calls = Instance({3: rle.encode(np.eye(40))}, {3: 0.5}), []

    def kept():
        memo = Memo(FolderStore(tmp_path), "video")
        return memo.keep(SharedInstance, ("track",), lambda: calls.append(1) or instance)

    assert kept() == kept() == instance
    assert len(calls) == 1
    max(tmp_path.glob("*/*"), key=lambda file: file.stat().st_size).unlink()
    assert kept() == instance
    assert len(calls) == 2
