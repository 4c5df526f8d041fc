import json
import multiprocessing
import re
import shutil
from dataclasses import replace
from functools import partial
from itertools import groupby

import pytest
from splits import edit_json, pixels_in, true_masks, write_masks, write_tone

from earmark.challenge.run import run_split
from earmark.challenge.run_folder import RunFolder
from earmark.challenge.split import META, read_split
from earmark.config import load_settings
from earmark.errors import Cancelled, InputError


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def without(masks, *queries):
    return {name: mask for name, mask in pixels_in(masks).items() if not name.startswith(queries)}


@pytest.mark.parametrize("staged", [False, True])
def test_listening_needs_neither_sentences_nor_labels(split, masks, out, engine, staged):
    def strip(meta):
        for video in meta["videos"].values():
            video["expressions"] = {id: {} for id in video["expressions"]}

    edit_json(split / META, strip)
    (split / "mask_dict.json").unlink()
    report = run_split(read_split(split), out, replace(engine, staged=staged))
    assert (report.answered, report.no_target, report.failures) == (6, 2, {})
    assert pixels_in(out / "masks") == pixels_in(masks)


def test_text_needs_no_recordings(split, masks, out, engine):
    shutil.rmtree(split / "audio")
    run_split(read_split(split), out, engine, audio=None)
    assert pixels_in(out / "masks") == pixels_in(masks)


def test_an_audio_template(split, masks, out, engine):
    for path in list(split.glob("audio/*/*.wav")):
        path.rename(split / f"{path.parent.name}_{path.stem}.clip")
    run_split(read_split(split), out, engine, audio="{video}_{expression}.clip")
    assert pixels_in(out / "masks") == pixels_in(masks)


@pytest.mark.parametrize(
    "audio",
    ["{video}.wav", "{expression}.wav", "{video.__class__}/{expression}", "{video}{expression}"],
)
def test_a_wrong_template_stops_before_anything_is_written(split, out, engine, audio):
    with pytest.raises(InputError, match=r"audio template|no query can be answered"):
        run_split(read_split(split), out, engine, audio=audio)
    assert not out.exists()


@pytest.mark.parametrize("cache", [True, False])
def test_staged_models_each_run_once_over_all_videos(split, out, engine, cache):
    run_split(read_split(split), out, replace(engine, staged=True), cache=cache)
    turns = [part for part, _ in groupby(part for part, _ in engine.calls())]
    assert turns == ["transcriber", "loose", "exact", "twin", "looks", "fits"]


def test_a_second_run_repairs_a_lost_mask_without_a_model(split, masks, out, engine):
    run_split(read_split(split), out, engine)
    calls = engine.calls()
    (out / "masks/v1/0/00005.png").unlink()
    assert run_split(read_split(split), out, engine).reused == 3
    assert (engine.calls(), pixels_in(out / "masks")) == (calls, pixels_in(masks))


def test_no_cache_runs_every_model_again(split, out, engine):
    run_split(read_split(split), out, engine)
    first = engine.calls()
    run_split(read_split(split), out, engine, cache=False)
    assert engine.calls() == 2 * first


def test_a_new_threshold_gives_new_answers_without_a_model(split, out, engine):
    run_split(read_split(split), out, engine)
    calls = engine.calls()
    assert run_split(read_split(split), out, replace(engine, threshold=0.0)).no_target == 0
    assert engine.calls() == calls


def test_changed_inputs_are_noticed(split, out, engine):
    run_split(read_split(split), out, engine)
    write_tone(split / "audio/v0/2.wav", 800)
    shutil.copy(split / "JPEGImages/v1/00000.jpg", split / "JPEGImages/v1/00015.jpg")
    run_split(read_split(split), out, engine)
    assert pixels_in(out / "masks/v0/2") == pixels_in(out / "masks/v0/1")
    moved = pixels_in(out / "masks/v1/0")
    assert moved["00015.png"] == moved["00000.png"]


def test_a_run_cut_short_leaves_no_masks_from_other_settings(split, out, engine):
    def stop_after_one_video(event):
        if event.done:
            raise Cancelled

    run_split(read_split(split), out, engine)
    (out / "masks/v1/0/notes.txt").write_text("mine")
    with pytest.raises(Cancelled):
        run_split(read_split(split), out, engine, fps=12, progress=stop_after_one_video)
    assert [path.name for path in (out / "masks/v1").rglob("*.*")] == ["notes.txt"]


def test_runs_of_some_videos_add_up(split, masks, out, engine):
    for name in ("v1", "v0"):
        assert run_split(read_split(split).only([name]), out, engine).answered == 3
    assert pixels_in(out / "masks") == pixels_in(masks)


def test_killed_runs_resume_to_the_same_masks(split, masks, out, engine):
    engine = replace(engine, kill_at=(2, 16, 28))
    for _ in engine.kill_at:
        arguments = (read_split(split), out, engine)
        process = multiprocessing.get_context("spawn").Process(target=run_split, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == -9
    assert run_split(read_split(split), out, engine).reused == 3
    assert pixels_in(out / "masks") == pixels_in(masks)


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize(
    ("path", "spoil", "failed"),
    [
        ("audio/v0/1.wav", lambda path: path.unlink(), ["v0/1"]),
        ("audio/v0/1.wav", lambda path: path.write_text("not sound"), ["v0/1"]),
        ("audio/v0/1.wav", lambda path: write_tone(path, 0), ["v0/1"]),  # silence
        ("audio/v0/1.wav", lambda path: write_tone(path, 3000), ["v0/1"]),  # no words
        ("JPEGImages/v0/00010.jpg", lambda path: path.unlink(), ["v0/0", "v0/1", "v0/2"]),
        ("JPEGImages/v0/00010.jpg", lambda path: path.write_text("?"), ["v0/0", "v0/1", "v0/2"]),
    ],
)
def test_a_bad_file_fails_only_its_queries_until_it_is_mended(
    split, masks, out, engine, staged, path, spoil, failed
):
    engine, whole = replace(engine, staged=staged), (split / path).read_bytes()
    run_split(read_split(split), out, engine)
    spoil(split / path)
    assert list(run_split(read_split(split), out, engine).failures) == failed
    assert list(json.loads((out / "failures.json").read_text())) == failed
    assert pixels_in(out / "masks") == without(masks, *failed)

    (split / path).write_bytes(whole)
    assert run_split(read_split(split), out, engine).failures == {}
    assert pixels_in(out / "masks") == pixels_in(masks)
    assert not (out / "failures.json").exists()


@pytest.mark.parametrize("part", ["twin", "fits"])
def test_a_failed_candidate_or_score_is_reported_and_tried_again(split, masks, out, engine, part):
    report = run_split(read_split(split), out, replace(engine, broken=(part,)))
    assert re.search(f"{part}.*the server is down", report.setbacks["v0/0"])
    assert run_split(read_split(split), out, engine).setbacks == {}
    assert pixels_in(out / "masks") == pixels_in(masks)


def test_a_video_of_several_spans(split, out, engine):
    frames = [f"{frame:05}" for frame in range(100, 120)]
    for frame in frames:
        shutil.copy(split / "JPEGImages/v0/00000.jpg", split / f"JPEGImages/v0/{frame}.jpg")
    edit_json(split / META, lambda meta: meta["videos"]["v0"].update(frames=frames))
    run_split(read_split(split), out, partial(engine, settings=load_settings(span_frames=8)))
    kept = RunFolder(out).record("v0").answers["0"].match
    assert all((kept.mask(frame) == true_masks(0, 0)[0]).all() for frame in range(20))
    assert len(pixels_in(out / "masks/v0/0")) == 20


def test_a_failure_of_every_generator_is_not_no_target(split, out, engine):
    report = run_split(read_split(split), out, replace(engine, broken=("loose", "exact", "twin")))
    assert (report.answered, len(report.failures), pixels_in(out / "masks")) == (0, 6, {})


def test_a_score_that_is_not_a_number_is_not_no_target(split, masks, out, engine):
    report = run_split(read_split(split), out, replace(engine, nan_for="green"))
    assert (report.answered, list(report.failures)) == (6, [])
    assert pixels_in(out / "masks") == pixels_in(masks)
    assert "not a number" in (out / "answers" / "v0.json").read_text()


def test_masks_that_run_did_not_write_are_left_alone(split, out, engine):
    before = pixels_in(write_masks(out / "masks", level=7))
    with pytest.raises(InputError, match="did not write"):
        run_split(read_split(split), out, engine)
    assert pixels_in(out / "masks") == before


def test_a_folder_in_use_or_of_a_newer_format_is_refused(split, out, engine):
    run_split(read_split(split), out, engine)
    folder = RunFolder(out)
    with folder.claim(folder.manifest()), pytest.raises(InputError, match="another run"):
        run_split(read_split(split), out, engine)
    edit_json(out / "run.json", lambda manifest: manifest.update(format=2))
    with pytest.raises(InputError, match="upgrade"):
        run_split(read_split(split), out, engine)
