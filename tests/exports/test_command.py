import subprocess
import sys

import pytest
import typer
from mediafiles import answer, findings, read_clip, rolling_ball, save, write_clip
from typer.testing import CliRunner

from earmark import exports
from earmark.cli.export import export
from earmark.errors import InputError
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(6)
APP = typer.Typer()
APP.command()(export)


def run(*arguments):
    return CliRunner().invoke(APP, [*map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def out(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mp4", FRAMES))
    save(
        findings(video, answer(MASKS), answer(MASKS, id=1, present=False)), tmp_path / "out", video
    )
    return tmp_path / "out"


def test_help_names_every_export():
    shown = run("--help")
    assert all(name in shown for name in exports.EXPORTS)


def test_names_are_arguments_or_options_and_queries_can_be_picked(out):
    printed = run(out, "blur", "--export", "csv", "--query", 0, "--label", "toy").splitlines()
    assert printed == [str(out / "exports/blur.mp4"), str(out / "exports/csv.csv")]
    assert ",toy," in (out / "exports/csv.csv").read_text()
    for arguments, cause in ([], "name what"), (["csv", "--query", 7], "no query 7"):
        with pytest.raises(InputError, match=cause):
            run(out, *arguments)


def test_a_moved_video_must_be_named_and_must_be_the_same(tmp_path, out, caplog):
    moved = (tmp_path / "a.mp4").rename(tmp_path / "b.mp4")
    with pytest.raises(InputError, match="--video"):
        run(out, "overlay")
    run(out, "coco")
    assert "only labels" in caplog.text
    with pytest.raises(InputError, match="not the video"):
        run(out, "overlay", "--video", write_clip(tmp_path / "other.mp4", FRAMES[::-1]))
    run(out, "overlay", "--video", moved)
    assert len(read_clip(out / "exports/overlay.mp4")[0]) == 6


def test_a_result_from_arrays_says_that_it_has_no_video(tmp_path):
    video = open_video(FRAMES)
    save(findings(video, answer(MASKS)), tmp_path, video)
    with pytest.raises(InputError, match="made from arrays"):
        run(tmp_path, "gif")
    with pytest.raises(InputError, match="has 5 frames"):
        run(tmp_path, "gif", "--video", write_clip(tmp_path / "a.mp4", FRAMES[:5]))
    assert "gif.gif" in run(tmp_path, "gif", "--video", write_clip(tmp_path / "a.mp4", FRAMES))


def test_no_model_library_is_loaded(out):
    script = (
        "import sys; from earmark import exports; exports.export_saved(sys.argv[1], ['overlay'])\n"
        "assert not {'torch', 'transformers', 'openvino'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, out], check=True)
