import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import supervision
from colour_engine import ColourEngine
from mediafiles import write_clip
from readers import datumaro_items, read
from splits import COLOURS, SIZE, true_masks

from earmark import editing, labelling
from earmark.errors import InputError
from earmark.labelling.project import Project

CLASSES = ["red=the red square", "green=the green square", "blue=the blue square"]


def pictures(number):
    frames = np.full((4, *SIZE, 3), 90, np.uint8)
    for at, colour in enumerate(("red", "green")):
        frames[true_masks(number, at)] = COLOURS[colour]
    return list(frames)


def make_clips(folder, count):
    (folder / "more").mkdir(parents=True)
    for n in range(count):  # two folders hold files of one name
        write_clip(folder / ("more" * (n % 2)) / f"{n // 2}.mp4", pictures(n))
    return folder


@pytest.fixture
def clips(tmp_path):
    return make_clips(tmp_path / "in", 5)


@pytest.fixture
def engine(tmp_path):
    return ColourEngine(tmp_path / "calls.log")


def label(clips, engine, classes=CLASSES, **options):
    return labelling.label(clips, classes, clips.parent / "out", make_engine=engine, **options)


def class_names(clips):
    """The class of every annotation in the COCO dataset."""
    found = []
    for path in clips.parent.glob("out/exports/coco/annotations/*.json"):
        data = json.loads(path.read_text())
        names = {each["id"]: each["name"] for each in data["categories"]}
        found += [names[each["category_id"]] for each in data["annotations"]]
    return sorted(found)


def test_one_dataset_that_its_readers_load_with_no_video_in_both_splits(clips, engine):
    PIL.Image.fromarray(pictures(9)[0]).save(clips / "still.png")
    (clips / "notes.txt").write_text("not footage")
    events = []
    done = label(clips, engine, exports=["coco", "yolo"], every=2, progress=events.append)
    assert (done.clips, done.failures) == (6, {}) and events
    items = read(datumaro_items, done.paths[0], "coco_instances")
    assert len(items) == 5 * 2 + 1
    assert {tuple(name for name, _ in item["shapes"]) for item in items} == {("green", "red")}
    videos = {
        split: {item["id"].rpartition("_")[0] for item in items if item["subset"] == split}
        for split in ("train", "val")
    }
    assert (len(videos["train"]), len(videos["val"])) == (4, 2)
    for split, names in videos.items():
        paths = (f"images/{split}", f"labels/{split}", "data.yaml")
        yolo = supervision.DetectionDataset.from_yolo(*(str(done.paths[1] / p) for p in paths))
        assert yolo.classes == ["red", "green", "blue"]
        assert {Path(path).stem.rpartition("_")[0] for path in yolo.image_paths} == names
        assert all(sorted(each.class_id) == [0, 1] for each in yolo.annotations.values())


def test_copies_of_a_video_stay_on_one_side(clips, engine):
    for path in list(clips.rglob("*.mp4")):
        shutil.copy(path, path.with_name(f"copy of {path.name}"))
    label(clips, engine, val=0.5)
    entries = Project.load(clips.parent / "out").manifest().clips
    sides = {(Path(entry.source).read_bytes(), entry.split) for entry in entries}
    assert sorted(side for _, side in sides) == ["train"] * 2 + ["val"] * 3


def test_an_object_that_fits_two_classes_has_one(clips, engine):
    label(clips, engine, ["a=the red square", "b=the red squares"])
    assert len(class_names(clips)) == 5 * 4
    assert "fits both" in (clips.parent / "out/review.html").read_text()


def test_a_bad_file_is_named_and_the_rest_go_on(clips, engine):
    (clips / "<b>.mp4").write_bytes(b"not a video")
    done = label(clips, engine)
    assert (done.clips, [Path(file).name for file in done.failures]) == (5, ["<b>.mp4"])
    assert "&lt;b&gt;.mp4" in done.paths[-1].read_text()
    assert len(class_names(clips)) == 5 * 4 * 2


def test_it_resumes_after_a_kill(clips, engine):
    script = "import sys, pathlib, test_labelling as t; P = pathlib.Path\n"
    script += "t.label(P(sys.argv[1]), t.ColourEngine(P(sys.argv[2]), kill_at=(40,)))"
    command = [sys.executable, "-c", script, clips, engine.log]
    assert subprocess.run(command, cwd=Path(__file__).parent, check=False).returncode == -9
    done = label(clips, engine)
    assert 0 < done.reused < done.clips == 5
    assert len(class_names(clips)) == 5 * 4 * 2
    calls = len(engine.calls())
    assert (label(clips, engine).reused, len(engine.calls())) == (5, calls)


def test_a_correction_reaches_the_dataset_and_outlives_a_new_run(clips, engine):
    label(clips, engine)
    project = Project.load(clips.parent / "out")
    clip = project.clip(project.most_doubtful())
    clip.saved(editing.remove_instance(clip.load(), 0))
    labelling.export(project.folder, ["coco"])
    assert class_names(clips).count("red") == 4 * 4
    assert label(clips, engine, CLASSES[:2]).reused == 0
    assert class_names(clips).count("red") == 4 * 4
    with pytest.raises(InputError, match="changed elsewhere"):
        clip.saved(clip.load())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": []}, "at least one class"),
        ({"classes": ["dog", "dog=the dog"]}, "twice"),
        ({"classes": ["=the dog"]}, "needs a name"),
        ({"every": 0}, "--every"),
        ({"val": 1}, "--val"),
        ({"exports": ["gif"]}, "coco or yolo"),
    ],
)
def test_bad_options_are_refused_before_any_work(clips, engine, options, cause):
    with pytest.raises(InputError, match=cause):
        label(clips, engine, **options)
    assert not (clips.parent / "out").exists()


def test_a_file_of_the_users_is_not_written_over(clips, engine):
    (clips.parent / "out").mkdir()
    (clips.parent / "out/review.html").write_text("mine")
    with pytest.raises(InputError, match=r"review\.html"):
        label(clips, engine)
    assert (clips.parent / "out/review.html").read_text() == "mine"
