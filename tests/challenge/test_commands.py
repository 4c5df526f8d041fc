import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from splits import edit_json, make_split, pixels_in, true_masks, write_masks

from earmark.challenge.split import META

PAGE = Path(__file__).parents[2] / "docs/challenge.md"


def test_the_documented_path_from_a_split_to_a_zip(earmark, tmp_path):
    make_split(tmp_path / "mevis/valid_u", videos=5)
    (make_split(tmp_path / "mevis/valid") / "mask_dict.json").unlink()
    perfect = write_masks(tmp_path / "others/first")
    shutil.make_archive(tmp_path / "others/second", "zip", write_masks(tmp_path / "blank", level=0))

    script = re.search(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    for line in script.splitlines():
        if line.startswith("earmark "):
            status, _, errors = earmark(*shlex.split(line)[1:])
            assert status == 0, errors
        else:
            subprocess.run(line, shell=True, check=True)

    shutil.unpack_archive(tmp_path / "submission.zip", tmp_path / "unpacked")
    assert pixels_in(tmp_path / "unpacked") == pixels_in(perfect)
    assert pixels_in(tmp_path / "runs/valid/masks") == pixels_in(perfect)
    assert "recall 1.000, precision 1.000" in "".join(
        ElementTree.parse("presence.svg").getroot().itertext()
    )


def test_scores_overall_and_by_kind(earmark, split):
    def guesses(video, expression):  # v1 misses its green square, and sees a blue one
        return true_masks(video, [0, 2, 1][expression] if video else expression)

    masks = write_masks(Path("guesses"), guesses)
    scores = json.loads(earmark("evaluate", split, masks, "--json")[1])
    expected = {"jf": 75, "jf_all": 400 / 6, "n_acc": 50, "t_acc": 75, "final": 200 / 3}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert (scores["by_kind"]["absent"]["n_acc"], scores["by_kind"]["absent"]["jf"]) == (50, None)
    assert scores["ablation"] is None
    assert re.search(r"overall +6 +75.00 .* 66.67 +63.89", earmark("evaluate", split, masks)[1])

    Path("one.txt").write_text("v0\n")
    held_out = earmark("evaluate", split, masks, "--json", "--videos", "one.txt")[1]
    assert json.loads(held_out)["final"] == 100


@pytest.mark.parametrize("spoil", [Path.unlink, Image.new("L", (9, 9)).save])
def test_every_bad_mask_is_named_and_no_score_is_given(earmark, split, masks, spoil):
    names = ["v0/0/00000.png", "v0/0/00010.png", "v1/2/00015.png"]
    for name in names:
        spoil(masks / name)
    status, output, errors = earmark("evaluate", split, masks)
    assert (status, output) == (2, "")
    assert all(name in errors for name in names)


def test_a_run_gets_an_ablation(earmark, split):
    earmark("run", split, "--out", "run")
    ablation = json.loads(earmark("evaluate", split, "run/masks", "--json")[1])["ablation"]
    assert ablation["candidates"]["loose"]["j"] == pytest.approx(100 * 13 / 19)
    assert ablation["chosen"] == {"loose": 0, "exact": 6, "twin": 0}
    stages = ("agreement", "correction", "presence", "best_choice")
    assert [ablation[stage]["jf"] for stage in stages] == [100] * 4
    assert [ablation[stage]["n_acc"] for stage in stages] == [0, 0, 100, 100]
    assert [pair["percent"] for pair in ablation["disagreements"]] == [0] * 3


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.headings = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        if self.tags[-1:] == ["h3"] and text.strip():
            self.headings.append(text)


def test_the_report_stands_alone_with_the_worst_first_and_sentences_as_text(earmark, split):
    sentence = "the green <script>alert('{{ 7 * 7 }}')</script> square"
    mislabelled = {"exp": sentence, "anno_id": [2], "kind": "<iframe>"}
    edit_json(
        split / META, lambda meta: meta["videos"]["v1"]["expressions"].update({"1": mislabelled})
    )
    earmark("run", split, "--out", "run", "--text")
    for _ in range(2):  # its own page may be replaced
        assert earmark("evaluate", split, "run/masks", "--report", "report.html")[0] == 0
    page = Page(Path("report.html"))
    assert (page.headings[0], len(page.headings)) == (sentence, 6)
    assert not {"script", "iframe", "link"} & set(page.tags)
    assert len(page.sources) >= 18
    assert all(source.startswith("data:image/jpeg") for source in page.sources)
    assert earmark("evaluate", split, "run/masks", "--report", split / META)[0] == 2


def test_a_failed_query_shows_in_the_exit_status(earmark, split):
    (split / "audio/v1/0.wav").write_bytes(np.zeros(99).tobytes())
    status, output, errors = earmark("run", split, "--out", "run")
    assert status == 1
    assert "Answered 5 queries" in output
    assert re.search(r"failed: v1/0: .*0\.wav", errors)


def test_a_wrong_frame_rate_is_bad_usage_and_costs_no_masks(earmark, split, masks):
    earmark("run", split, "--out", "run")
    assert earmark("run", split, "--out", "run", "--fps", 0)[0] == 2
    assert pixels_in(Path("run/masks")) == pixels_in(masks)


def test_calibrate_reports_each_run_and_refuses_other_models(earmark, tmp_path):
    split = make_split(tmp_path / "split", videos=4)
    earmark("run", split, "--out", "heard")
    earmark("run", split, "--out", "read", "--text")
    Path("fit.txt").write_text("v0\nv1\nv3\n")
    command = [
        "calibrate",
        "heard",
        "read",
        "--out",
        "weights.json",
        "--videos",
        "fit.txt",
        "--json",
    ]
    fitted = json.loads(earmark(*command)[1])
    scores = {run: (one["queries"], one["final"]) for run, one in fitted["by_run"].items()}
    assert (fitted["folds"], scores) == (3, {"heard": (9, 100), "read": (9, 100)})

    edit_json(Path("read/run.json"), lambda manifest: manifest.update(scored_by="a larger judge"))
    status, _, errors = earmark(*command)
    assert (status, "a larger judge" in errors) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate split perfect --report report.html",
        "fuse perfect perfect --out fused",
        "package perfect --split split --out submission.zip",
    ],
)
def test_no_model_library_is_imported(split, masks, tmp_path, command):
    python = [sys.executable, "-X", "importtime", "-c", "from earmark.cli import main; main()"]
    done = subprocess.run([*python, *command.split()], cwd=tmp_path, capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert (done.returncode, "cv2" in imported) == (0, True)
    assert not imported & {"torch", "transformers", "openvino", "ray", "sklearn"}


@pytest.mark.parametrize("part", ["twin", "fits"])
def test_a_part_that_never_works_fails_the_run_and_its_score(
    earmark, split, engine, monkeypatch, part
):
    monkeypatch.setattr("earmark.api.Earmark", replace(engine, broken=(part,)))
    for command in (("run", split, "--out", "run"), ("evaluate", split, "run/masks")):
        status, _, errors = earmark(*command)
        assert status == 1
        assert f"{part} failed on every query (the server is down)" in errors


@pytest.mark.parametrize(
    ("layout", "fps", "top"),
    [("mevis", 6, "v0"), ("youtube", 6, "Annotations"), ("davis", 24, "v0")],
)
def test_each_layout_has_its_own_rate_and_zip(earmark, tmp_path, layout, fps, top):
    def renumber(meta):
        for name, video in meta["videos"].items():
            for number, frame in enumerate(video["frames"]):
                folder = split / "JPEGImages" / name
                (folder / f"{frame}.jpg").rename(folder / f"{number:05}.jpg")
            video["frames"] = [f"{number:05}" for number in range(len(video["frames"]))]

    split = make_split(tmp_path / "root/valid")
    if layout != "youtube":
        edit_json(split / META, renumber)
    if layout != "mevis":
        (shared := tmp_path / "root/meta_expressions/valid").mkdir(parents=True)
        (split / META).rename(shared / META)
    assert earmark("run", split, "--out", "run")[0] == 0
    assert json.loads(Path("run/run.json").read_text())["fps"] == fps
    assert earmark("package", "run/masks", "--split", split, "--out", "a.zip")[0] == 0
    with zipfile.ZipFile("a.zip") as archive:
        assert archive.namelist()[0].startswith(f"{top}/")
