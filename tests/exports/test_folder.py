"""Nothing is lost: not the user's files, not the input, not the last good result."""

import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from mediafiles import answer, export, findings, read_clip, rolling_ball, save, write_clip

from earmark import Result, editing, exports
from earmark.errors import EarmarkError, InputError
from earmark.media.video import open_video

FRAMES, MASKS = rolling_ball(6)
LONG, SHORT = open_video(FRAMES), open_video(FRAMES[:2])
FIRST = findings(LONG, answer(MASKS), answer(MASKS[::-1], id=1))
SECOND = findings(SHORT, answer(MASKS[4:]))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".earmark" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return dict.fromkeys(names, b"mine")


def test_a_second_run_replaces_its_own_files_and_no_others(tmp_path):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    written = save(FIRST, used, LONG, ["rgba", "overlay", "csv"], preview=True)
    assert all(path.exists() for path in written)
    assert len(read_clip(used / "preview/overlay.mp4")[0]) == 6
    mine = put(used, "notes.txt", "masks/0/a.png", "exports/rgba/a.txt", "exports/csv.csv")
    exports.check_output(used)
    save(SECOND, used, SHORT)
    save(SECOND, fresh, SHORT)
    assert contents(used) == contents(fresh) | mine
    assert not (used / "masks/1").exists()


def test_an_export_replaces_only_the_one_of_its_name(tmp_path):
    save(FIRST, tmp_path, LONG, ["blur-others", "blur"])
    before = contents(tmp_path)
    export(FIRST, LONG, "blur", tmp_path)
    assert contents(tmp_path).keys() == before.keys()


@pytest.mark.parametrize("name", ["result.json", "masks", "masks/0/00000.png", "exports/csv.csv"])
def test_a_users_file_in_the_way_is_refused_early_and_kept(tmp_path, name):
    mine = put(tmp_path, name)
    with pytest.raises(InputError, match="in the way"):
        exports.check_output(tmp_path, ["csv"])
    with pytest.raises(InputError, match="in the way"):
        save(SECOND, tmp_path, SHORT, ["csv"])
    assert mine.items() <= contents(tmp_path).items()


def test_a_mask_that_was_painted_over_is_kept(tmp_path):
    save(FIRST, tmp_path, LONG)
    put(tmp_path, "masks/1/00005.png")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"00005\.png"):
        save(SECOND, tmp_path, SHORT)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["overlay", "rgba"])
def test_an_earlier_export_that_is_now_the_input_is_kept(tmp_path, name):
    source = save(SECOND, tmp_path, SHORT, [name])[-1]
    before, video = contents(tmp_path), open_video(source)
    with pytest.raises(InputError, match="is the input"):
        exports.check_output(tmp_path, source=source)
    with pytest.raises(InputError, match="is the input"):
        save(findings(video, *SECOND.answers), tmp_path, video)
    assert contents(tmp_path) == before


def test_neither_a_link_nor_the_ledger_leads_out_of_the_folder(tmp_path):
    out = tmp_path / "out"
    save(FIRST, out, LONG)
    (tmp_path / "copy.json").write_bytes((out / "result.json").read_bytes())
    ledger = json.loads((out / ".earmark/files.json").read_bytes())
    ledger["../copy.json"] = ledger[str(tmp_path / "copy.json")] = ledger["result.json"]
    (out / ".earmark/files.json").write_text(json.dumps(ledger))
    save(SECOND, out, SHORT)
    assert (tmp_path / "copy.json").exists()

    (out / "masks").rename(tmp_path / "kept")
    (out / "masks").symlink_to(tmp_path / "kept")
    with pytest.raises(InputError, match="in the way"):
        save(FIRST, out, LONG)
    assert len(contents(tmp_path / "kept")) == 2


def test_bad_requests_are_refused_before_anything_is_written(tmp_path):
    put(tmp_path, "file")
    with pytest.raises(InputError, match="is a file"):
        exports.check_output(tmp_path / "file/out")
    with pytest.raises(InputError, match="choose from overlay"):
        save(FIRST, tmp_path / "out", LONG, ["mp4"])
    with pytest.raises(InputError, match="differs"):
        save(FIRST, tmp_path / "out", SHORT)
    assert not (tmp_path / "out").exists()


def test_a_folder_may_have_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = export(SECOND, SHORT, "overlay", "take:2 é %d")
    assert len(read_clip(path.absolute())[0]) == 2


@pytest.mark.parametrize("stage", ["masks", "preview", "overlay"])
def test_ctrl_c_keeps_what_was_there(tmp_path, stage):
    def interrupt(event):
        if event.done == 4:
            raise KeyboardInterrupt

    save(FIRST, tmp_path, LONG, ["overlay"])
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        if stage == "overlay":
            export(FIRST, LONG, "overlay", tmp_path, progress=interrupt)
        else:
            save(FIRST, tmp_path, LONG, preview=stage == "preview", progress=interrupt)
    assert contents(tmp_path) == before
    assert not (tmp_path / ".earmark/new").exists()


@pytest.mark.parametrize(("step", "survived"), [("unlink", 3), ("rename", 0), ("rename", 2)])
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_stop_while_files_change_places_leaves_a_whole_result(
    tmp_path, monkeypatch, step, survived, is_killed
):
    save(FIRST, tmp_path, LONG)
    real, calls = getattr(Path, step), itertools.count()

    def stop_soon(path, *arguments, **options):
        late = next(calls) - survived if path.suffix != ".partial" else -1
        if late == 0 or (late > 0 and is_killed):
            raise KeyboardInterrupt
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, step, stop_soon)
        save(SECOND, tmp_path, SHORT)
    assert is_killed or (tmp_path / "result.json").exists()
    whole = exports.load(tmp_path)
    assert whole in (FIRST, SECOND)
    assert len(list(tmp_path.glob("masks/*/*"))) == len(whole.answers) * len(whole.video.names)
    save(SECOND, tmp_path, SHORT)
    assert len(contents(tmp_path)) == 4


def test_an_export_that_fails_costs_neither_the_others_nor_its_earlier_file(tmp_path, monkeypatch):
    save(FIRST, tmp_path, LONG, ["overlay", "gif"])
    earlier = (tmp_path / "exports/overlay.mp4").read_bytes()
    monkeypatch.setattr("earmark.exports.viewing.write_video", lambda *_: Path("/no/such").stat())
    with pytest.raises(EarmarkError, match=r"overlay failed.*written: csv\.csv"):
        save(FIRST, tmp_path, LONG, ["overlay", "csv"])
    assert (tmp_path / "exports/overlay.mp4").read_bytes() == earlier
    with pytest.raises(EarmarkError):
        save(SECOND, tmp_path, SHORT, ["overlay", "csv"])  # other masks, so it would mislead
    assert [path.name for path in (tmp_path / "exports").iterdir()] == ["csv.csv"]


def test_an_export_waits_for_a_result_that_is_being_saved(tmp_path):
    save(FIRST, tmp_path, LONG)
    with ThreadPoolExecutor(1) as pool:
        started = []

        def meanwhile(event):
            if not started:
                started.append(pool.submit(exports.export_saved, tmp_path, ["cvat"]))
                wait(started, timeout=0.3)

        save(SECOND, tmp_path, SHORT, progress=meanwhile)
        (path,) = started[0].result()
    assert path.read_text().count("<image ") == len(SECOND.video.names)


def test_an_export_goes_only_beside_its_own_result(tmp_path):
    save(FIRST, tmp_path, LONG, ["csv"])
    with pytest.raises(InputError, match="another result"):
        export(SECOND, SHORT, "gif", tmp_path)
    corrected = editing.remove_instance(Result(FIRST, LONG), 0)
    corrected.export("cvat", tmp_path)
    assert exports.load(tmp_path) == corrected.findings
    assert [path.name for path in (tmp_path / "exports").iterdir()] == ["cvat.xml"]


FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)); stop = None"
KILL = "stop = lambda event: event.done == 5 and os.kill(os.getpid(), signal.SIGKILL)"


@pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
@pytest.mark.parametrize(("mishap", "sign"), [(FULL_DISK, "cannot write prores.mov"), (KILL, "")])
def test_a_full_disk_or_a_kill_leaves_no_half_video(tmp_path, mishap, sign):
    video = open_video(write_clip(tmp_path / "a.mp4", FRAMES))
    save(findings(video, answer(MASKS)), tmp_path, video)
    before = contents(tmp_path)
    script = (
        f"import os, resource, signal, sys; from earmark import exports; {mishap}\n"
        "exports.export_saved(sys.argv[1], ['prores'], progress=stop)"
    )
    run = subprocess.run([sys.executable, "-Bc", script, tmp_path], capture_output=True, text=True)
    assert sign in run.stderr and run.returncode == (1 if sign else -9)
    assert contents(tmp_path) == before and not list(tmp_path.rglob("*.mov"))
    exports.export_saved(tmp_path, ["prores"])
    assert not list(tmp_path.rglob("*.partial"))
